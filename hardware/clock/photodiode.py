"""Finds when each flash reached a light sensor, whatever its polarity, gain and drift."""

import numpy as np
from numpy.typing import NDArray

from .arrivals import Floats

BEFORE_S, AFTER_S = 0.1, 0.3
"""The stretch around a marker in which its flash is looked for."""
_DARK_S = 0.03
_MIN_CONTRAST = 10.0
"""A flash must be this many times the noise, which no brain response is."""
_N_GUIDES = 15


def find_flashes(windows: NDArray, onsets_s: Floats, rate_hz: float) -> Floats:
    """Seconds from the start of each window to half the flash's height, or NaN.

    `windows` is (n_flashes, n_samples), each from BEFORE_S before a marker at `onsets_s`.
    """
    found_s = np.full(len(windows), np.nan)
    n_dark = max(round(_DARK_S * rate_hz), 3)
    if not len(windows) or windows.shape[1] < 2 * n_dark:
        return found_s
    windows = np.nan_to_num(windows.astype(float), posinf=0, neginf=0)
    # Where no earlier flash is in view, the window starts dark and its first edge is the right one.
    pauses_s = np.diff(onsets_s, prepend=-np.inf)
    is_clear = pauses_s > BEFORE_S + AFTER_S
    guides = windows[is_clear] - np.median(windows[is_clear, :n_dark], axis=1, keepdims=True)
    sign = 1.0 if np.sum(guides.max(axis=1) + guides.min(axis=1)) >= 0 else -1.0
    heights = (sign * guides).max(axis=1)
    noises = np.abs(guides[:, :n_dark]).mean(axis=1)
    is_lit = heights > _MIN_CONTRAST * 1.25 * np.maximum(noises, np.median(noises))
    if np.count_nonzero(is_lit) < min(len(guides) / 2, _N_GUIDES):
        return found_s
    height = float(np.median(heights[is_lit]))
    is_lit &= heights > height / 2
    usual = np.median((sign * guides[is_lit] > heights[is_lit, None] / 2).argmax(axis=1))
    spacings = np.minimum(pauses_s, np.append(pauses_s[1:], np.inf)) * rate_hz
    for index, window in enumerate(sign * windows):
        dark = np.percentile(window, 10)
        level = dark + height / 2
        rises = np.flatnonzero((window[:-1] < level) & (window[1:] >= level))
        if len(rises):
            at = rises[np.abs(rises + 1 - usual).argmin()]
            share = (level - window[at]) / (window[at + 1] - window[at])
            if abs(at + share - usual) < spacings[index] / 2:
                found_s[index] = (at + share) / rate_hz
    return found_s
