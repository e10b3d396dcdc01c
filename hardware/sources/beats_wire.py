"""The bytes of BEATS: a frame is a little-endian 32-bit length and that many bytes of JSON."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from ..stream import Channel, StreamInfo
from .naming import with_positions

DEFAULT_PORT = 8080
RATES_HZ = (250, 500, 1000, 2000, 4000)
CHANNELS_PER_CHIP = 8
MAX_CHANNELS = 256
UV_PER_COUNT = 4.5e6 / (2**23 - 1) / 24
FULL_SCALE_UV = 187_500.0
LENGTH = struct.Struct("<i")
MAX_FRAME_BYTES = 4_000_000
"""A frame of 32 channels has 76 kB, or 380 kB from the sender with the longest packets."""


class FrameError(ValueError):
    """The bytes are not what a BEATS sends."""


@dataclass(frozen=True)
class Packet:
    number: int
    n_electrodes: int
    samples: NDArray[np.float64]
    """The electrodes in microvolts, then each chip's status word."""

    @property
    def n_chips(self) -> int:
        return self.samples.shape[1] - self.n_electrodes


def take_frame(received: bytearray) -> bytes | None:
    """Removes the first frame and returns its body, or None if it is not all there yet."""
    if len(received) < LENGTH.size:
        return None
    (length,) = LENGTH.unpack_from(received)
    if not 0 < length <= MAX_FRAME_BYTES:
        raise FrameError(f"a frame length of {length:,} bytes (the limit is {MAX_FRAME_BYTES:,})")
    end = LENGTH.size + length
    if len(received) < end:
        return None
    body = bytes(received[LENGTH.size : end])
    del received[:end]
    return body


def _table(rows: list[list[float]]) -> NDArray[np.float64]:
    (width,) = set(map(list.__len__, rows))  # Raises unless they are lists of one length.
    return np.fromiter(chain.from_iterable(rows), float, len(rows) * width).reshape(-1, width)


def decode_packet(body: bytes) -> Packet:
    """The Pi's time stamp is left out: it is late under backlog and follows clock steps."""
    try:
        fields = from_json(body, allow_inf_nan=False)
        number, volts, status = fields["pkgnum"], fields["dec_data"], fields["status"]
        if type(number) is not int or not 0 <= number < 2**40:
            raise ValueError
        volts, status = _table(volts), _table(status)
        if not (np.abs(volts).max() < 1e6 and status.min() >= 0 and status.max() < 2**24):
            raise ValueError
        samples = np.hstack([volts * 1e6, status])
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise FrameError("a frame that is not a BEATS packet") from error
    if max(volts.shape[1], status.shape[1]) > MAX_CHANNELS:
        raise FrameError(f"more than {MAX_CHANNELS} channels")
    return Packet(number, volts.shape[1], samples)


def beats_stream(
    rate_hz: float, n_electrodes: int, n_chips: int, names: Sequence[str] = ()
) -> StreamInfo:
    """Nothing on the wire names the electrodes, so those beyond `names` are numbered."""
    numbered = [f"Ch{number}" for number in range(len(names) + 1, n_electrodes + 1)]
    channels = [Channel(name) for name in [*names[:n_electrodes], *numbered]]
    channels += [Channel(f"Status{chip + 1}", "stim", "") for chip in range(n_chips)]
    stream = StreamInfo("BEATS", rate_hz, tuple(channels), "beats", FULL_SCALE_UV, "float64")
    return with_positions(stream)
