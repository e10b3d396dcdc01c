"""All that is worked out live, as a plain object with no thread and no clock."""

from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import StreamInfo
from ..quality.rules import NOISE_LIMIT_UV
from ..quality.summary import QualityTally
from ..quality.tracker import Quality, QualityTracker
from .averages import RunningAverage
from .blinks import BlinkCounter
from .chain import HISTORY_S, CausalChain, Epoch
from .events import Event, EventReader, TriggerMarkers
from .filters import Values
from .settings import OnlineSettings
from .store import EpochStore
from .updates import ALL_EPOCHS, MAX_PATTERNS, Averages, BlinkRate, Patterns

if TYPE_CHECKING:
    import pandas as pd

MAX_GROUPS = 6
_PATTERN_S = 0.05
_AVERAGES_EVERY_S = 1.0


class LiveResults:
    """Feed it samples and markers, and take the updates that they have brought about."""

    def __init__(
        self,
        stream: StreamInfo,
        settings: OnlineSettings,
        mains_hz: float,
        words: "pd.DataFrame | None",
    ) -> None:
        self.chain = CausalChain(stream, settings, mains_hz)
        self._words = words
        self._events = EventReader(words)
        self._triggers = TriggerMarkers(stream) if words is None else None
        self._tracker = QualityTracker(stream)
        self._tally = QualityTally()
        self._blinks = BlinkCounter(self.chain.channels, stream.rate_hz)
        self._store = EpochStore(self.chain, settings)
        self._marked_bad: set[str] = set()
        self._quality: Quality | None = None
        self._quality_is_new = False
        self._groups: dict[str, RunningAverage] = {}
        self._patterns: deque[tuple[int, NDArray[np.float16]]] = deque(maxlen=MAX_PATTERNS)
        self._n_new_patterns = 0
        self._bin_size = max(1, round(_PATTERN_S * self.chain.rate_hz))
        self._n_kept = self._n_rejected = self._n_published = 0
        self._newest_s = self._published_s = -np.inf
        self._n_samples = 0
        self._first_onset_s = np.inf
        self._untallied: deque[tuple[float, Quality]] = deque()

    def feed(self, samples: Values, times_s: NDArray[np.float64], after_gap: bool = False) -> None:
        """Take consecutive samples of all the stream's channels."""
        if not self.chain.picks:
            return
        self._newest_s = times_s[-1]
        for quality in self._tracker.feed(samples):
            self._quality, self._quality_is_new = quality, True
            self._blinks.set_bad(self._bad_now())
            self._untallied.append((times_s[quality.n_samples - self._n_samples - 1], quality))
        self._n_samples += len(samples)
        self._blinks.feed(self.chain.feed(samples, times_s, after_gap))
        for time_s, text in self._triggers.feed(samples, times_s) if self._triggers else ():
            self.chain.add_onset(time_s, Event(group=text))

    def add_marker(self, time_s: float, text: str) -> None:
        if event := self._events.read(text):
            # A program that sends both would otherwise have each event counted twice.
            self._triggers = None
            self._first_onset_s = min(self._first_onset_s, time_s)
            self.chain.add_onset(time_s, event)

    def set_bad(self, name: str, bad: bool) -> None:
        (self._marked_bad.add if bad else self._marked_bad.discard)(name)

    def take_updates(self, final: bool = False) -> list[object]:
        """What has changed since the last call. `final` says that no more samples will come."""
        self._tally_quality()
        for epoch in self.chain.take_epochs(final):
            self._add_epoch(epoch)
        updates: list[object] = []
        if self._quality_is_new:
            self._quality_is_new = False
            updates += [self._quality, BlinkRate(self._blinks.per_minute())]
        is_due = final or self._newest_s - self._published_s >= _AVERAGES_EVERY_S
        if is_due and self._n_kept + self._n_rejected > self._n_published:
            self._n_published, self._published_s = self._n_kept + self._n_rejected, self._newest_s
            updates += [self._averages(), *self._latest_patterns(self._n_new_patterns)]
            self._n_new_patterns = 0
        return updates

    def snapshot(self) -> list[object]:
        """The updates that bring a new console up to date."""
        quality = [self._quality, BlinkRate(self._blinks.per_minute())] if self._quality else []
        return [*quality, self._averages(), *self._latest_patterns(MAX_PATTERNS)]

    def save_epochs(self, path: Path) -> Path | None:
        """Write the words' epochs for MNE, and return the path, or None if there are none."""
        bad_channels = self._marked_bad | set(self._tally.summary().bad_channels())
        return self._store.save(path, self._words, bad_channels)

    def _tally_quality(self) -> None:
        """Faults that were put right before the first word are not held against a channel."""
        undecided_s = self._newest_s - HISTORY_S if np.isinf(self._first_onset_s) else np.inf
        while self._untallied and self._untallied[0][0] < undecided_s:
            time_s, quality = self._untallied.popleft()
            if time_s >= self._first_onset_s:
                self._tally.add(quality)

    def _bad_now(self) -> set[str]:
        if not (quality := self._quality):
            return self._marked_bad
        noise_uv = dict(zip(quality.names, quality.noise_uv, strict=True))
        # Hum alone is filtered out, and a bridged pair still shows the brain.
        return self._marked_bad | {
            fault.channel
            for fault in quality.faults
            if fault.kind not in ("hum", "bridged") or noise_uv[fault.channel] > NOISE_LIMIT_UV
        }

    def _add_epoch(self, epoch: Epoch) -> None:
        event = cast(Event, epoch.label)
        if epoch.data_uv is None:
            self._n_rejected += 1
            return
        if event.text_id:
            self._store.add(event, epoch.onset_s, epoch.data_uv)
        good = self.chain.good_mask(self._bad_now())
        data_uv = self.chain.rereference(epoch.data_uv, good)
        if self.chain.has_artifact(data_uv, good):
            self._n_rejected += 1
            return
        self._n_kept += 1
        for group in dict.fromkeys([ALL_EPOCHS, event.group]):
            if group not in self._groups and len(self._groups) <= MAX_GROUPS:
                self._groups[group] = RunningAverage(*data_uv.shape)
            if group in self._groups:
                self._groups[group].add(data_uv, good)
        if event.row is not None and not event.practice:
            pattern_uv = self._bin(np.where(good[:, None], data_uv, np.nan))
            pattern_uv = pattern_uv[self.chain.good_mask(())].T.astype(np.float16)
            self._patterns.append((event.row, pattern_uv))
            self._n_new_patterns += 1

    def _bin(self, values: Values) -> Values:
        n_bins = values.shape[-1] // self._bin_size
        whole = values[..., : n_bins * self._bin_size]
        return whole.reshape(*values.shape[:-1], n_bins, -1).mean(axis=-1)

    def _averages(self) -> Averages:
        groups = {name: self._groups[name].average() for name in sorted(self._groups)}
        return Averages(
            self.chain.names, self.chain.times_s, groups, self._n_kept, self._n_rejected
        )

    def _latest_patterns(self, count: int) -> list[Patterns]:
        latest = list(self._patterns)[-count:] if count else []
        if not latest:
            return []
        rows, patterns_uv = zip(*latest, strict=True)
        times_s = self._bin(self.chain.times_s).astype(np.float64)
        return [Patterns(list(rows), times_s, np.stack(patterns_uv))]
