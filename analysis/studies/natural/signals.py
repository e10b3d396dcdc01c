"""One visit's fixation-related potentials and band features, from its clean continuous EEG."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ...cleaning.cleaned import Cleaned, subtract_baseline
from ...gaze.bands import MIN_RATE_HZ, band_features
from ...gaze.scan_paths import ScanPaths
from ...regression import regression_erps


@dataclass(frozen=True)
class Potentials:
    n_epochs: int
    plain_uv: NDArray
    """(n_channels, n_times): the mean of the epochs."""
    corrected_uv: NDArray
    """What is left without the responses to other fixations and to the page's appearance."""


def fixation_potentials(cleaned: Cleaned, paths: ScanPaths) -> dict[str, Potentials]:
    """One regression holds each task's fixations, those on no word, and the pages' onsets."""
    assert cleaned.continuous is not None
    fixations = paths.fixations[paths.fixations["onset_s"] > paths.fixations["shown_s"]]
    pages = paths.words.drop_duplicates("viewing")
    tasks = sorted(cleaned.kept["task"].unique())
    kinds = pd.Index(tasks).get_indexer(fixations["task"].where(fixations["position"] > 0))
    kinds = np.r_[np.where(kinds < 0, len(tasks), kinds), np.full(len(pages), len(tasks) + 1)]
    onsets = np.r_[_samples(cleaned, fixations, "onset_s"), _samples(cleaned, pages, "shown_s")]
    kinds, onsets = kinds[np.isfinite(onsets)], onsets[np.isfinite(onsets)]
    is_kind = kinds[:, None] == np.union1d(kinds, range(len(tasks)))
    fit = regression_erps(
        cleaned.continuous.data_uv,
        onsets,
        is_kind[:, 1:],
        range(cleaned.lags[0], cleaned.lags[-1] + 1),
        usable=cleaned.continuous.usable,
    )
    epochs_uv, potentials = cleaned.epochs_uv(), {}
    for number, task in enumerate(tasks):
        # The fit's own response is that to an event of the average kind.
        from_average = (np.arange(is_kind.shape[1]) == number) - is_kind.mean(axis=0)
        corrected_uv = fit.erp + np.tensordot(from_average[1:], np.nan_to_num(fit.slopes), 1)
        subtract_baseline(corrected_uv, cleaned.times_ms, cleaned.baseline_ms)
        inside = cleaned.kept["task"].eq(task).to_numpy()
        plain_uv = np.tensordot(np.float32(inside / inside.sum()), epochs_uv, 1)
        potentials[task] = Potentials(int(inside.sum()), plain_uv, corrected_uv)
    return potentials


def word_bands(cleaned: Cleaned, paths: ScanPaths) -> NDArray[np.float32] | None:
    """(n_words, 5, n_channels): the mean over a word's fixations whose EEG holds no artefact."""
    assert cleaned.continuous is not None
    rate_hz, usable, rows = cleaned.info["sfreq"], cleaned.continuous.usable, paths.word_rows()
    if rate_hz < MIN_RATE_HZ:
        return None
    onsets_s = _samples(cleaned, paths.fixations, "onset_s") / rate_hz
    durations_s = paths.fixations["duration_ms"].to_numpy() / 1000
    features_uv = band_features(cleaned.continuous.data_uv, rate_hz, onsets_s, durations_s)
    edges = np.nan_to_num([onsets_s, onsets_s + durations_s]) * rate_hz
    first, last = np.r_[0, np.cumsum(~usable)][edges.round().astype(int).clip(0, len(usable))]
    counted = np.flatnonzero((rows >= 0) & (first == last) & np.isfinite(features_uv[:, 0, 0]))
    members = sparse.csr_array(
        (np.ones(len(counted), np.float32), (rows[counted], counted)), (len(paths.words), len(rows))
    )
    counts = members.sum(axis=1)[:, None]
    means_uv = members @ features_uv.reshape(len(rows), -1) / np.where(counts, counts, np.nan)
    return means_uv.reshape(-1, *features_uv.shape[1:]).astype(np.float32)


def _samples(cleaned: Cleaned, table: pd.DataFrame, column: str) -> NDArray:
    """Places in the signal, whose parts lie end to end; NaN in a part that has no epochs."""
    trials, rate_hz = cleaned.trials[cleaned.trials["sample"] >= 0], cleaned.info["sfreq"]
    firsts = (trials["sample"] - np.rint(trials["onset_s"] * rate_hz)).groupby(trials["part"]).max()
    return (table["part"].map(firsts) + table[column] * rate_hz).to_numpy(float)
