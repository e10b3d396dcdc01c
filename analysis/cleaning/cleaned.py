"""What cleaning gives: epochs with their words, and an account of all that was removed."""

from dataclasses import dataclass, field
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..quality.summary import QualitySummary

VOLTS_PER_UV = 1e-6


@dataclass(frozen=True)
class Continuous:
    """A visit's clean signal, its parts laid end to end."""

    data_uv: NDArray[np.float32]
    """(n_channels, n_samples)."""
    usable: NDArray[np.bool_]
    """False in gaps, where parts meet, and in artefacts."""


@dataclass(frozen=True)
class Components:
    """Independent components, numbered from 1 by size."""

    maps: NDArray
    """(n_components, n_electrodes), for the electrodes at `positions_m`."""
    positions_m: NDArray
    eye_correlation: NDArray
    removed: dict[int, str]
    """Why each removed component was removed, by number."""


@dataclass
class Removed:
    repaired_channels: dict[str, str] = field(default_factory=dict)
    """The fault of each channel that was rebuilt from its neighbours."""
    dropped_channels: dict[str, str] = field(default_factory=dict)
    components: Components | None = None
    n_repaired_epochs: int = 0
    reference: str = ""
    rejection: str = "none"
    """The rule that was really used."""
    from_epochs: bool = False
    """Whether the data came as epochs, already filtered and referenced."""
    notes: list[str] = field(default_factory=list)
    """What could not be done as the settings asked."""


@dataclass(frozen=True)
class Cleaned:
    info: mne.Info
    """The electrodes and the sampling rate."""
    lags: NDArray[np.intp]
    """An epoch's samples, counted from its event."""
    trials: pd.DataFrame
    """Every event with its own columns, `trial` (from 1), and `dropped`: a reason, or "".

    With a continuous signal, `sample` is the event's place in it.
    """
    removed: Removed
    baseline_ms: tuple[float, ...] = ()
    continuous: Continuous | None = None
    stored_uv: NDArray[np.float32] | None = None
    """The kept epochs, where they cannot be cut again from `continuous`."""
    quality: QualitySummary | None = None
    """Of the electrodes as they were recorded."""

    @property
    def times_ms(self) -> NDArray[np.float64]:
        return 1000 * self.lags / self.info["sfreq"]

    @property
    def kept(self) -> pd.DataFrame:
        """A row for each of the epochs."""
        return self.trials[self.trials["dropped"] == ""].reset_index(drop=True)

    def epochs_uv(self) -> NDArray[np.float32]:
        """(n_kept, n_channels, n_times)."""
        if self.stored_uv is not None:
            return self.stored_uv
        assert self.continuous is not None
        epochs_uv = cut_epochs(self.continuous.data_uv, self.kept["sample"].to_numpy(), self.lags)
        return subtract_baseline(epochs_uv, self.times_ms, self.baseline_ms)

    def to_mne(self, metadata: pd.DataFrame | None = None) -> mne.EpochsArray:
        """The kept epochs in volts. Conditions are the event names."""
        kept = (self.kept if metadata is None else metadata).drop(columns="dropped")
        conditions = kept["condition"] if "condition" in kept else pd.Series("", index=kept.index)
        codes, names = pd.factorize(conditions.fillna("").astype(str).replace("", "word"))
        events = np.c_[np.arange(len(kept)) * len(self.lags), np.zeros_like(codes), codes + 1]
        return mne.EpochsArray(
            np.multiply(self.epochs_uv(), VOLTS_PER_UV, dtype=np.float64),
            self.info.copy(),
            events,
            self.times_ms[0] / 1000,
            {name: code for code, name in enumerate(names, 1)},
            metadata=kept,
            verbose="ERROR",
        )

    def save(self, path: Path, metadata: pd.DataFrame | None = None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)  # In a downloaded dataset it may be a link to another file.
        self.to_mne(metadata).save(path, overwrite=True, verbose="ERROR")


def cut_epochs(data: NDArray, samples: NDArray, lags: NDArray) -> NDArray:
    """(n_channels, n) to (n_events, n_channels, n_lags)."""
    if not len(samples):
        return np.empty((0, len(data), len(lags)), data.dtype)
    windows = np.lib.stride_tricks.sliding_window_view(data, len(lags), axis=1)
    return np.ascontiguousarray(windows.transpose(1, 0, 2)[samples + lags[0]])


def in_span(times_ms: NDArray, span_ms: tuple[float, ...]) -> NDArray[np.bool_]:
    """The times from the span's start up to, but not including, its end."""
    return (times_ms >= span_ms[0] - 1e-3) & (times_ms < span_ms[1] - 1e-3)


def subtract_baseline(epochs: NDArray, times_ms: NDArray, span_ms: tuple[float, ...]) -> NDArray:
    """In place, along the last axis. An empty span changes nothing."""
    if span_ms and (inside := in_span(times_ms, span_ms)).any():
        epochs -= epochs[..., inside].mean(axis=-1, keepdims=True)
    return epochs
