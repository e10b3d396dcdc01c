"""What an amplifier's status word says: trigger codes, and the state of the device."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .stream import StreamInfo

BIOSEMI_CMS_BIT = 1 << 20
BIOSEMI_BATTERY_LOW_BIT = 1 << 22
BIOSEMI_MK2_BIT = 1 << 23
BIOSEMI_STEADY_BITS = 0b1110 << 16 | 1 << 21 | BIOSEMI_MK2_BIT
"""The speed mode and the model, which cannot change during a run."""
BEATS_GOOD_STATUS = 0xC00000
SETTLING_S = 0.0005

FAULT_ADVICE = {
    "cms": "CMS is out of range. Check the CMS and DRL electrodes and their gel.",
    "battery": "The amplifier's battery is low. Change it at the next break.",
    "converter": "BEATS is misreading its converter. Reseat the board and restart its programs.",
}


def trigger_channel(stream: StreamInfo) -> int | None:
    """The channel on which triggers arrive. BEATS has status words but no trigger input."""
    picks = stream.picks("stim")
    return picks[0] if picks and stream.device != "beats" else None


def trigger_codes(stream: StreamInfo, words: ArrayLike) -> NDArray[np.int64]:
    """The code on the trigger inputs at each sample."""
    codes = np.rint(np.nan_to_num(np.asarray(words), posinf=0, neginf=0)).astype(np.int64)
    # Inputs 9-16 idle high on an 8-bit cable, and ActiView puts its function keys on them.
    return codes & 0xFF if stream.device.startswith("biosemi") else codes


def status_faults(stream: StreamInfo, samples: NDArray[np.floating]) -> dict[str, int]:
    """How many of the (n_samples, n_channels) `samples` show each fault of FAULT_ADVICE."""
    return StatusReader(stream).count_faults([samples])


class StatusReader:
    """`status_faults` for many blocks of one stream."""

    def __init__(self, stream: StreamInfo) -> None:
        self._device = stream.device
        self._picks = np.array(stream.picks("stim"), int)

    def count_faults(self, blocks: list[NDArray[np.floating]]) -> dict[str, int]:
        if not (self._picks.size and blocks):
            return {}
        counts = {}
        if self._device == "beats":
            words = np.concatenate([samples[:, self._picks] for samples in blocks]).astype(np.int64)
            misread = (words >> 20 != BEATS_GOOD_STATUS >> 20).any(axis=1)
            counts["converter"] = np.count_nonzero(misread)
        elif self._device.startswith("biosemi"):
            pick = int(self._picks[0])
            words = np.concatenate([samples[:, pick] for samples in blocks]).astype(np.int64)
            n_set = np.count_nonzero(words & BIOSEMI_CMS_BIT)
            # The USB driver's word, which BioSemi's LSL app forwards, has this bit inverted.
            counts["cms"] = n_set if self._device == "biosemi-usb" else len(words) - n_set
            counts["battery"] = np.count_nonzero(words & BIOSEMI_BATTERY_LOW_BIT)
        return {fault: int(count) for fault, count in counts.items() if count}


class Trigger(NamedTuple):
    sample: int
    """The onset, counted from the first sample that the finder was given."""
    code: int


class TriggerFinder:
    """Finds trigger onsets in status words, wherever the blocks are split.

    A cable's lines do not all switch in the same sample. A value too brief to have settled
    counts as the start of the code that follows it, or as the tail of the one before. A code that
    is already on at the first sample is not an onset.
    """

    def __init__(self, stream: StreamInfo) -> None:
        self._stream = stream
        self._n_settling = max(2, round(SETTLING_S * stream.rate_hz))
        self._n_seen = 0
        self._value = 0
        self._value_since = 0
        self._settled = 0
        self._onset: int | None = None

    def feed(self, words: ArrayLike) -> list[Trigger]:
        """The triggers that have settled by the end of these words."""
        codes = trigger_codes(self._stream, words)
        if not len(codes):
            return []
        if not self._n_seen:
            self._value = self._settled = int(codes[0])
        found: list[Trigger] = []
        for index in np.flatnonzero(np.diff(codes, prepend=self._value)).tolist():
            sample, code = self._n_seen + index, int(codes[index])
            found += self._judge(sample, pulse_is_over=code == 0)
            self._value, self._value_since = code, sample
            if code == 0:
                self._settled, self._onset = 0, None
            elif self._onset is None:
                self._onset = sample
        self._n_seen += len(codes)
        return found + self._judge(self._n_seen, pulse_is_over=False)

    def flush(self) -> list[Trigger]:
        """The trigger, if any, that was still settling when the data ended."""
        return self._judge(self._n_seen, pulse_is_over=True)

    def _judge(self, sample: int, pulse_is_over: bool) -> list[Trigger]:
        lasted = sample - self._value_since >= self._n_settling
        is_brief_pulse = pulse_is_over and self._value & ~self._settled != 0
        if self._onset is None or not (lasted or is_brief_pulse):
            return []
        found = [Trigger(self._onset, self._value)] if self._value != self._settled else []
        self._settled, self._onset = self._value, None
        return found
