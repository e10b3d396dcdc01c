"""The causal chain: filter, cut an epoch at each onset, and re-reference it."""

from collections import deque
from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import StreamInfo
from ..electrodes import find_channels
from .filters import CausalFilter, Values, design_filter
from .settings import OnlineSettings

HISTORY_S = 10.0
"""How late a marker may arrive and still get its epoch."""

_SAMPLES_PER_CYCLE = 4
_MAX_WAITING = 10_000
_MIN_FOR_AVERAGE = 3


@dataclass(frozen=True)
class Epoch:
    label: Hashable
    """Whatever came with the onset."""
    onset_s: float
    data_uv: NDArray[np.float32] | None
    """(n_channels, n_times), baseline removed but not re-referenced; None over a gap."""


@dataclass(frozen=True)
class _Piece:
    segment: int
    samples: NDArray[np.float32]
    times_s: NDArray[np.float64]


class CausalChain:
    """Its epochs depend on the samples and onsets alone, never on how they were cut into blocks."""

    def __init__(self, stream: StreamInfo, settings: OnlineSettings, mains_hz: float) -> None:
        references = find_channels(settings.reference, stream.names, "[online] reference")
        self.picks = sorted({*stream.picks("eeg", "eog"), *references})
        self.channels = [stream.channels[pick] for pick in self.picks]
        self.names = [channel.name for channel in self.channels]
        self._references = np.isin(self.picks, references)
        self._settings = settings
        self._filter = CausalFilter(
            design_filter(stream.rate_hz, settings.highpass_hz, settings.lowpass_hz, mains_hz)
        )
        # Epochs keep every few samples from their own onset, which costs no timing precision.
        step = max(1, int(stream.rate_hz / (_SAMPLES_PER_CYCLE * settings.lowpass_hz)))
        self.rate_hz = stream.rate_hz / step
        first = min(-1, round(settings.epoch_start_ms / 1000 * self.rate_hz))
        last = round(settings.epoch_end_ms / 1000 * self.rate_hz)
        self._offsets = np.arange(first, last + 1) * step
        self.times_s = self._offsets / stream.rate_hz
        # The margin covers an amplifier whose true rate is not its nominal one.
        self._margin_s = 0.05 * np.ptp(self.times_s) + 2 / stream.rate_hz
        self._segment = 0
        self._history: deque[_Piece] = deque()
        self._waiting: deque[tuple[float, Hashable]] = deque(maxlen=_MAX_WAITING)

    def feed(
        self, samples: Values, times_s: NDArray[np.float64], after_gap: bool = False
    ) -> NDArray[np.float32]:
        """Take all the stream's channels; return the filtered (n_samples, len(picks)) signal."""
        if after_gap:
            self._filter.restart()
            self._segment += 1
        filtered = self._filter.apply(samples.take(self.picks, axis=1))
        self._history.append(_Piece(self._segment, filtered, times_s))
        return filtered

    def add_onset(self, time_s: float, label: Hashable) -> None:
        self._waiting.append((time_s, label))

    def take_epochs(self, final: bool = False) -> list[Epoch]:
        """The epochs whose last sample has now come, or all of them if no more will."""
        if not self._history:
            return []
        newest_s = self._history[-1].times_s[-1]
        reach_s = self.times_s[-1] + self._margin_s
        due = [onset for onset in self._waiting if final or onset[0] + reach_s <= newest_s]
        for onset in due:
            self._waiting.remove(onset)
        epochs = [Epoch(label, onset_s, self._cut(onset_s)) for onset_s, label in due]
        while self._history[0].times_s[-1] < newest_s - HISTORY_S + self.times_s[0] - reach_s:
            self._history.popleft()
        return epochs

    def good_mask(self, bad_channels: Collection[str]) -> NDArray[np.bool_]:
        """Which of an epoch's rows are scalp channels in working order."""
        return np.array([c.kind == "eeg" and c.name not in bad_channels for c in self.channels])

    def rereference(self, data_uv: Values, good: NDArray[np.bool_]) -> Values:
        """Subtract the chosen reference, or the good channels' average, from (channels, times)."""
        if self._references.any():
            rows = self._references
        elif good.sum() >= _MIN_FOR_AVERAGE:
            rows = good
        else:
            return data_uv
        return data_uv - data_uv[rows].mean(axis=0)

    def has_artifact(self, referenced_uv: Values, good: NDArray[np.bool_]) -> bool:
        swings_uv = np.ptp(referenced_uv[good], axis=-1)
        return not len(swings_uv) or bool(swings_uv.max() > self._settings.reject_uv)

    def _cut(self, onset_s: float) -> NDArray[np.float32] | None:
        from_s = onset_s + self.times_s[0] - self._margin_s
        to_s = onset_s + self.times_s[-1] + self._margin_s
        near = [p for p in self._history if p.times_s[-1] >= from_s and p.times_s[0] <= to_s]
        if not near:
            return None
        times_s = np.concatenate([piece.times_s for piece in near])
        onset = int(np.abs(times_s - onset_s).argmin())
        rows = onset + self._offsets
        if rows[0] < 0 or rows[-1] >= len(times_s):
            return None
        starts = np.cumsum([0] + [len(piece.times_s) for piece in near])
        owners = np.searchsorted(starts, rows, side="right") - 1
        if near[owners[0]].segment != near[owners[-1]].segment:
            return None
        data_uv = np.vstack(
            [near[i].samples[rows[owners == i] - starts[i]] for i in np.unique(owners)]
        )
        return (data_uv - data_uv[self._offsets < 0].mean(axis=0)).T
