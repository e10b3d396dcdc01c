"""The recorder. Callers only queue; a thread writes 25 times a second, so no disk holds them up."""

import json
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from ..stream import Block, StreamInfo
from .disk import DurableFile
from .encoder import Batch, Encoder

WRITE_INTERVAL_S = 0.04
MAX_BACKLOG_BYTES = 512 * 2**20
"""Kept in memory while the disk fails: eight minutes of 137 channels at 2048 Hz."""
_BATCH_BYTES = 4 * 2**20


@dataclass(frozen=True)
class DiskState:
    """What the disk alarms are raised from."""

    seconds_left: float
    """Until the disk is full, at this stream's rate."""
    behind_s: float
    """How much a power cut would lose now. Under 1 s on a healthy disk."""
    error: str
    """Why writing fails, or "". The data wait in memory, and writing is tried again."""
    n_dropped: int
    """Samples given up because the disk failed for longer than the memory lasted."""


class Recorder:
    """Writes one new XDF file. Any thread may call any method."""

    def __init__(
        self,
        path: Path | str,
        stream: StreamInfo | None,
        latency_s: float = 0.0,
        photodiode: str = "",
        started: datetime | None = None,
    ) -> None:
        """`latency_s` is what the live clock subtracts; `photodiode` names a channel."""
        self.path = Path(path)
        self.stream = stream
        self.n_samples = 0
        self._n_dropped = self._n_backlog_bytes = 0
        self._error = ""
        self._closed = self._hurries = False
        self._encoder = Encoder()
        self._batches = deque([Batch()])
        self._changed = threading.Condition()
        self._unwritten = (b"", 0)
        self._file = DurableFile(self.path)
        try:
            self._file.append(self._encoder.start(stream, latency_s, photodiode, started))
        except OSError as error:
            self._file.close()
            self.path.unlink()
            raise HardwareError(f"{self.path} cannot be written: {error.strerror}.") from error
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._thread.start()

    def write_block(self, block: Block, times_s: NDArray[np.float64]) -> None:
        """Queue samples with their live times. The block's own markers are not written."""
        if self.stream is None or block.samples.shape != (len(times_s), len(self.stream.channels)):
            raise ValueError(f"A block of shape {block.samples.shape} does not fit the stream.")
        if not len(times_s):
            return
        samples = np.array(block.samples, self.stream.dtype)
        with self._changed:
            self._changed.wait_for(lambda: self._n_backlog_bytes < MAX_BACKLOG_BYTES or self._error)
            first_sample = self.n_samples
            self.n_samples += len(samples)
            if self._n_backlog_bytes >= MAX_BACKLOG_BYTES:
                self._n_dropped += len(samples)
                return
            batch = self._open_batch(samples.nbytes)
            batch.samples.append(samples)
            batch.times_s.append(np.array(times_s, float))
            flags = (block.n_lost_before, block.new_segment, block.times_s is not None)
            batch.blocks.append((block.arrival_s, first_sample, len(samples), *flags))

    def write_marker(self, time_s: float, text: str) -> None:
        with self._changed:
            self._open_batch(len(text)).markers.append((time_s, text))

    def write_log(self, time_s: float, kind: str, fields: Mapping[str, Any]) -> None:
        text = json.dumps({"kind": kind, "fields": dict(fields)}, default=_plain)
        with self._changed:
            self._open_batch(len(text)).log.append((time_s, text))

    def write_gaze(self, stream: StreamInfo, samples: NDArray, times_s: NDArray) -> None:
        """Queue (n_samples, n_channels) of the eye tracker, which the first call describes."""
        if samples.shape != (len(times_s), len(stream.channels)):
            raise ValueError(f"Gaze of shape {samples.shape} does not fit its stream.")
        if len(samples):
            entry = (stream, np.array(samples, float), np.array(times_s, float))
            with self._changed:
                self._open_batch(entry[1].nbytes).gaze.append(entry)

    def wait_until_written(self) -> None:
        """For callers that are faster than real time, whose data would pile up in memory."""
        with self._changed:
            self._hurries = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._n_backlog_bytes or self._error)
            self._hurries = False

    def disk(self) -> DiskState:
        stream = self.stream
        row_bytes = 9 + len(stream.channels) * np.dtype(stream.dtype).itemsize if stream else 0
        bytes_per_s = 4000 + (row_bytes * stream.rate_hz if stream else 0)
        sync_error = self._file.sync_error
        return DiskState(
            self._file.free_bytes / bytes_per_s,
            max(self._file.unsynced_s, self._n_backlog_bytes / bytes_per_s),
            self._error or (str(sync_error.strerror) if sync_error else ""),
            self._n_dropped,
        )

    def close(self) -> None:
        """Write what is left, and the footers. Raises if some of it could not be written."""
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        self._thread.join()
        if self._write_backlog():
            self._unwritten = (self._encoder.finish(), 0)
            self._write_backlog()
        self._file.close()
        if error := self.disk().error:
            raise HardwareError(
                f"The end of {self.path} could not be written: {error}. "
                "What was written before is whole and can be read."
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_batch(self, n_bytes: int) -> Batch:
        if self._closed:
            raise ValueError(f"{self.path} is closed.")
        if self._batches[-1].n_bytes >= _BATCH_BYTES:
            self._batches.append(Batch())
            self._changed.notify_all()
        self._batches[-1].n_bytes += n_bytes + 1
        self._n_backlog_bytes += n_bytes + 1
        return self._batches[-1]

    def _keep_writing(self) -> None:
        while not self._closed:
            self._write_backlog()
            with self._changed:
                is_behind = len(self._batches) > 1 or (self._hurries and self._n_backlog_bytes)
                if not self._closed and (self._error or not is_behind):
                    self._changed.wait(WRITE_INTERVAL_S)

    def _write_backlog(self) -> bool:
        """Write what is queued now, oldest first. False if the disk refuses."""
        for _ in range(len(self._batches) + bool(self._unwritten[0])):
            if not self._unwritten[0]:
                with self._changed:
                    batch = self._batches.popleft()
                    if not self._batches:
                        self._batches.append(Batch())
                self._unwritten = (self._encoder.encode(batch), batch.n_bytes)
            try:
                self._file.append(self._unwritten[0])
            except OSError as error:
                with self._changed:
                    self._error = error.strerror or str(error)
                    self._changed.notify_all()
                return False
            with self._changed:
                self._n_backlog_bytes -= self._unwritten[1]
                self._unwritten, self._error = (b"", 0), ""
                self._changed.notify_all()
        return True


def _plain(value: object) -> object:
    """JSON for what NumPy and pandas put in a log entry."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return None if type(value).__name__ in ("NAType", "NaTType") else str(value)
