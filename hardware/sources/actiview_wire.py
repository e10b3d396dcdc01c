"""ActiView's TCP bytes: 24-bit little-endian values, sample after sample, with no framing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..montages import biosemi_labels
from ..status import BIOSEMI_MK2_BIT, BIOSEMI_STEADY_BITS
from ..stream import Channel, StreamInfo
from .naming import with_positions

BYTES_PER_VALUE = 3
UV_PER_COUNT = 1 / 32
FULL_SCALE_UV = 262_144.0
RATES_HZ = (128, 256, 512, 1024, 2048, 4096, 8192, 16384)
MAX_VALUES = 256 + 8 + 7 + 9 + 32 + 1
SENSOR_NAMES = ("GSR1", "GSR2", "Erg1", "Erg2", "Resp", "Plet", "Temp")
OPTIONS = {
    "channels": range(257),
    "ex": range(9),
    "sensors": (0, 7),
    "jazz": (0, 9),
    "aib": (0, 32),
    "rate": RATES_HZ,
}


@dataclass(frozen=True)
class Layout:
    """What is ticked in ActiView's TCP Server tab. The status channel comes last."""

    channels: int = 128
    ex: int = 8
    sensors: int = 0
    jazz: int = 0
    aib: int = 0
    rate: int = 2048

    @property
    def n_values(self) -> int:
        return self.channels + self.ex + self.sensors + self.jazz + self.aib + 1

    def stream(self) -> StreamInfo:
        channels = [Channel(name) for name in biosemi_labels(self.channels)]
        # An EX electrode may be anywhere on the body, or not plugged in at all.
        channels += [Channel(f"EX{i + 1}", "misc") for i in range(self.ex)]
        others = [*SENSOR_NAMES[: self.sensors], *(f"Jazz{i + 1}" for i in range(self.jazz))]
        others += [f"AIB{i + 1}" for i in range(self.aib)]
        channels += [Channel(name, "misc", "") for name in others]
        channels.append(Channel("Status", "stim", ""))
        stream = StreamInfo("BioSemi", self.rate, tuple(channels), "biosemi", FULL_SCALE_UV)
        return with_positions(stream)


def decode_counts(data: bytes | bytearray, n_values: int) -> NDArray[np.int32]:
    """The first `n_values` signed values."""
    # Each is read as 32 bits with the byte before it, which the shift drops as it extends the sign.
    return np.ndarray(n_values, "<i4", b"\0" + data, strides=BYTES_PER_VALUE) >> 8


def to_samples(counts: NDArray[np.int32]) -> NDArray[np.float32]:
    """(n_samples, n_values) counts as microvolts and an unsigned status word."""
    samples = counts.astype(np.float32)
    samples *= UV_PER_COUNT
    samples[:, -1] = counts[:, -1] & 0xFFFFFF
    return samples


def _holds_steady(words: NDArray[np.int32]) -> bool:
    speed_mode = words[0] >> 17 & 0b111 | words[0] >> 18 & 0b1000
    return bool(speed_mode <= 9 and not ((words ^ words[0]) & BIOSEMI_STEADY_BITS).any())


def _mostly_repeats(words: NDArray[np.int32]) -> bool:
    return bool(2 * np.count_nonzero(words[1:] == words[:-1]) >= len(words) - 1)


def _is_unmistakably_status(words: NDArray[np.int32]) -> bool:
    """An electrode's top bits hold steady too, but it seldom repeats a value unless it is dead."""
    if len(words) < 3 or not (_holds_steady(words) and _mostly_repeats(words)):
        return False
    return bool(np.isin(words & 0xFFFFFF, (0, BIOSEMI_MK2_BIT)).mean() < 0.5)


def count_channels(counts: NDArray[np.int32], expected: int) -> int | None:
    """How many values a sample has, judged by where the status word recurs; None if nowhere."""
    words = counts[expected - 1 :: expected]
    could_be = len(words) and _holds_steady(words)
    could_be = could_be and (words[0] & BIOSEMI_MK2_BIT or _mostly_repeats(words))
    for n_values in range(1, MAX_VALUES + 1):
        if _is_unmistakably_status(counts[n_values - 1 :: n_values]):
            # Triggers that change at every sample repeat only at a multiple of the true count.
            return expected if could_be and n_values % expected == 0 else n_values
    return expected if could_be else None
