"""Finds fixations among an eye tracker's samples, by the eye's speed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SACCADE_DEG_PER_S = 30.0
NOISE_FACTOR = 4.0
"""On a noisy tracker, a saccade is this many times as fast as the median sample."""
SPEED_WINDOW_S = 0.004
MIN_SACCADE_DEG = 0.2
MAX_MERGED_PAUSE_S = 0.02
MIN_FIXATION_S = 0.04
MAX_BRIDGED_S = 0.02
USUAL_PX_PER_DEG = 40.0


def evenly_sampled(
    times_s: NDArray, values: NDArray, max_gap_s: float = 10.0
) -> tuple[NDArray, NDArray, float]:
    """Times, values and period on a regular grid, NaN in gaps. A longer gap is cut short.

    Some trackers' programs poll for the newest sample, and so stamp unevenly.
    """
    is_new = np.r_[True, times_s[1:] > np.maximum.accumulate(times_s)[:-1]]
    times_s, values = times_s[is_new], values[is_new]
    steps_s = np.diff(times_s)
    if not len(steps_s):
        return times_s, values, 1.0
    longest_s = max(MAX_BRIDGED_S, 3 * float(np.median(steps_s)))
    period_s = float(steps_s[steps_s <= longest_s].mean())
    if np.abs(steps_s - period_s).max() < 0.1 * period_s:
        return times_s, values, period_s
    elapsed_s = np.r_[0, np.cumsum(np.minimum(steps_s, max_gap_s))]
    grid_s = np.arange(0, elapsed_s[-1] + period_s / 2, period_s)
    even = np.column_stack([np.interp(grid_s, elapsed_s, column) for column in values.T])
    before = np.searchsorted(elapsed_s, grid_s, "right").clip(1, len(steps_s)) - 1
    even[(steps_s[before] > longest_s) & (grid_s - elapsed_s[before] > period_s / 2)] = np.nan
    return np.interp(grid_s, elapsed_s, times_s), even, period_s


def detect_fixations(
    times_s: NDArray, gaze: NDArray, px_per_deg: float = USUAL_PX_PER_DEG
) -> pd.DataFrame:
    """`onset_s`, `duration_ms`, `x_px`, `y_px` and `pupil`, from (n, 3) gaze, NaN where lost."""
    if len(times_s) < 2:
        return fixation_table(np.empty((0, 5)))
    times_s, gaze, period_s = evenly_sampled(times_s, gaze)
    speeds = _speeds(gaze, period_s) / px_per_deg
    if not (known := np.isfinite(speeds)).any():
        return fixation_table(np.empty((0, 5)))
    is_still = speeds < max(SACCADE_DEG_PER_S, NOISE_FACTOR * np.median(speeds[known][::7]))
    starts, stops = np.flatnonzero(np.diff(is_still, prepend=False, append=False)).reshape(-1, 2).T
    if not len(starts):
        return fixation_table(np.empty((0, 5)))
    is_there = np.isfinite(gaze)
    filled = np.where(is_there, gaze, 0)

    def means(starts: NDArray, stops: NDArray) -> NDArray:
        edges = np.column_stack([starts, stops]).ravel()
        # The last samples have no speed, so every edge is an index.
        totals = np.add.reduceat(filled, edges)[::2]
        counts = np.add.reduceat(is_there, edges, dtype=np.int32)[::2]
        return totals / np.where(counts, counts, np.nan)

    # A spike of noise breaks a fixation in two without moving the eye.
    moved_deg = np.hypot(*np.diff(means(starts, stops)[:, :2], axis=0).T) / px_per_deg
    pauses_s = (starts[1:] - stops[:-1]) * period_s
    is_apart = (moved_deg >= MIN_SACCADE_DEG) | (pauses_s > max(MAX_MERGED_PAUSE_S, 3 * period_s))
    starts, stops = starts[np.r_[True, is_apart]], stops[np.r_[is_apart, True]]
    durations_s = (stops - starts) * period_s
    rows = np.column_stack([times_s[starts], 1000 * durations_s, means(starts, stops)])
    return fixation_table(rows[durations_s >= MIN_FIXATION_S])


def fixation_table(rows: NDArray) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["onset_s", "duration_ms", "x_px", "y_px", "pupil"])


def _speeds(gaze: NDArray, period_s: float) -> NDArray:
    """Pixels a second, from the mean of a few samples before to that of a few after."""
    reach = max(round(SPEED_WINDOW_S / period_s), 1)
    speeds = np.full(len(gaze), np.nan)
    if len(gaze) > 2 * reach:
        kernel = np.r_[np.ones(reach), 0, -np.ones(reach)] / (reach * (reach + 1) * period_s)
        across, down = (np.convolve(gaze[:, axis], kernel, "valid") for axis in (0, 1))
        speeds[reach:-reach] = np.sqrt(across * across + down * down)
    return speeds
