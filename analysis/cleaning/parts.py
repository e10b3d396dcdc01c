"""What cleaning starts from, and the one pass that filters it and judges its electrodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...hardware.recording.recording import Recording
from ...hardware.stream import StreamInfo
from ..errors import AnalysisError
from ..quality.summary import QualitySummary, QualityTally
from ..quality.tracker import QualityTracker
from ..settings import CleaningSettings
from .filters import Resampler, band_pass

JUDGED_S = 120
"""Electrodes are judged on this much of a longer recording, in evenly spread stretches."""
STRETCH_S = 6

Span = tuple[float, float]
"""An onset and a duration in seconds."""


@dataclass(frozen=True)
class Part:
    """One file of a visit."""

    stream: StreamInfo
    n_samples: int
    chunks: Callable[[], Iterable[NDArray]]
    """Gives consecutive (n, n_channels) microvolts, with anything at all in the gaps."""
    events: pd.DataFrame
    """`onset_s` from the first sample, and any columns that should travel with the epochs."""
    gaps_s: Callable[[], Sequence[Span]] = tuple
    """Gives what was not recorded. Damage on the disk is known only once it has been read."""

    @classmethod
    def of(cls, recording: Recording, events: pd.DataFrame, bad_s: Sequence[Span] = ()) -> "Part":
        def gaps_s() -> list[Span]:
            rate_hz = recording.stream.rate_hz
            own = [(a / rate_hz, (b - a) / rate_hz) for a, b, _ in recording.bad_spans]
            return [*own, *bad_s]

        return cls(recording.stream, recording.n_samples, recording.chunks, events, gaps_s)


@dataclass(frozen=True)
class Filtered:
    """A visit's parts end to end."""

    data_uv: NDArray[np.float32]
    rate_hz: float
    low_pass_hz: float
    recorded: NDArray[np.bool_]
    events: pd.DataFrame
    """With `sample`, which is negative for an event outside its part."""
    quality: QualitySummary


def filter_parts(parts: Sequence[Part], picks: list[int], settings: CleaningSettings) -> Filtered:
    stream = parts[0].stream
    if any(
        (part.stream.names, part.stream.rate_hz) != (stream.names, stream.rate_hz) for part in parts
    ):
        raise AnalysisError("The channels or the sampling rate changed between this visit's files.")
    resampler = Resampler(stream.rate_hz, settings.low_pass_hz, settings.rate_hz)
    period_s = STRETCH_S * max(sum(part.n_samples for part in parts) / stream.rate_hz / JUDGED_S, 1)
    tally, signals, masks, events = QualityTally(), [], [], []
    for part in parts:
        chunks = (chunk.take(picks, axis=1) for chunk in _judged(part, tally, period_s))
        data_uv = resampler(chunks, part.n_samples)
        recorded = _bridge_gaps(data_uv, part.gaps_s(), resampler)
        if settings.high_pass_hz:
            band_pass(data_uv, resampler.rate_hz, settings.high_pass_hz, out=data_uv)
        data_uv -= data_uv.mean(axis=1, keepdims=True, dtype=np.float64).astype(np.float32)
        samples = np.rint(part.events["onset_s"].to_numpy(float) * resampler.rate_hz)
        inside = (samples >= 0) & (samples < len(recorded))
        samples = np.where(inside, samples + sum(map(len, masks)), -(2**30)).astype(int)
        events.append(part.events.assign(sample=samples))
        signals.append(data_uv)
        masks.append(recorded)
    return Filtered(
        signals[0] if len(parts) == 1 else np.hstack(signals),
        resampler.rate_hz,
        resampler.low_pass_hz,
        np.concatenate(masks),
        pd.concat(events, ignore_index=True),
        tally.summary(),
    )


def _judged(part: Part, tally: QualityTally, period_s: float) -> Iterator[NDArray]:
    """The part's chunks, of which a stretch in each period goes through the console's rules."""
    rate_hz, gaps_s = part.stream.rate_hz, part.gaps_s()
    length = round(STRETCH_S * rate_hz)
    starts = [
        round(start_s * rate_hz)
        for start_s in np.arange(0, part.n_samples / rate_hz, period_s)
        if not any(at_s - STRETCH_S < start_s < at_s + for_s for at_s, for_s in gaps_s)
    ]
    tracker, done = QualityTracker(part.stream), 0
    for chunk in part.chunks():
        while starts and starts[0] < done + len(chunk):
            stop = starts[0] + length - done
            for verdict in tracker.feed(chunk[max(starts[0] - done, 0) : stop]):
                tally.add(verdict)
            if stop > len(chunk):
                break
            tracker, starts = QualityTracker(part.stream), starts[1:]
        done += len(chunk)
        yield chunk


def _bridge_gaps(
    data_uv: NDArray, gaps_s: Sequence[Span], resampler: Resampler
) -> NDArray[np.bool_]:
    """Draws straight lines over the gaps, which would make a high-pass ring. False in them."""
    finite = np.isfinite(data_uv)
    dead = finite.mean(axis=1) < 0.5
    data_uv[dead] = 0
    recorded = np.asarray(finite[~dead].all(axis=0))
    for onset_s, duration_s in gaps_s:
        start = int((onset_s - resampler.reach_s) * resampler.rate_hz)
        stop = int((onset_s + duration_s + resampler.reach_s) * resampler.rate_hz) + 1
        recorded[max(start, 0) : max(stop, 0)] = False
    missing, present = np.flatnonzero(~recorded), np.flatnonzero(recorded)
    if len(missing):
        for channel in data_uv:
            channel[missing] = np.interp(missing, present, channel[present]) if len(present) else 0
    # No epoch may run from one file into the next.
    recorded[-1] = False
    return recorded
