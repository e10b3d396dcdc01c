"""The last half minute of signal, raw and through the display's filters."""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....analysis.online.filters import CausalFilter, Values, design_filter
from ....hardware.ring import Chunk, Cursor, RingBuffer
from ....hardware.stream import StreamInfo

MAX_SPAN_S = 30
AS_RECORDED, AVERAGE = -2, -1
"""The references that are not a channel's index."""

_MAX_ONSETS = 1000
_MAX_VALUES = 40_000_000


@dataclass(frozen=True)
class Onset:
    time_s: float
    text: str
    is_word: bool


class History:
    """What every view of the signal draws from."""

    def __init__(self, stream: StreamInfo) -> None:
        self.stream = stream
        n_wanted = round((MAX_SPAN_S + 1) * stream.rate_hz)
        self.raw = RingBuffer(min(n_wanted, _MAX_VALUES // len(stream.channels)))
        self.filtered = RingBuffer(self.raw.capacity)
        self.onsets: deque[Onset] = deque(maxlen=_MAX_ONSETS)
        self.gaps_s: deque[tuple[float, float]] = deque(maxlen=_MAX_ONSETS)
        self.newest_s: float | None = None
        self._filter = CausalFilter(design_filter(stream.rate_hz))
        self._offsets: Values = np.zeros(1)
        self._weights = np.zeros(len(stream.channels), np.float32)
        self._referenced = np.zeros(len(stream.channels), np.float32)

    def add(
        self, samples: Values, times_s: NDArray[np.float64], lost: bool, skipped: bool = False
    ) -> None:
        """Samples before these were `lost` for good, or recorded but `skipped` by this console."""
        if lost and self.newest_s is not None and not skipped:
            self.gaps_s.append((self.newest_s + 1 / self.stream.rate_hz, float(times_s[0])))
        self.raw.write(samples, times_s, lost or skipped)
        self._add_filtered(samples, times_s, lost or skipped)
        self.newest_s = float(times_s[-1])

    def set_filter(self, highpass_hz: float, lowpass_hz: float, notch_hz: float) -> None:
        """Applies to what is already on the screen too."""
        sections = design_filter(self.stream.rate_hz, highpass_hz, lowpass_hz, notch_hz)
        self._filter = CausalFilter(sections)
        self.filtered = RingBuffer(self.raw.capacity)
        for chunk in read_all(self.raw.cursor(from_oldest=True)):
            self._add_filtered(chunk.samples, chunk.times_s, chunk.after_gap)

    def set_reference(self, reference: int, faulty: Collection[str], dead: Collection[str]) -> None:
        """The average leaves out `faulty` channels, and `dead` ones are shown as recorded."""
        names = self.stream.names
        good = [pick for pick in self.stream.picks("eeg") if names[pick] not in faulty]
        picks = {AS_RECORDED: [], AVERAGE: good}.get(reference, [reference])
        self._weights[:] = self._referenced[:] = 0
        self._weights[picks] = 1 / max(len(picks), 1)
        self._referenced[[p for p in self.stream.picks("eeg", "eog") if names[p] not in dead]] = 1

    def referenced(self, samples: Values, picks: list[int]) -> Values:
        """The chosen channels of (n_samples, all channels), against the display's reference."""
        chosen = samples.take(picks, axis=1)
        if not self._weights.any():
            return chosen
        reference_uv = samples @ self._weights
        if not np.isfinite(reference_uv).all():
            reference_uv = np.nan_to_num(samples, posinf=0, neginf=0) @ self._weights
        return chosen - np.outer(reference_uv, self._referenced[picks])

    def latest(self, ring: RingBuffer, span_s: float) -> Cursor:
        """A cursor at about `span_s` before the newest sample."""
        return Cursor(ring, max(0, ring.n_written - round(span_s * self.stream.rate_hz)))

    def _add_filtered(self, samples: Values, times_s: NDArray[np.float64], after_gap: bool) -> None:
        if after_gap:
            self._filter.restart()
        # Without a high-pass, the offsets would put every trace far off the screen.
        if not self.filtered.n_written:
            first_second = samples[: max(1, round(self.stream.rate_hz))]
            self._offsets = np.nan_to_num(first_second.mean(axis=0), posinf=0, neginf=0)
        self.filtered.write(self._filter.apply(samples - self._offsets), times_s, after_gap)


def read_all(cursor: Cursor) -> Iterator[Chunk]:
    return iter(cursor.read, None)
