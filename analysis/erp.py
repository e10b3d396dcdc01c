"""Averages of epochs over time steps, windows and groups of electrodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .cleaning.cleaned import in_span

CANCELLED_SHARE = 0.05
"""A mean this small beside its electrodes' own signals is what an average reference leaves."""


@dataclass(frozen=True)
class Bins:
    """Equal steps of time, placed so that one would start at 0."""

    times_ms: NDArray
    """The middle of each."""
    weights: NDArray[np.float32]
    """(n_samples, n_bins)."""

    @classmethod
    def of(cls, times_ms: NDArray, step_ms: float) -> Self:
        sample_ms = times_ms[1] - times_ms[0]
        if sample_ms > step_ms - 1e-3 or len(times_ms) * sample_ms < 3 * step_ms:
            return cls(times_ms, np.eye(len(times_ms), dtype=np.float32))
        numbers = np.floor(times_ms / step_ms + 1e-6)
        member = numbers[:, None] == np.unique(numbers)
        weights = (member / member.sum(axis=0)).astype(np.float32)
        return cls((np.unique(numbers) + 0.5) * step_ms, weights)

    def __call__(self, data: NDArray) -> NDArray[np.float32]:
        """The mean of each step, along the last axis."""
        return (data.reshape(-1, data.shape[-1]) @ self.weights).reshape(*data.shape[:-1], -1)


def cancelling_groups(epochs: NDArray, groups: Mapping[str, Sequence[int]]) -> set[str]:
    """The groups whose mean is zero by the choice of reference."""
    sample = epochs[:: max(len(epochs) // 20, 1)]
    return {
        name
        for name, rows in groups.items()
        if sample[:, rows].mean(axis=1).std() <= CANCELLED_SHARE * sample[:, rows].std()
    }


def window_means(
    epochs: NDArray,
    times_ms: NDArray,
    windows_ms: Mapping[str, tuple[float, ...]],
    groups: Mapping[str, Sequence[int]],
) -> dict[tuple[str, str], NDArray]:
    """For each window that holds a sample, and each group, the mean of every epoch."""
    means = {}
    for window, span_ms in windows_ms.items():
        if (inside := in_span(times_ms, span_ms)).any():
            by_channel = epochs @ (inside / inside.sum()).astype(epochs.dtype)
            means |= {
                (window, name): by_channel[:, rows].mean(axis=1) for name, rows in groups.items()
            }
    return means
