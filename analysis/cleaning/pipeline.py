"""From a visit's raw parts, or from ready epochs, to clean epochs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import mne
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...hardware.channels import MICROVOLTS
from ...hardware.stream import Channel
from ..electrodes import positions_m
from ..errors import AnalysisError
from ..settings import CleaningSettings
from .channels import (
    electrode_info,
    reference_channels,
    reference_matrix,
    repair_matrix,
    scalp_electrodes,
    transform,
)
from .cleaned import VOLTS_PER_UV, Cleaned, Continuous, Removed, subtract_baseline
from .eyes import MIN_CHANNELS, MIN_FIT_S, find_eye_components, fitting_copy
from .faulty import faulty_channels, with_overrides
from .parts import Filtered, Part, filter_parts
from .rejection import MISSING, drop_incomplete, mark_artefacts, reject, reviewed_trials
from .review import NO_OVERRIDES, Overrides


def clean(
    parts: Sequence[Part],
    settings: CleaningSettings,
    overrides: Overrides = NO_OVERRIDES,
    marked_bad: Sequence[str] = (),
    seed: int = 0,
) -> Cleaned:
    """Filters, removes the eyes, repairs electrodes, re-references, cuts epochs and rejects.

    `marked_bad` are the channels that the experimenter marked. The raw samples are read once.
    """
    settings, removed = settings.in_effect(), Removed()
    parts = [part for part in parts if part.n_samples > 1]
    if not any(len(part.events) for part in parts):
        raise AnalysisError("No word or other event was recorded together with EEG.")
    stream = parts[0].stream
    electrodes = scalp_electrodes(stream.channels, removed)
    voltages = [channel for channel in stream.channels if channel.unit == MICROVOLTS]
    reference = reference_channels(settings.reference, [channel.name for channel in voltages])
    channels = electrodes + [
        c for c in voltages if c not in electrodes and (c.kind == "eog" or c.name in reference)
    ]
    names = [channel.name for channel in channels]
    filtered = filter_parts(parts, [stream.names.index(name) for name in names], settings)
    info = electrode_info(electrodes, filtered.rate_hz, settings.high_pass_hz, filtered.low_pass_hz)

    found = (
        faulty_channels(filtered.quality, marked_bad, removed) if settings.repair_channels else {}
    )
    bad = with_overrides(found, overrides, names, len(electrodes))
    matrix = np.eye(len(channels))
    if settings.remove_eyes:
        matrix = _eye_matrix(filtered, channels, info, bad, overrides, seed, removed)
    repair, info = repair_matrix(info, bad, removed)
    to_electrodes = np.pad(repair, ((0, 0), (0, len(channels) - len(electrodes))))
    to_electrodes -= reference_matrix(settings.reference, to_electrodes, names, bad, removed)
    data_uv = transform(to_electrodes @ matrix, filtered.data_uv)

    first, stop = (round(time_ms * filtered.rate_hz / 1000) for time_ms in settings.epoch_ms)
    lags = np.arange(first, max(stop, first + 2))
    dropped = drop_incomplete(filtered.events["sample"].to_numpy(), lags, filtered.recorded)
    trials = _numbered(filtered.events.assign(dropped=dropped), overrides)
    signal = Continuous(data_uv, filtered.recorded)
    cleaned = Cleaned(
        info, lags, trials, removed, settings.baseline_ms, signal, quality=filtered.quality
    )
    cleaned = reject(cleaned, settings, overrides, seed)
    return replace(cleaned, continuous=mark_artefacts(cleaned, settings))


def clean_epochs(
    epochs: mne.BaseEpochs,
    trials: pd.DataFrame,
    settings: CleaningSettings,
    overrides: Overrides = NO_OVERRIDES,
    seed: int = 0,
) -> Cleaned:
    """Epochs keep their filters and reference. `trials` has a row for each, with `dropped`."""
    removed = Removed(from_epochs=True)
    described = [
        Channel(name, position_m=tuple(position) if np.isfinite(position).all() else None)
        for name, kind, position in zip(
            epochs.ch_names, epochs.get_channel_types(), positions_m(epochs.info), strict=True
        )
        if kind == "eeg"
    ]
    electrodes = scalp_electrodes(described, removed)
    names = [channel.name for channel in electrodes]
    rate_hz = epochs.info["sfreq"]
    info = electrode_info(electrodes, rate_hz, epochs.info["highpass"], epochs.info["lowpass"])
    marked = dict.fromkeys(epochs.info["bads"], "marked as bad")
    repair, info = repair_matrix(
        info, with_overrides(marked, overrides, names, len(names)), removed
    )
    data_uv = np.divide(epochs.get_data(picks=names), VOLTS_PER_UV, dtype=np.float32)
    # No scalp EEG has a typical size of a tenth of a volt.
    if np.nanmedian(np.abs(data_uv[:: max(len(data_uv) // 20, 1)])) > 1e5:
        data_uv *= VOLTS_PER_UV
        removed.notes.append("The values are far too large for volts, and were read as microvolts.")
    used = repair.any(axis=0)
    data_uv[:, ~used] = 0
    whole = np.isfinite(data_uv).all(axis=(1, 2))
    trials = _numbered(trials.assign(dropped=trials["dropped"].where(whole, MISSING)), overrides)
    data_uv = repair.astype(np.float32) @ data_uv[(trials["dropped"] == "").to_numpy()]
    lags = np.rint(epochs.times * rate_hz).astype(np.intp)
    subtract_baseline(data_uv, 1000 * epochs.times, settings.baseline_ms)
    cleaned = Cleaned(info, lags, trials, removed, settings.baseline_ms, stored_uv=data_uv)
    return reject(cleaned, settings.in_effect(), overrides, seed)


def _numbered(trials: pd.DataFrame, overrides: Overrides) -> pd.DataFrame:
    trials = trials.reset_index(drop=True).assign(trial=np.arange(1, len(trials) + 1))
    return reviewed_trials(trials, overrides)


def _eye_matrix(
    filtered: Filtered,
    channels: Sequence[Channel],
    info: mne.Info,
    bad: Mapping[str, str],
    overrides: Overrides,
    seed: int,
    removed: Removed,
) -> NDArray:
    good = [row for row, channel in enumerate(channels) if channel.name not in bad]
    electrodes = [row for row in good if row < len(info["chs"])]
    eog = [row for row in good if channels[row].kind == "eog"]
    positions = positions_m(info)[electrodes]
    if len(electrodes) < MIN_CHANNELS:
        needed = f"{MIN_CHANNELS} good electrodes"
    elif not eog and not np.isfinite(positions).all():
        needed = "electrode positions or an EOG channel"
    elif (copy_uv := fitting_copy(filtered.data_uv, filtered.recorded, filtered.rate_hz)) is None:
        needed = f"{MIN_FIT_S} s of EEG"
    else:
        matrix, removed.components = find_eye_components(
            copy_uv, electrodes, eog, positions, overrides, seed
        )
        return matrix
    removed.notes.append(f"Blinks were not removed, because ICA needs {needed}.")
    return np.eye(len(channels))
