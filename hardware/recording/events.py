"""Places markers among the samples: by the clock, then by their triggers, then by the light."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..clock import photodiode
from ..clock.arrivals import Floats
from ..clock.pulses import Pulses, fill_offsets
from ..markers import Marker
from .triggers import read_triggers

if TYPE_CHECKING:
    from .recording import Recording

FLASHING_KINDS = ("word", "sentence")
_MIN_PAIRED_SHARE = 0.25
_MIN_UNCODED_SHARE, _MIN_UNCODED_PAIRS = 0.8, 10


@dataclass(frozen=True)
class Event:
    sample: float
    """On the padded axis. A marker from before or after the data lies outside it."""
    text: str
    duration_s: float = 0.0
    marker: Marker | None = None
    """Set for Wordlock's own markers."""
    timed_by: Literal["clock", "trigger", "photodiode", "file"] = "file"
    time_s: float | None = None
    """The marker's stamp; None for an annotation, or a trigger that has no marker."""
    trigger_offset_s: float | None = None
    """From the stamp to the pulse."""
    light_lag_s: float | None = None
    """From the pulse, or the stamp if there are no pulses, to the flash."""

    @property
    def is_bad_span(self) -> bool:
        """MNE's convention for a stretch that must be left out."""
        return self.timed_by == "file" and self.text.lower().startswith("bad")


def place_events(recording: "Recording") -> list[Event]:
    rate_hz = recording.stream.rate_hz
    markers = sorted(recording.markers, key=lambda marker: marker[0])
    decoded = [Marker.decode(text) for _, text in markers]
    onsets_s = recording.timeline.sample_at([time_s for time_s, _ in markers]) / rate_hz
    samples, codes = read_triggers(recording, eight_bits=any(decoded))
    pulses = Pulses(samples / rate_hz, codes)
    paired = _pair(pulses, onsets_s, [text for _, text in markers], decoded)
    offsets_s = np.append(pulses.times_s, np.nan)[paired] - onsets_s
    # A pulse shows at the next sample, on average half a sample after its time.
    excess_s = np.where(paired < 0, 0.5 / rate_hz, 0) if (paired >= 0).any() else 0
    onsets_s = onsets_s + fill_offsets(onsets_s, offsets_s) - excess_s
    lags_s = _light_lags_s(recording, onsets_s, decoded)
    onsets_s = onsets_s + fill_offsets(onsets_s, lags_s)
    events = list(recording.annotations)
    for (time_s, text), marker, onset_s, offset_s, lag_s in zip(
        markers, decoded, onsets_s.tolist(), _or_none(offsets_s), _or_none(lags_s), strict=True
    ):
        by = "photodiode" if lag_s is not None else "clock" if offset_s is None else "trigger"
        events.append(Event(onset_s * rate_hz, text, 0.0, marker, by, time_s, offset_s, lag_s))
    annotated = {(round(event.sample), event.text) for event in recording.annotations}
    for index in np.setdiff1d(np.arange(len(samples)), paired).tolist():
        sample, text = int(samples[index]), str(codes[index])
        if (sample, text) not in annotated:
            events.append(Event(sample, text, timed_by="trigger"))
    return sorted(events, key=lambda event: event.sample)


def _pair(
    pulses: Pulses, onsets_s: Floats, texts: list[str], decoded: list[Marker | None]
) -> np.ndarray:
    """Other programs' markers are paired by code if they are numbers, or else by time alone."""
    codes = np.array([_code(text, marker) for text, marker in zip(texts, decoded, strict=True)])
    paired = pulses.pair(onsets_s, codes)
    n_possible = min(np.count_nonzero(codes), len(pulses.codes))
    if np.count_nonzero(paired >= 0) >= max(_MIN_PAIRED_SHARE * n_possible, 1):
        return paired
    if not any(decoded):
        uncoded = Pulses(pulses.times_s, np.ones_like(pulses.codes))
        paired = uncoded.pair(onsets_s, np.ones_like(codes))
        n_needed = max(_MIN_UNCODED_SHARE * len(pulses.codes), _MIN_UNCODED_PAIRS)
        if np.count_nonzero(paired >= 0) >= n_needed:
            return paired
    return np.full(len(codes), -1)


def _code(text: str, marker: Marker | None) -> int:
    if marker:
        return marker.code if isinstance(marker.code, int) and 0 < marker.code < 256 else 0
    return int(text) if text.isdecimal() and len(text) < 8 else 0


def _light_lags_s(recording: "Recording", onsets_s: Floats, decoded: list[Marker | None]) -> Floats:
    lags_s, stream = np.full(len(onsets_s), np.nan), recording.stream
    if recording.photodiode not in stream.names:
        return lags_s
    length = round((photodiode.BEFORE_S + photodiode.AFTER_S) * stream.rate_hz)
    starts = np.rint((onsets_s - photodiode.BEFORE_S) * stream.rate_hz)
    is_usable = np.array([not m or m.kind in FLASHING_KINDS for m in decoded], bool)
    is_usable &= (starts >= 0) & (starts + length <= recording.n_samples)
    for gap in recording.timeline.gaps:
        is_usable &= (starts + length <= gap.start) | (starts >= gap.start + gap.n_samples)
    pick, starts = stream.names.index(recording.photodiode), starts[is_usable].astype(int)
    windows = np.array([recording.read(at, at + length, [pick])[:, 0] for at in starts.tolist()])
    found_s = photodiode.find_flashes(windows, onsets_s[is_usable], stream.rate_hz)
    lags_s[is_usable] = starts / stream.rate_hz + found_s - onsets_s[is_usable]
    return lags_s


def _or_none(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
