"""The latest samples, for any number of readers that may fall behind without harm."""

import threading
from collections import deque
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Chunk:
    """Consecutive samples with no gap inside. The arrays are shared: do not write to them."""

    first_index: int
    """How many samples were written before these. Lost samples are not counted."""
    samples: NDArray[np.floating]
    """(n_samples, n_channels)"""
    times_s: NDArray[np.float64]
    after_gap: bool = False
    """Samples are missing just before these, whether the amplifier or this reader lost them."""
    overrun: bool = False
    """This reader fell so far behind that samples were discarded before it read them."""

    @property
    def end_index(self) -> int:
        return self.first_index + len(self.samples)


class RingBuffer:
    """Holds the blocks themselves, so writing copies nothing and never waits for a reader."""

    def __init__(self, capacity: int) -> None:
        """At least the latest `capacity` samples are kept."""
        self.capacity = capacity
        self.n_written = 0
        self._chunks: deque[Chunk] = deque()
        self._changed = threading.Condition(threading.Lock())

    def write(
        self, samples: NDArray[np.floating], times_s: NDArray[np.float64], after_gap: bool = False
    ) -> None:
        if not len(samples):
            return
        with self._changed:
            self._chunks.append(Chunk(self.n_written, samples, times_s, after_gap))
            self.n_written += len(samples)
            while self.n_written - self._chunks[0].end_index >= self.capacity:
                self._chunks.popleft()
            self._changed.notify_all()

    def cursor(self, from_oldest: bool = False) -> "Cursor":
        """A reader of all that is written from now on, or from the oldest sample still held."""
        with self._changed:
            oldest = self._chunks[0].first_index if self._chunks else 0
            return Cursor(self, oldest if from_oldest else self.n_written)

    def chunks_from(self, index: int, timeout_s: float) -> list[Chunk]:
        """The blocks still held from sample `index` on, after waiting for there to be one."""
        with self._changed:
            if self.n_written <= index and timeout_s > 0:
                self._changed.wait(timeout_s)
            newest_first = takewhile(lambda held: held.end_index > index, reversed(self._chunks))
            return list(newest_first)[::-1]


class Cursor:
    def __init__(self, ring: RingBuffer, index: int) -> None:
        self._ring = ring
        self.index = index

    def read(self, timeout_s: float = 0.0) -> Chunk | None:
        """The unread samples up to the next gap, or None if none came in time."""
        unread = self._ring.chunks_from(self.index, timeout_s)
        if not unread:
            return None
        first = unread[0]
        run = [first, *takewhile(lambda chunk: not chunk.after_gap, unread[1:])]
        overrun = first.first_index > self.index
        self.index = run[-1].end_index
        if len(run) == 1 and not overrun:
            return first
        return Chunk(
            first.first_index,
            np.concatenate([chunk.samples for chunk in run]),
            np.concatenate([chunk.times_s for chunk in run]),
            first.after_gap or overrun,
            overrun,
        )
