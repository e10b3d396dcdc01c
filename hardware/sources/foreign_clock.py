"""Catches an LSL stream whose program stamps it by some other clock, such as the time of day."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..stream import Block

OTHER_CLOCK_S = 30.0
"""A fresh stamp further than this from its arrival is not on LSL's clock."""
RESET_S = 0.5


class StampCheck:
    """Judges only the first stamp and any after a jump, since a backlog is old but right."""

    def __init__(self) -> None:
        self.is_foreign = False
        self._last_s: float | None = None
        self._offset_s = math.inf

    def vet_block(self, block: Block) -> Block:
        """The block, without its stamps if they are foreign: its arrival then dates it."""
        if block.times_s is None:
            return block
        last_s, was_foreign = self._last_s, self.is_foreign
        self._last_s = float(block.times_s[-1])
        step_s = math.inf if last_s is None else self._last_s - last_s
        if not abs(step_s) <= OTHER_CLOCK_S:
            self.is_foreign = not abs(block.arrival_s - self._last_s) < OTHER_CLOCK_S
        self.is_foreign |= not math.isfinite(block.times_s.sum())
        was_reset = step_s < -RESET_S and not self.is_foreign
        if was_reset or (last_s is not None and was_foreign != self.is_foreign):
            block = replace(block, new_segment=True)
        return replace(block, times_s=None) if self.is_foreign else block

    def vet_times(self, times_s: NDArray[np.float64], arrival_s: float) -> NDArray[np.float64]:
        """For a stream with no steady rate: foreign times are shifted by the promptest one."""
        if self._last_s is None:
            self.is_foreign = not abs(arrival_s - times_s[-1]) < OTHER_CLOCK_S
        self._last_s = float(times_s[-1])
        if self.is_foreign:
            self._offset_s = min(self._offset_s, arrival_s - self._last_s)
            times_s = times_s + self._offset_s
        return np.where(np.isfinite(times_s), times_s, arrival_s)


def clock_problem(names: list[str]) -> dict[str, str]:
    """The alarm for the streams of these names, if any."""
    message = (
        f"The time stamps of {' and '.join(map(repr, names))} are not on LSL's clock, so arrival "
        "times stand in for them, less exactly. Have its program stamp with LSL's local_clock."
    )
    return {"clock": message} if names else {}
