"""A BioSemi ActiveTwo, through ActiView's TCP server."""

import socket
import time
from collections import deque
from contextlib import suppress

import numpy as np

from ..errors import HardwareError
from ..lsl import now_s
from ..status import BIOSEMI_STEADY_BITS
from ..stream import Block, StreamInfo
from .actiview_wire import (
    BYTES_PER_VALUE,
    MAX_VALUES,
    OPTIONS,
    Layout,
    count_channels,
    decode_counts,
    to_samples,
)
from .options import Address

DEFAULT_PORT = 778
GATHER_S = 0.009
"""Packets closer than this are joined, since the cost of a block hardly depends on its size."""
PROBE_S = 1.0
BACKLOG_BYTES = 1 << 15
MAX_BACKLOG_READS = 16
KEEP_ALIVE = {"TCP_KEEPIDLE": 2, "TCP_KEEPALIVE": 2, "TCP_KEEPINTVL": 1, "TCP_KEEPCNT": 20}
"""Seconds of silence before a probe (macOS has the second name), between probes, and how many."""


class ActiViewSource:
    def __init__(self, host: str, port: int, layout: Layout) -> None:
        self._endpoint = host, port
        self._label = f"biosemi://{host}:{port}"
        self._layout = layout
        self._n_values = layout.n_values
        self._n_probe_bytes = BYTES_PER_VALUE * self._n_values * (MAX_VALUES + 1)
        self._stream = layout.stream()
        self._link: socket.socket | None = None
        self._received = bytearray()
        self._arrival_s = 0.0
        self._probed: deque[tuple[bytes, float]] = deque()
        self._steady_bits: int | None = None

    def open(self, timeout_s: float) -> StreamInfo:
        if not self._link:
            self._connect(timeout_s)
        self._probe(timeout_s)
        counts = self._probed_counts()
        if len(counts) < self._n_values:
            raise HardwareError(
                f"ActiView at {self._label} accepted the connection but sent no samples within "
                f"{timeout_s:g} s. Switch the amplifier on and press Start in ActiView."
            )
        n_sent = count_channels(counts, self._n_values)
        if n_sent != self._n_values:
            self.close()
            raise HardwareError(self._describe_mismatch(n_sent))
        self._steady_bits = int(counts[self._n_values - 1]) & BIOSEMI_STEADY_BITS
        return self._stream

    def read(self, timeout_s: float) -> Block | None:
        data, arrival_s = self._probed.popleft() if self._probed else self._gather(timeout_s)
        self._received += data
        n_samples = len(self._received) // (BYTES_PER_VALUE * self._n_values)
        if not n_samples:
            return None
        counts = decode_counts(self._received, n_samples * self._n_values).reshape(n_samples, -1)
        del self._received[: counts.size * BYTES_PER_VALUE]
        out_of_step = np.flatnonzero(counts[:, -1] & BIOSEMI_STEADY_BITS != self._steady_bits)
        if out_of_step.size:
            # A new connection starts on a sample, and is checked afresh.
            self.close()
            counts = counts[: out_of_step[0]]
        return Block(to_samples(counts), arrival_s) if len(counts) else None

    def close(self) -> None:
        self._hang_up()
        self._probed.clear()
        self._received.clear()

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _connect(self, timeout_s: float) -> None:
        self.close()
        deadline_s = now_s() + timeout_s
        while not self._link:
            try:
                self._link = socket.create_connection(self._endpoint, timeout_s)
            except OSError as error:
                if now_s() >= deadline_s:
                    raise HardwareError(
                        f"ActiView does not answer at {self._label}: start it, and check the "
                        "host and the port in its TCP Server tab."
                    ) from error
                time.sleep(0.05)
        # We never write, so only probes can tell that ActiView's computer has restarted.
        self._link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in KEEP_ALIVE.items():
            with suppress(AttributeError, OSError):
                self._link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    def _probe(self, timeout_s: float) -> None:
        """Keeps enough samples for any wrong count of channels to drift across the status word."""
        deadline_s = now_s() + timeout_s
        n_missing = self._n_probe_bytes
        while n_missing > 0 and self._link and now_s() < deadline_s:
            data, arrival_s = self._gather(deadline_s - now_s())
            if data:
                self._probed.append((data, arrival_s))
                n_missing -= len(data)
                deadline_s = now_s() + PROBE_S

    def _probed_counts(self) -> np.ndarray:
        data = b"".join(data for data, _ in self._probed)[: self._n_probe_bytes]
        return decode_counts(data, len(data) // BYTES_PER_VALUE)

    def _gather(self, timeout_s: float) -> tuple[bytes, float]:
        """What has piled up, and then one more packet, whose arrival can be timed exactly."""
        if not self._link:
            raise ConnectionError("ActiView closed the connection, or its data fell out of step")
        time.sleep(max(self._arrival_s + GATHER_S - now_s(), 0))
        pieces = [self._receive(0)]
        # On a busy computer each wait is long, so a backlog must be drained without one.
        while len(pieces[-1]) >= BACKLOG_BYTES and len(pieces) < MAX_BACKLOG_READS:
            pieces.append(self._receive(0))
        data = b"".join(pieces)
        self._arrival_s = now_s()
        if latest := self._receive(GATHER_S if data else timeout_s):
            self._arrival_s = now_s()
        return data + latest, self._arrival_s

    def _receive(self, timeout_s: float) -> bytes:
        if not self._link:
            return b""
        try:
            self._link.settimeout(max(timeout_s, 0))
            data = self._link.recv(1 << 20)
        except OSError as error:
            # Our own timeout has no number; that of unanswered probes has one.
            if isinstance(error, BlockingIOError) or error.errno is None:
                return b""
            data = b""
        if not data:
            self._hang_up()
        return data

    def _describe_mismatch(self, n_sent: int | None) -> str:
        layout = self._layout
        sent = "no status channel where one is expected"
        if n_sent:
            sent = f"{n_sent} channels"
        return (
            f"ActiView at {self._label} sends {sent}, but the address says {layout.n_values} "
            f"channels (channels={layout.channels}, ex={layout.ex} and status). Make it agree "
            "with ActiView's TCP Server tab, and tick the Trigger/Status channel there."
        )


def from_address(address: Address) -> ActiViewSource:
    layout = Layout(**address.integers(address.options(OPTIONS), OPTIONS))
    return ActiViewSource(*address.endpoint(DEFAULT_PORT), layout)
