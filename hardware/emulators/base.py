"""What the emulators share: a sample clock, faults, and a thread that sends."""

import math
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..lsl import now_s
from ..stream import StreamInfo
from .faults import Faults

Signal = Callable[[NDArray[np.float64]], NDArray[np.floating]]
"""Times on the LSL clock to (n_samples, n_electrodes) microvolts.

It is called once for each packet that is sent, after the last of those times has passed.
"""
LOOPBACK = "127.0.0.1"
POLL_S = 0.05


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def alpha_in_noise(n_electrodes: int) -> Signal:
    """Something to look at when no signal is given."""
    rng = np.random.default_rng(0)
    phases = rng.uniform(0, 2 * np.pi, n_electrodes)

    def signal(times_s: NDArray[np.float64]) -> NDArray[np.floating]:
        alpha_uv = 10 * np.sin(2 * np.pi * 10 * times_s[:, None] + phases)
        return alpha_uv + rng.normal(0, 5, alpha_uv.shape)

    return signal


def to_counts(signal_uv: NDArray[np.floating], uv_per_count: float) -> NDArray[np.int32]:
    """What a 24-bit converter makes of a signal."""
    return np.clip(np.rint(signal_uv / uv_per_count), -(2**23), 2**23 - 1).astype(np.int32)


class Emulator(ABC):
    """Sampling starts with the first connection, and goes on whether or not anyone listens."""

    address: str
    """The source that receives from this emulator."""
    stream: StreamInfo
    """How the driver will describe it."""

    def __init__(self, rate_hz: float, packet_samples: int, signal: Signal, faults: Faults) -> None:
        self.signal = signal
        self.faults = faults
        self.n_sent = 0
        self.failure: Exception | None = None
        self._true_rate_hz = rate_hz * (1 + faults.drift_ppm / 1e6)
        self._packet_samples = packet_samples
        self._start_s: float | None = None
        self._rng = np.random.default_rng(0)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="emulator", daemon=True)

    @abstractmethod
    def _connect(self) -> socket.socket:
        """One short attempt, which raises OSError if nobody is there."""

    @abstractmethod
    def _encode(self, signal_uv: NDArray[np.floating], times_s: NDArray[np.float64]) -> bytes: ...

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """Stops between packets, and raises whatever the signal raised."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join()
        if failure := self.failure:
            self.failure = None
            raise failure

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                link = self._connect()
            except OSError:
                self._stopping.wait(POLL_S)
                continue
            try:
                with link:
                    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    link.settimeout(POLL_S)
                    back_s = self._stream_to(link)
                self._stopping.wait(back_s - now_s())
            except ConnectionError:
                pass
            except Exception as error:
                self.failure = error
                return

    def _stream_to(self, link: socket.socket) -> float:
        """Sends until stopped or due to disconnect, and returns when to come back."""
        connected_s = now_s()
        start_s = self._start_s = self._start_s or connected_s
        index = math.ceil((connected_s - start_s) * self._true_rate_hz)
        ahead = [span for span in self.faults.disconnections if start_s + span[0] >= connected_s]
        leave_s, away_s = min(ahead, default=(math.inf, 0.0))
        while True:
            indices = self._surviving_indices(index)
            index = int(indices[-1]) + 1
            elapsed_s = indices / self._true_rate_hz
            due_s = min(self.faults.release_s(elapsed_s[-1]), max(leave_s, 0))
            if self._stopping.wait(start_s + due_s - now_s()):
                return 0.0
            if elapsed_s[-1] >= leave_s:
                return start_s + leave_s + away_s
            times_s = start_s + elapsed_s
            self._send(link, self._encode(self.signal(times_s), times_s))
            self.n_sent += len(indices)

    def _surviving_indices(self, first: int) -> NDArray[np.int64]:
        indices = np.arange(first, first + self._packet_samples)
        for start_s, duration_s in sorted(self.faults.drops):
            low, high = (round(t * self._true_rate_hz) for t in (start_s, start_s + duration_s))
            indices[indices >= low] += max(high - max(low, int(indices[0])), 0)
        return indices

    def _send(self, link: socket.socket, data: bytes) -> None:
        unsent = memoryview(data)
        most = self.faults.fragment_bytes
        while unsent:
            n_bytes = int(self._rng.integers(1, most + 1)) if most else len(unsent)
            try:
                unsent = unsent[link.send(unsent[:n_bytes]) :]
            except TimeoutError:
                if self._stopping.is_set():
                    raise ConnectionAbortedError from None
