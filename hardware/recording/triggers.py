"""The pulses on a recording's trigger channel."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..status import TriggerFinder, trigger_channel, trigger_codes
from ..stream import StreamInfo

if TYPE_CHECKING:
    from .recording import Recording

_ALL_INPUTS, _UPPER_INPUTS = 0xFFFF, 0xFF00


def read_triggers(recording: "Recording", eight_bits: bool) -> tuple[NDArray, NDArray]:
    """Each pulse's first sample and its code. Wordlock's own codes use eight inputs at most."""
    stream, found = recording.stream, []
    pick = trigger_channel(stream)
    if pick is not None and recording.n_samples:
        mask = 0xFF if eight_bits else input_mask(recording)
        finder = TriggerFinder(replace(stream, device=""))
        for words in recording.chunks([pick]):
            found += finder.feed(trigger_lines(stream, words[:, 0], mask))
        found += finder.flush()
    # A pulse that is on when the samples come back began at some time in the gap.
    resumed = {gap.start + gap.n_samples for gap in recording.timeline.gaps}
    samples, codes = np.array([t for t in found if t.sample not in resumed], int).reshape(-1, 2).T
    return samples, codes


def input_mask(recording: "Recording") -> int:
    """The bits that carry codes. A BioSemi's inputs 9 to 16 read high when not plugged in."""
    pick = trigger_channel(recording.stream)
    if pick is None or not recording.stream.device.startswith("biosemi"):
        return -1
    first_second = recording.read(0, min(round(recording.stream.rate_hz), recording.n_samples))
    words = trigger_lines(recording.stream, first_second[:, pick], _UPPER_INPUTS)
    return _ALL_INPUTS & ~int(np.bitwise_and.reduce(words, initial=_UPPER_INPUTS))


def trigger_lines(stream: StreamInfo, words: NDArray, mask: int) -> NDArray[np.int64]:
    return trigger_codes(replace(stream, device=""), words.clip(-(2**31), 2**31)) & mask
