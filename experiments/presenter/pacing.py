"""When to flip: in whole frames where the screen has vsync, and by the clock where it has not."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...hardware.lsl import now_s

NOMINAL_HZ = 60.0
# After a longer stall, catching up would shorten too many screens.
MAX_CATCH_UP_S = 0.25


@dataclass(frozen=True)
class Clock:
    now_s: Callable[[], float] = now_s
    sleep: Callable[[float], None] = time.sleep


@dataclass(frozen=True)
class Refresh:
    rate_hz: float
    """As measured; without vsync, the nominal rate in which lateness is counted."""
    vsync: bool

    def frames(self, duration_s: float) -> int:
        return max(1, round(duration_s * self.rate_hz))

    def shown_s(self, duration_s: float) -> float:
        """How long a screen really lasts."""
        return self.frames(duration_s) / self.rate_hz if self.vsync else duration_s


def measure_refresh(flip: Callable[[], float], clock: Clock) -> Refresh:
    """Flips that wait for the monitor keep their rhythm when a pause is put between them.

    The rate alone cannot tell: a slow software renderer may also manage about 60 flips a second.
    """
    warm_up_s = [flip() for _ in range(20)]
    period_s = float(np.median(np.diff(warm_up_s)))
    if not 1 / 520 < period_s < 1 / 22:
        return Refresh(NOMINAL_HZ, vsync=False)
    times_s = []
    for index in range(round(1.5 / period_s)):
        if index % 2:
            clock.sleep(0.4 * period_s)
        times_s.append(flip())
        if index == 30 and not _keeps_rhythm(np.diff(times_s), period_s):
            return Refresh(NOMINAL_HZ, vsync=False)
    intervals_s = np.diff(times_s)
    if not _keeps_rhythm(intervals_s, period_s):
        return Refresh(NOMINAL_HZ, vsync=False)
    frames = np.cumsum(np.round(intervals_s / period_s))
    return Refresh(1 / float(np.polyfit(frames, times_s[1:], 1)[0]), vsync=True)


def _keeps_rhythm(intervals_s: np.ndarray, period_s: float) -> bool:
    return bool(np.mean(np.abs(intervals_s / period_s - 1) < 0.15) > 0.75)


class Pacer:
    """Keeps a stream of timed screens on its schedule.

    Time lost to a late flip is won back, by at most one frame from each screen that follows.
    """

    def __init__(self, refresh: Refresh) -> None:
        self._refresh = refresh
        self._frame_s = 1 / refresh.rate_hz
        self._due_s: float | None = None
        self._behind_s = 0.0

    def flip_time_s(self) -> float:
        """When to ask for the next screen's flip."""
        return -np.inf if self._due_s is None else self.ask_at_s(self._due_s)

    def ask_at_s(self, due_s: float) -> float:
        """With vsync, a flip asked for during the frame before lands on the frame."""
        return due_s - 0.75 * self._frame_s if self._refresh.vsync else due_s

    def shown(self, onset_s: float, duration_s: float | None) -> int:
        """Takes note of a screen's onset, and returns by how many frames it was late."""
        late_s = 0.0 if self._due_s is None else onset_s - self._due_s
        late_frames = max(0, round(late_s / self._frame_s))
        self._behind_s += late_frames * self._frame_s if self._refresh.vsync else late_s
        if duration_s is None:
            self.restart()
            return late_frames
        if self._behind_s > MAX_CATCH_UP_S:
            self._behind_s = 0.0
        shown_s = self._refresh.shown_s(duration_s)
        won_s = min(self._behind_s, self._frame_s) if shown_s > 1.5 * self._frame_s else 0.0
        self._behind_s -= won_s
        self._due_s = onset_s + shown_s - won_s
        return late_frames

    def restart(self) -> None:
        """The next screen is due whenever it is ready, as after a key press."""
        self._due_s, self._behind_s = None, 0.0
