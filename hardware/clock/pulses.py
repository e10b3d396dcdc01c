"""Pairs markers with their trigger pulses, when the two clocks roughly agree already."""

import numpy as np
from numpy.typing import NDArray

from .arrivals import Floats

Codes = NDArray[np.int64]

MAX_OFFSET_S = 1.0
"""How far the pulses may be from their markers as a whole."""
TOLERANCE_S = 0.05
"""How far one pulse may then be from where it is expected."""
_N_NEIGHBOURS = 8
_SMOOTHING = 4


class Pulses:
    def __init__(self, times_s: Floats, codes: Codes) -> None:
        self.times_s, self.codes = times_s, codes
        self._by_code = {code: np.flatnonzero(codes == code) for code in np.unique(codes).tolist()}

    def nearest(self, times_s: Floats, codes: Codes, tolerance_s: Floats | float) -> Codes:
        """For each time, the nearest pulse with its code, or -1. No pulse is given twice."""
        found = np.full(len(times_s), -1)
        distances_s = np.full(len(times_s), np.inf)
        for asked, near in self._neighbours(times_s, codes, 1):
            apart_s = np.abs(self.times_s[near] - times_s[asked, None])
            found[asked] = near[np.arange(len(near)), apart_s.argmin(axis=1)]
            distances_s[asked] = apart_s.min(axis=1)
        found[distances_s > tolerance_s] = -1
        order = np.argsort(distances_s, kind="stable")
        closest = order[np.unique(found[order], return_index=True)[1]]
        unique = np.full(len(times_s), -1)
        unique[closest] = found[closest]
        return unique

    def pair(self, times_s: Floats, codes: Codes) -> Codes:
        """Each marker's pulse, or -1, at the one offset that pairs the most of them."""
        candidates_s = [np.zeros(0)]
        for asked, near in self._neighbours(times_s, codes, _N_NEIGHBOURS):
            is_new = np.diff(near, axis=1, prepend=-1) != 0
            candidates_s.append((self.times_s[near] - times_s[asked, None])[is_new])
        offsets_s = np.sort(np.concatenate(candidates_s))
        offsets_s = offsets_s[np.abs(offsets_s) < MAX_OFFSET_S]
        if not len(offsets_s):
            return np.full(len(times_s), -1)
        n_votes = np.searchsorted(offsets_s, offsets_s + TOLERANCE_S) - np.arange(len(offsets_s))
        # Evenly paced words also fit one word later, so a small offset wins a near tie.
        best = int(np.argmax(n_votes - np.minimum(np.abs(offsets_s) / TOLERANCE_S, 2.5)))
        offset_s = np.median(offsets_s[best : best + n_votes[best]])
        return self.nearest(times_s + offset_s, codes, TOLERANCE_S)

    def _neighbours(self, times_s: Floats, codes: Codes, reach: int) -> list[tuple[Codes, Codes]]:
        """For each code: who asks for it, and the `reach` pulses on either side of each."""
        groups = []
        for code in np.unique(codes).tolist():
            if (own := self._by_code.get(code)) is not None:
                asked = np.flatnonzero(codes == code)
                after = np.searchsorted(self.times_s[own], times_s[asked])
                near = (after[:, None] + np.arange(-reach, reach)).clip(0, len(own) - 1)
                groups.append((asked, own[near]))
        return groups


def fill_offsets(times_s: Floats, offsets_s: Floats) -> Floats:
    """Where no offset was measured (NaN), the median of the nearest ones that were."""
    is_known = np.isfinite(offsets_s)
    if not is_known.any():
        return np.zeros(len(offsets_s))
    order = np.argsort(times_s[is_known], kind="stable")
    padded_s = np.pad(offsets_s[is_known][order], _SMOOTHING, "reflect")
    windows_s = np.lib.stride_tricks.sliding_window_view(padded_s, 2 * _SMOOTHING + 1)
    usual_s = np.interp(times_s, times_s[is_known][order], np.median(windows_s, axis=1))
    return np.where(is_known, offsets_s, usual_s)
