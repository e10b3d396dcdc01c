"""Which channels and samples make up each pattern: time courses, grids and searchlights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from ..errors import AnalysisError
from .arrays import good_channels

TIME_TOLERANCE_S = 1e-9


@dataclass(frozen=True)
class Patches:
    """Every window crossed with every set of channels. Scores on them have this `shape`."""

    windows: tuple[slice, ...]
    channel_sets: tuple[np.ndarray, ...]
    times_s: np.ndarray
    """The middle of each window."""

    @classmethod
    def grid(
        cls,
        times_s: np.ndarray,
        windows_s: Sequence[Sequence[float]],
        channel_sets: Sequence[Sequence[int] | np.ndarray],
    ) -> Self:
        """Windows run from their start up to, but not including, their stop."""
        windows = []
        for start_s, stop_s in windows_s:
            start, stop = np.searchsorted(times_s, np.array([start_s, stop_s]) - TIME_TOLERANCE_S)
            if stop <= start:
                raise AnalysisError(
                    f"The window from {start_s:g} to {stop_s:g} s holds no sample: the epochs run "
                    f"from {times_s[0]:g} to {times_s[-1]:g} s. Move or widen the window."
                )
            windows.append(slice(int(start), int(stop)))
        if not windows or not all(len(channels) for channels in channel_sets):
            raise AnalysisError("Patterns need at least one window, and a channel in every group.")
        middles_s = np.array([times_s[window].mean() for window in windows])
        return cls(tuple(windows), tuple(map(np.asarray, channel_sets)), middles_s)

    @classmethod
    def over_time(cls, times_s: np.ndarray, n_channels: int, width_s: float = 0) -> Self:
        """All channels, in consecutive windows; with no width, at every sample."""
        return cls.grid(times_s, _tile(times_s, width_s, width_s), [np.arange(n_channels)])

    @classmethod
    def searchlight(
        cls,
        times_s: np.ndarray,
        positions_m: Any,
        radius_m: float = 0.03,
        width_s: float = 0.1,
        step_s: float | None = None,
    ) -> Self:
        """Each electrode with those within the radius. `positions_m` is (n, 3) or an MNE Info."""
        if hasattr(positions_m, "ch_names"):
            channels = positions_m["chs"]
            positions_m = [channels[pick]["loc"][:3] for pick in good_channels(positions_m)]
        positions_m = np.asarray(positions_m, dtype=float)
        if not np.isfinite(positions_m).all() or not positions_m.any():
            raise AnalysisError("A searchlight needs every electrode's position. Set a montage.")
        near = cdist(positions_m, positions_m) <= radius_m
        windows_s = _tile(times_s, width_s, step_s or width_s)
        return cls.grid(times_s, windows_s, [np.flatnonzero(row) for row in near])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.windows), len(self.channel_sets)

    def __len__(self) -> int:
        return len(self.windows) * len(self.channel_sets)

    def __iter__(self) -> Iterator[tuple[slice, int]]:
        """Each window with the number of each channel set, in the order of `shape`."""
        return ((w, c) for w in self.windows for c in range(len(self.channel_sets)))

    def patterns(self, data: np.ndarray) -> Iterator[np.ndarray]:
        """(n_items, n_features) for each patch of `data` (n_items, n_channels, n_times)."""
        self.check(data.shape)
        for window, number in self:
            yield data[:, self.channel_sets[number], window].reshape(len(data), -1)

    def check(self, shape: tuple[int, ...]) -> None:
        """Refuses data of (..., n_channels, n_times) that these patches were not made for."""
        needed = np.concatenate(self.channel_sets).max() + 1, max(w.stop for w in self.windows)
        if needed[0] > shape[-2] or needed[1] > shape[-1]:
            raise AnalysisError(
                f"The patches reach channel {needed[0]} and sample {needed[1]}, but the EEG has "
                f"{shape[-2]} good channels and {shape[-1]} samples."
            )


def check_features(n_features: int) -> None:
    if n_features < 2:
        raise AnalysisError("A pattern of one value has no correlations. Widen the patches.")


def _tile(times_s: np.ndarray, width_s: float, step_s: float) -> list[tuple[float, float]]:
    """Whole windows within the epoch, placed so that one would start at 0."""
    sample_s = times_s[1] - times_s[0] if len(times_s) > 1 else 1.0
    if width_s <= sample_s + TIME_TOLERANCE_S:
        return [(time_s, time_s + sample_s / 2) for time_s in times_s]
    first = np.ceil((times_s[0] - sample_s / 2 - TIME_TOLERANCE_S) / step_s)
    last = np.floor((times_s[-1] + 1.5 * sample_s - width_s - TIME_TOLERANCE_S) / step_s)
    return [(start_s, start_s + width_s) for start_s in np.arange(first, last + 1) * step_s]
