"""Moves another computer's stamps to the recorder's clock, by the offsets in an XDF file."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .arrivals import Floats

_RESET_S = 1.0
_MAX_DRIFT = 1e-3


def to_recorder_clock(
    stamps_s: Floats,
    chunk_places: NDArray,
    chunk_counts: NDArray,
    measured: Sequence[tuple[int, float, float]],
) -> Floats:
    """`measured` holds each offset's (place in the file, time, value), in the file's order."""
    # LabRecorder writes a chunk even for a query that timed out.
    rows = np.array([row for row in measured if row[1] != 0] or measured, float).reshape(-1, 3)
    rows = rows[~_are_lone_outliers(rows[:, 2])]
    if not len(rows):
        return stamps_s
    places, times_s, offsets_s = rows.T
    steps_s = np.diff(times_s)
    is_reset = np.abs(np.diff(offsets_s)) > _RESET_S + _MAX_DRIFT * np.abs(steps_s)
    eras = np.concatenate([[0], np.cumsum(is_reset | (steps_s < -_RESET_S))])
    lines = np.array([_fit_line(times_s[eras == k], offsets_s[eras == k]) for k in np.unique(eras)])
    era: int | NDArray = 0
    if len(lines) > 1:
        # Of the measurements on either side of it in the file, a stamp goes with the nearer.
        after = np.repeat(np.searchsorted(places, chunk_places), chunk_counts)
        before, after = np.maximum(after - 1, 0), np.minimum(after, len(rows) - 1)
        is_earlier = np.abs(times_s[before] - stamps_s) <= np.abs(times_s[after] - stamps_s)
        era = eras[np.where(is_earlier, before, after)]
    return stamps_s + lines[era, 1] + lines[era, 2] * (stamps_s - lines[era, 0])


def _are_lone_outliers(offsets_s: Floats) -> NDArray[np.bool_]:
    is_lone = np.zeros(len(offsets_s), bool)
    neighbours_agree = np.abs(offsets_s[2:] - offsets_s[:-2]) < _RESET_S
    is_lone[1:-1] = neighbours_agree & (np.abs(offsets_s[1:-1] - offsets_s[2:]) > _RESET_S)
    return is_lone


def _fit_line(times_s: Floats, offsets_s: Floats) -> tuple[float, float, float]:
    """(a time, the offset then, the slope), from medians so that slow replies do not count."""
    half, middle_s = (len(times_s) + 1) // 2, float(np.median(times_s))
    spans_s, rises_s = times_s[half:] - times_s[:-half], offsets_s[half:] - offsets_s[:-half]
    slopes = rises_s[spans_s > 0] / spans_s[spans_s > 0]
    slope = float(np.clip(np.median(slopes), -_MAX_DRIFT, _MAX_DRIFT)) if len(slopes) else 0.0
    return middle_s, float(np.median(offsets_s - slope * (times_s - middle_s))), slope
