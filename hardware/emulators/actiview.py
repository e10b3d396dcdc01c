"""ActiView's TCP server in front of an ActiveTwo Mk2 with an 8-bit trigger cable."""

import socket
import threading
from collections import deque

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from ..lsl import now_s
from ..sources.actiview_wire import BYTES_PER_VALUE, UV_PER_COUNT, Layout
from ..status import BIOSEMI_BATTERY_LOW_BIT, BIOSEMI_CMS_BIT, BIOSEMI_MK2_BIT
from .base import LOOPBACK, POLL_S, Emulator, Signal, alpha_in_noise, to_counts
from .faults import Faults

UNCONNECTED_INPUTS = 0xFF00
SPEED_MODES = {4096: 5, 8192: 6, 16384: 7}
PACKETS_PER_S = 128


def encode_counts(counts: NDArray[np.int32]) -> bytes:
    four_bytes = np.ascontiguousarray(counts, "<i4").view(np.uint8).reshape(-1, 4)
    return four_bytes[:, :BYTES_PER_VALUE].tobytes()


class ActiViewEmulator(Emulator):
    """Its signal has a column for each electrode and then each EX. Port 0 takes a free one."""

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = 0,
        rate_hz: int = 2048,
        n_channels: int = 128,
        n_ex: int = 8,
        signal: Signal | None = None,
        faults: Faults | None = None,
        packet_samples: int = 0,
    ) -> None:
        signal = signal or alpha_in_noise(n_channels + n_ex)
        packet_samples = packet_samples or max(rate_hz // PACKETS_PER_S, 1)
        super().__init__(rate_hz, packet_samples, signal, faults or Faults())
        self.stream = Layout(n_channels, n_ex, rate=rate_hz).stream()
        self.cms_in_range = True
        self.battery_low = False
        self._steady_bits = BIOSEMI_MK2_BIT | SPEED_MODES.get(rate_hz, 4) << 17
        self.inputs_lock = threading.RLock()
        """Held from reading the clock to changing the inputs, so no packet passes between."""
        self._code = 0
        self._code_changes: deque[tuple[float, int]] = deque()
        try:
            self._listener = socket.create_server((host, port))
        except OSError as error:
            raise HardwareError(
                f"The emulator cannot listen on {host}:{port}, which is taken or reserved. "
                "Choose another port, such as 8888."
            ) from error
        self._listener.settimeout(POLL_S)
        port = self._listener.getsockname()[1]
        self.address = f"biosemi://{host}:{port}?channels={n_channels}&ex={n_ex}&rate={rate_hz}"

    def set_trigger_inputs(self, code: int, time_s: float | None = None) -> None:
        """Holds inputs 1-8 at `code` from `time_s`, or from now. Call in order of time."""
        with self.inputs_lock:
            self._code_changes.append((now_s() if time_s is None else time_s, code))

    def pulse(self, code: int, time_s: float | None = None, width_s: float = 0.008) -> None:
        with self.inputs_lock:
            time_s = now_s() if time_s is None else time_s
            self._code_changes.extend([(time_s, code), (time_s + width_s, 0)])

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._listener.close()

    def _connect(self) -> socket.socket:
        return self._listener.accept()[0]

    def _encode(self, signal_uv: NDArray[np.floating], times_s: NDArray[np.float64]) -> bytes:
        status = np.full(len(times_s), self._code, np.int32)
        with self.inputs_lock:
            while self._code_changes and self._code_changes[0][0] <= times_s[-1]:
                time_s, self._code = self._code_changes.popleft()
                status[times_s >= time_s] = self._code
        status |= UNCONNECTED_INPUTS | self._steady_bits
        status |= BIOSEMI_CMS_BIT * self.cms_in_range | BIOSEMI_BATTERY_LOW_BIT * self.battery_low
        return encode_counts(np.column_stack([to_counts(signal_uv, UV_PER_COUNT), status]))
