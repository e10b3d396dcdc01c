"""Sends one console its data, from that console's own thread, so that no one else waits for it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from ...hardware.acquisition import Acquisition
from ...hardware.errors import HardwareError
from ...hardware.eyes import gaze_point
from .link import Link
from .messages import Gaze, Markers, Samples, Scene, Welcome

HISTORY_S = 10.0
MAX_BEHIND_S = 15.0
MAX_UPDATES = 100
WAIT_S = 0.02


class Feed:
    def __init__(
        self,
        link: Link,
        acquisition: Acquisition,
        scene: Scene,
        snapshot: Callable[[], list[object]],
    ) -> None:
        self.updates: deque[object] = deque(maxlen=MAX_UPDATES)
        """The online thread appends here."""
        self._link = link
        self._acquisition = acquisition
        self._scene = scene
        self._snapshot = snapshot
        self._rate_hz = acquisition.stream.rate_hz if acquisition.stream else 0.0
        self._cursor = acquisition.ring.cursor()
        self._gaze_cursor = acquisition.gaze_ring.cursor()
        self._n_markers = 0
        self._health: object = None
        self._is_welcomed = False

    def welcome_if_needed(self) -> bool:
        """Starts a new console off, or one that froze for so long that it missed something."""
        ring = self._acquisition.ring
        is_behind = ring.n_written - self._cursor.index > MAX_BEHIND_S * self._rate_hz
        if self._is_welcomed and not is_behind and len(self.updates) < MAX_UPDATES:
            return False
        self._is_welcomed = True
        self.updates.clear()
        for message in (Welcome(self._scene, self._acquisition.stream), *self._snapshot()):
            self._link.send(message)
        self._cursor.index = max(0, ring.n_written - int(HISTORY_S * self._rate_hz))
        self._gaze_cursor = self._acquisition.gaze_ring.cursor()
        self._n_markers = 0
        self._health = None
        return True

    def send_news(self) -> None:
        """Waits a moment for samples."""
        send = self._link.send
        chunk = self._cursor.read(WAIT_S)
        if markers := self._acquisition.markers[self._n_markers :]:
            self._n_markers += len(markers)
            send(Markers(markers))
        if chunk:
            after_gap = chunk.after_gap and not chunk.overrun
            send(Samples(chunk.first_index, chunk.samples, chunk.times_s, after_gap))
        if (gaze := self._gaze_cursor.read()) and (tracker := self._acquisition.gaze_stream):
            with suppress(HardwareError):  # Unknown channels are recorded, and raise an alarm.
                send(Gaze(gaze_point(tracker, gaze.samples), gaze.times_s))
        if (health := self._acquisition.health()) is not self._health:
            self._health = health
            send(health)
        while 0 < len(self.updates) < MAX_UPDATES:
            send(self.updates.popleft())
