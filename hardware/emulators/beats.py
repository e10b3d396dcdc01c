"""The Raspberry Pi's side of the BEATS protocol."""

import json
import socket
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from ..sources.beats_wire import CHANNELS_PER_CHIP, DEFAULT_PORT, LENGTH, UV_PER_COUNT, beats_stream
from ..status import BEATS_GOOD_STATUS
from .base import LOOPBACK, Emulator, Signal, alpha_in_noise, to_counts
from .faults import Faults

CHANNEL_COUNTS = (8, 16, 24, 32)
PACKET_SAMPLES = 160
CAP = (
    *("Fp1", "Fp2", "Fz", "Cz", "Pz", "Oz", "TP9", "TP10"),
    *("F3", "F4", "C3", "C4", "P3", "P4", "CP1", "CP2"),
    *("F7", "F8", "T7", "T8", "P7", "P8", "O1", "O2"),
    *("FC1", "FC2", "FC5", "FC6", "CP5", "CP6", "CPz", "POz"),
)
"""The emulator's own electrodes, ordered so that any number of chips covers the head."""


def encode_packet(number: int, signal_uv: NDArray[np.floating]) -> bytes:
    n_samples, n_channels = signal_uv.shape
    volts = np.round(to_counts(signal_uv, UV_PER_COUNT) * (UV_PER_COUNT / 1e6), 9)
    fields = {
        "pkgnum": number,
        "dec_data": volts.tolist(),
        "time_stamp": [f"{datetime.now():%Y-%m-%d %H:%M:%S.%f}"],
        "status": [[BEATS_GOOD_STATUS] * (n_channels // CHANNELS_PER_CHIP)] * n_samples,
    }
    body = json.dumps(fields).encode()
    return LENGTH.pack(len(body)) + body


class BeatsEmulator(Emulator):
    """Unlike the real sender, it keeps trying until something listens."""

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = DEFAULT_PORT,
        rate_hz: int = 250,
        n_channels: int = 32,
        signal: Signal | None = None,
        faults: Faults | None = None,
        packet_samples: int = PACKET_SAMPLES,
    ) -> None:
        if n_channels not in CHANNEL_COUNTS:
            raise HardwareError(f"BEATS has 8, 16, 24 or 32 channels, not {n_channels}.")
        signal = signal or alpha_in_noise(n_channels)
        super().__init__(rate_hz, packet_samples, signal, faults or Faults())
        names = CAP[:n_channels]
        self.address = f"beats://{host}:{port}?rate={rate_hz:g}&names={','.join(names)}"
        self.stream = beats_stream(rate_hz, n_channels, n_channels // CHANNELS_PER_CHIP, names)
        self._endpoint = host, port
        self._n_packets = 0

    def _connect(self) -> socket.socket:
        self._n_packets = 0
        return socket.create_connection(self._endpoint, timeout=1.0)

    def _encode(self, signal_uv: NDArray[np.floating], times_s: NDArray[np.float64]) -> bytes:
        self._n_packets += 1
        return encode_packet(self._n_packets, signal_uv)
