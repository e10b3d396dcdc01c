"""A recording played back as if its amplifier were running, with its gaps and its markers."""

import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from ..lsl import now_s
from ..recording.reader import open_recording
from ..stream import Block, StreamInfo

BLOCK_S = 0.016
VALUES_PER_READ = 2**18


class ReplaySource:
    """Times are those at which the samples fall due, so `speed` squeezes them."""

    def __init__(self, path: Path, speed: float = 1.0, loop: bool = False) -> None:
        self.recording = open_recording(path)
        if not self.recording.n_samples:
            raise HardwareError(f"{path} has no samples to replay. Choose another file.")
        self.position = 0
        """The samples played so far, gaps and earlier rounds included."""
        self._played_rate_hz = self.recording.stream.rate_hz * speed
        self._loop = loop
        self._start_s: float | None = None
        self._markers: deque[tuple[float, str]] = deque()
        self._pieces = self._cut_rounds()
        self._piece: tuple[int, NDArray[np.floating], bool] | None = None

    def open(self, timeout_s: float) -> StreamInfo:
        return self.recording.stream

    def read(self, timeout_s: float) -> Block | None:
        self._piece = self._piece or next(self._pieces, None)
        if not self._piece:
            raise EOFError
        start, samples, starts_round = self._piece
        start_s = self._start_s = self._start_s or now_s()
        times_s = start_s + np.arange(start, start + len(samples)) / self._played_rate_hz
        wait_s = times_s[-1] - now_s()
        time.sleep(max(min(wait_s, timeout_s), 0))
        if wait_s > timeout_s:
            return None
        n_lost, self.position, self._piece = start - self.position, start + len(samples), None
        markers = []
        while self._markers and self._markers[0][0] < self.position:
            sample, text = self._markers.popleft()
            markers.append((start_s + sample / self._played_rate_hz, text))
        return Block(samples, now_s(), times_s, n_lost, starts_round, tuple(markers))

    def close(self) -> None:
        pass

    def _cut_rounds(self) -> Iterator[tuple[int, NDArray[np.floating], bool]]:
        """(first sample, samples, whether the file has just started over) for each block."""
        n_samples, offset = self.recording.n_samples, 0
        while self._loop or not offset:
            # A marker outside the data has no moment at which it could be played.
            events = [event for event in self.recording.events if -0.5 <= event.sample < n_samples]
            self._markers.extend((offset + event.sample, event.text) for event in events)
            for start, samples in self._cut():
                yield offset + start, samples, offset > 0 and start == 0
            offset += n_samples

    def _cut(self) -> Iterator[tuple[int, NDArray[np.floating]]]:
        most_read = max(VALUES_PER_READ // len(self.recording.stream.channels), 1)
        per_block = min(max(round(BLOCK_S * self._played_rate_hz), 1), most_read)
        per_read = most_read // per_block * per_block
        for first, _, length in self.recording.timeline.spans:
            for start in range(first, first + length, per_read):
                samples = self.recording.read(start, min(start + per_read, first + length))
                for index in range(0, len(samples), per_block):
                    yield start + index, samples[index : index + per_block]
