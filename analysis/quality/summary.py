"""The quality of each electrode over a whole recording, by the live console's own rules."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...hardware.stream import StreamInfo
from .faults import CapFault, Fault, FaultKind
from .measures import Values
from .tracker import Quality, QualityTracker

BAD_SHARE = 0.3
"""A channel that is at fault for this share of a recording is not worth keeping."""


@dataclass(frozen=True)
class ChannelSummary:
    name: str
    fault: Fault | None
    """Its most frequent fault; `str(fault)` names it with advice."""
    faulty_share: float
    """The share of the time with any fault."""
    shares: dict[FaultKind, float]
    offset_uv: float
    hum_uv: float
    noise_uv: float
    """RMS above 30 Hz. This and the two before are means over time."""


@dataclass(frozen=True)
class QualitySummary:
    channels: list[ChannelSummary]
    """The EEG and EOG channels in the stream's order; none for less than two seconds of data."""
    cap_shares: dict[CapFault, float]

    def bad_channels(self, min_share: float = BAD_SHARE) -> dict[str, Fault]:
        """The channels that were at fault for at least this share of the time, worst first."""
        ranked = sorted(self.channels, key=lambda channel: -channel.faulty_share)
        return {c.name: c.fault for c in ranked if c.fault and c.faulty_share >= min_share}


class QualityTally:
    """Adds up verdicts in constant memory."""

    def __init__(self) -> None:
        self._n_verdicts = 0
        self._counts: dict[str, Counter[FaultKind]] = {}
        self._examples: dict[tuple[str, FaultKind], Fault] = {}
        self._cap_counts: Counter[CapFault] = Counter()
        self._sums_uv = np.zeros((3, 1))

    def add(self, quality: Quality) -> None:
        self._counts = self._counts or {name: Counter() for name in quality.names}
        self._n_verdicts += 1
        self._cap_counts.update(quality.cap_faults)
        figures_uv = np.array([quality.offset_uv, quality.hum_uv, quality.noise_uv])
        self._sums_uv = self._sums_uv + figures_uv
        for fault in quality.faults:
            self._counts[fault.channel][fault.kind] += 1
            self._examples[fault.channel, fault.kind] = fault

    def summary(self) -> QualitySummary:
        n = self._n_verdicts
        channels = [
            ChannelSummary(
                name,
                self._examples[name, counts.most_common(1)[0][0]] if counts else None,
                counts.total() / n,
                {kind: count / n for kind, count in counts.most_common()},
                *(self._sums_uv[:, index] / n).tolist(),
            )
            for index, (name, counts) in enumerate(self._counts.items())
        ]
        return QualitySummary(channels, {kind: k / n for kind, k in self._cap_counts.items()})


def summarize_quality(stream: StreamInfo, chunks: Iterable[Values]) -> QualitySummary:
    """Judge unfiltered (n_samples, all the stream's channels) chunks in microvolts, of any size."""
    tracker, tally = QualityTracker(stream), QualityTally()
    for chunk in chunks:
        for quality in tracker.feed(chunk):
            tally.add(quality)
    return tally.summary()
