"""Decides which epochs are kept."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..electrodes import all_placed, head_centre_m, positions_m
from ..errors import AnalysisError
from ..settings import CleaningSettings
from .channels import AVERAGE
from .cleaned import VOLTS_PER_UV, Cleaned, Continuous
from .review import Overrides

MISSING = "missing samples"
LIVE_ARTEFACT = "artefact during the run"
BY_REVIEW = "review.toml"
MAX_LOSS_TO_ONE = 0.05
AUTOREJECT_FOLDS = 5
MIN_AUTOREJECT_EPOCHS = 20
MAX_FITTED_EPOCHS = 256
"""autoreject learns its thresholds from a random sample of this many, and then judges all."""


def drop_incomplete(samples: NDArray, lags: NDArray, recorded: NDArray[np.bool_]) -> NDArray:
    """For each event, MISSING if its epoch reaches into a gap or past the recording, else ""."""
    starts, stops = samples + lags[0], samples + lags[-1] + 1
    n_recorded = np.r_[0, np.cumsum(recorded)]
    counts = n_recorded[stops.clip(0, len(recorded))] - n_recorded[starts.clip(0, len(recorded))]
    return np.where(counts == len(lags), "", MISSING)


def reviewed_trials(trials: pd.DataFrame, overrides: Overrides) -> pd.DataFrame:
    """`trials` with those that review.toml drops marked as dropped."""
    texts = set(map(str, overrides.drop_texts))
    text_ids = trials["text_id"] if "text_id" in trials else pd.Series("", index=trials.index)
    if unknown := texts - set(text_ids):
        raise AnalysisError(f"review.toml drops the text {min(unknown)}, which was not shown.")
    if unknown := {*overrides.drop_trials, *overrides.keep_trials} - set(trials["trial"]):
        raise AnalysisError(
            f"review.toml names trial {min(unknown)}, but they run from 1 to {len(trials)}."
        )
    dropped = trials["trial"].isin(overrides.drop_trials) | text_ids.isin(texts)
    return trials.assign(dropped=trials["dropped"].mask(dropped, BY_REVIEW))


def reject(
    cleaned: Cleaned, settings: CleaningSettings, overrides: Overrides, seed: int
) -> Cleaned:
    """Drops, and with autoreject repairs, the epochs that hold artefacts."""
    method, kept = settings.rejection, cleaned.kept
    if method == "autoreject" and not (
        all_placed(cleaned.info) and len(kept) >= MIN_AUTOREJECT_EPOCHS
    ):
        method = "threshold"
        cleaned.removed.notes.append(
            f"autoreject needs electrode positions and {MIN_AUTOREJECT_EPOCHS} epochs, so epochs "
            f"beyond {settings.reject_uv:g} µV were dropped instead."
        )
    cleaned.removed.rejection = method
    if method == "none":
        return cleaned
    spared = kept["trial"].isin(overrides.keep_trials).to_numpy()
    if method == "threshold":
        epochs_uv = cleaned.epochs_uv()
        too_large = (np.ptp(epochs_uv, axis=2) > settings.reject_uv) & ~spared[:, None]
        bad = too_large.any(axis=1)
        alone = too_large[too_large.sum(axis=1) == 1].sum(axis=0)
        if alone.max() > MAX_LOSS_TO_ONE * max(len(kept), MIN_AUTOREJECT_EPOCHS):
            cleaned.removed.notes.append(
                f"{cleaned.info['ch_names'][alone.argmax()]} alone cost {alone.max()} epochs. "
                "Name it in bad_channels in review.toml to keep them."
            )
        stored_uv = None if cleaned.stored_uv is None else epochs_uv[~bad]
        reason = f"over {settings.reject_uv:g} µV"
    else:
        stored_uv, bad = _autoreject(cleaned, spared, seed)
        if cleaned.removed.reference == AVERAGE:
            stored_uv -= stored_uv.mean(axis=1, keepdims=True)
        reason = "autoreject"
    rejected = cleaned.trials["trial"].isin(kept["trial"][bad])
    trials = cleaned.trials.assign(dropped=cleaned.trials["dropped"].mask(rejected, reason))
    return replace(cleaned, trials=trials, stored_uv=stored_uv)


def _autoreject(cleaned: Cleaned, spared: NDArray, seed: int) -> tuple[NDArray, NDArray]:
    """The good epochs after repair, and which were bad (Jas et al. 2017)."""
    from autoreject import AutoReject

    epochs = cleaned.to_mne()
    # autoreject's splines take the origin for the centre of the head, which lies 4 cm above it.
    centre_m = head_centre_m(positions_m(epochs.info))
    for channel in epochs.info["chs"]:
        channel["loc"][:3] -= centre_m
    sample = np.sort(np.random.default_rng(seed).permutation(len(epochs))[:MAX_FITTED_EPOCHS])
    model = AutoReject(cv=AUTOREJECT_FOLDS, random_state=seed, verbose=False).fit(epochs[sample])
    log = model.get_reject_log(epochs)
    log.bad_epochs = bad = log.bad_epochs & ~spared
    if bad.all():
        return np.empty((0, *epochs.get_data(copy=False).shape[1:]), np.float32), bad
    cleaned.removed.n_repaired_epochs = int((log.labels[~bad] == 2).any(axis=1).sum())
    repaired_v = model.transform(epochs, reject_log=log).get_data(copy=False)
    return np.divide(repaired_v, VOLTS_PER_UV, dtype=np.float32), bad


def mark_artefacts(cleaned: Cleaned, settings: CleaningSettings) -> Continuous | None:
    """The continuous signal, with every second beyond the threshold and every epoch that a
    person dropped marked as unusable."""
    if cleaned.continuous is None:
        return None
    data_uv, usable = cleaned.continuous.data_uv, cleaned.continuous.usable.copy()
    if settings.rejection != "none":
        half = max(round(cleaned.info["sfreq"] / 2), 1)
        starts = np.arange(0, data_uv.shape[1], half)
        high, low = (f.reduceat(data_uv, starts, axis=1) for f in (np.maximum, np.minimum))
        swings_uv = np.maximum(high[:, 1:], high[:, :-1]) - np.minimum(low[:, 1:], low[:, :-1])
        for start in starts[:-1][swings_uv.max(axis=0) > settings.reject_uv]:
            usable[start : start + 2 * half] = False
    for sample in cleaned.trials["sample"][cleaned.trials["dropped"] == BY_REVIEW]:
        usable[max(sample, 0) : max(sample + cleaned.lags[-1], 0)] = False
    return Continuous(data_uv, usable)
