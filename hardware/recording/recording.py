"""An open recording of any format: its samples on one padded axis, and its events on that axis."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..channels import Layout
from ..clock.timeline import Timeline
from ..stream import StreamInfo
from .events import Event, place_events
from .index import Damage
from .log import LogEntry, session_of

CHUNK_BYTES = 4 * 2**20
GAP = "BAD_gap"


class Samples(Protocol):
    """The samples as stored, with no padding."""

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray: ...


@dataclass(frozen=True)
class Converted:
    """Another program's samples, in Wordlock's order and units."""

    declared: Samples
    layout: Layout
    dtype: str

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray:
        layout = self.layout if picks is None else self.layout.select(picks)
        with np.errstate(all="ignore"):  # The audit reports an absurd scale.
            return layout.scale(self.declared.read(start, stop, layout.columns), self.dtype)


@dataclass(frozen=True)
class Gaze:
    stream: StreamInfo
    samples: NDArray[np.float64]
    """(n_samples, n_channels), as the tracker sent them."""
    times_s: NDArray[np.float64]
    """On the recording's clock; `timeline.sample_at` turns them into EEG samples."""


@dataclass(eq=False)
class Recording:
    """It holds no open file and no samples, so it is cheap to keep and to send to a process."""

    path: Path
    stream: StreamInfo
    samples: Samples
    timeline: Timeline
    markers: list[tuple[float, str]] = field(default_factory=list)
    """(time_s, text) as stamped, before any correction."""
    annotations: list[Event] = field(default_factory=list)
    """What the file itself has already placed among its samples."""
    log: list[LogEntry] = field(default_factory=list)
    damage: Damage = field(default_factory=Damage)
    started: datetime | None = None
    photodiode: str = ""
    latency_s: float = 0.0
    breaks: list[int] = field(default_factory=list)
    """Samples before which the recording program paused for an unknown time."""
    load_gaze: Callable[[], Gaze] | None = None
    spoiled: set[tuple[int, int]] = field(default_factory=set)
    """Stored samples that turned out, once read, to be overwritten on the disk."""

    @property
    def n_samples(self) -> int:
        return self.timeline.n_samples

    @property
    def session(self) -> dict[str, Any]:
        return session_of(self.log)

    @cached_property
    def gaze(self) -> Gaze | None:
        return self.load_gaze() if self.load_gaze else None

    @cached_property
    def events(self) -> list[Event]:
        """Markers, corrected by the triggers and the photodiode, with annotations and triggers."""
        return place_events(self)

    @property
    def bad_spans(self) -> list[tuple[int, int, str]]:
        """(start, stop, description) of the samples that no epoch may touch."""
        spans = [
            (gap.start, gap.start + max(gap.n_samples + gap.n_doubtful, 1), GAP)
            for gap in self.timeline.gaps
        ]
        spans += [(sample, sample + 1, "BAD_pause") for sample in self.breaks]
        for event in self.annotations:
            if event.is_bad_span:
                start, length = round(event.sample), round(event.duration_s * self.stream.rate_hz)
                spans.append((start, start + max(length, 1), event.text))
        for start, stop in self.spoiled:
            first, last = self.timeline.padded([start, stop - 1]).tolist()
            spans.append((first, last + 1, "BAD_damage"))
        return sorted((a, min(b, self.n_samples), text) for a, b, text in spans)

    def read(self, start: int, stop: int, picks: Sequence[int] | None = None) -> NDArray:
        """(n_samples, n_channels). A gap is a straight line, so that filters do not ring at it."""
        if not 0 <= start <= stop <= self.n_samples:
            raise IndexError(f"Samples {start} to {stop} are not among the {self.n_samples}.")
        spans, parts = self.timeline.spans, []
        index = bisect_right(spans, start, key=lambda span: span[0]) - 1
        while start < stop:
            first, first_stored, length = spans[index]
            if start < first + length:
                end, shift = min(stop, first + length), first_stored - first
                parts.append(self.samples.read(start + shift, end + shift, picks))
                start = end
            index += 1
            if start < stop and start < spans[index][0]:
                end = min(stop, spans[index][0])
                parts.append(self._padding(index, start, end, picks))
                start = end
        if not parts:
            return np.empty((0, len(self._picked(picks))), self.stream.dtype)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def chunks(self, picks: Sequence[int] | None = None, padded: bool = True) -> Iterator[NDArray]:
        """The whole recording, a few megabytes at a time."""
        row_bytes = len(self.stream.channels) * np.dtype(self.stream.dtype).itemsize
        step = max(CHUNK_BYTES // row_bytes, 1)
        read = self.read if padded else self.samples.read
        n_samples = self.n_samples if padded else self.timeline.n_stored
        for start in range(0, n_samples, step):
            yield read(start, min(start + step, n_samples), picks)

    def _picked(self, picks: Sequence[int] | None) -> Sequence[int]:
        return range(len(self.stream.channels)) if picks is None else picks

    def _padding(self, index: int, start: int, stop: int, picks: Sequence[int] | None) -> NDArray:
        """Part of the gap before span `index`. Status words keep their last value."""
        previous, _, length = self.timeline.spans[index - 1]
        following, stored, _ = self.timeline.spans[index]
        before, after = self.samples.read(stored - 1, stored + 1, picks)
        is_signal = [self.stream.channels[pick].kind != "stim" for pick in self._picked(picks)]
        last = previous + length - 1
        shares = (np.arange(start, stop) - last) / (following - last)
        with np.errstate(all="ignore"):
            rises = np.where(is_signal, after - before, 0)
            return (before + shares[:, None] * rises).astype(self.stream.dtype)
