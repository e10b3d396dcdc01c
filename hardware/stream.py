"""What every source offers: a description of its channels, then blocks of samples."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

ChannelKind = Literal["eeg", "eog", "ecg", "emg", "misc", "stim"]


@dataclass(frozen=True)
class Channel:
    name: str
    kind: ChannelKind = "eeg"
    unit: str = "microvolts"
    position_m: tuple[float, float, float] | None = None
    """In MNE's head frame."""


@dataclass(frozen=True)
class StreamInfo:
    name: str
    rate_hz: float
    """The nominal rate; the clock model finds the true one."""
    channels: tuple[Channel, ...]
    """Electrodes first. A `stim` channel holds the device's whole status word, unsigned."""
    device: str = ""
    """The driver's name, such as `beats` or `biosemi`, which says how to read a status word."""
    full_scale_uv: float | None = None
    """Where the converter saturates."""
    dtype: Literal["float32", "float64"] = "float32"
    """The narrowest type that holds every value of this device exactly."""

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    def picks(self, *kinds: ChannelKind) -> list[int]:
        return [index for index, channel in enumerate(self.channels) if channel.kind in kinds]


@dataclass(frozen=True)
class Block:
    """Consecutive samples that arrived together."""

    samples: NDArray[np.floating]
    """(n_samples, n_channels), each channel in its own unit."""
    arrival_s: float
    """When the last of them arrived, on this computer's LSL clock."""
    times_s: NDArray[np.float64] | None = None
    """Each sample's time on this computer's LSL clock, if the device gives a usable one."""
    n_lost_before: int = 0
    """Samples that the device's counter shows to be missing just before this block."""
    new_segment: bool = False
    """True after a reconnection or a clock reset: the count of samples starts afresh."""
    markers: tuple[tuple[float, str], ...] = ()
    """(LSL time, text) of markers that the source itself carries, as a replayed file does."""


class Source(Protocol):
    """An amplifier, a stream or a replayed file."""

    def open(self, timeout_s: float) -> StreamInfo:
        """Connect and describe the channels, or raise a HardwareError that names the source."""
        ...

    def read(self, timeout_s: float) -> Block | None:
        """The next samples, or None if none came in time.

        Raises ConnectionError when the link is lost, and EOFError when a file has ended.
        """
        ...

    def close(self) -> None: ...
