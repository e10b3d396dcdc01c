"""What a recording lost, how well its markers are timed, and which electrodes were bad."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...hardware.recording.events import FLASHING_KINDS, Event
from ...hardware.recording.index import Damage
from ...hardware.recording.recording import Recording
from ...hardware.status import status_faults, trigger_channel
from ...hardware.stream import StreamInfo
from ..quality.summary import QualitySummary, summarize_quality

if TYPE_CHECKING:
    import pandas as pd

_USUAL_REFRESH_HZ = 60.0
_N_SCALE_WINDOWS = 7


@dataclass(frozen=True)
class Delays:
    """Of the pulses or the flashes behind their markers."""

    n_expected: int
    n_found: int
    median_ms: float | None = None
    jitter_ms: float | None = None
    """The standard deviation, without the flashes that came a frame late."""
    worst_ms: float | None = None
    """The largest distance from the median."""


@dataclass(frozen=True)
class LateScreen:
    onset_s: float
    name: str
    late_ms: float
    seen_by: str
    """`photodiode`, or `presenter` for a flip that came after it was due."""


@dataclass(frozen=True)
class Audit:
    n_channels: int
    n_samples: int
    """Those that were received, so without the padding of gaps."""
    duration_s: float
    nominal_rate_hz: float
    true_rate_hz: float
    gaps: list[dict[str, float]]
    """Each one's `onset_s` and `duration_s`."""
    clock_went_backwards: bool
    damage: Damage
    n_spoiled_samples: int
    n_markers: int
    n_markers_outside: int
    markers_off_by_s: float | None
    """How far the markers are from the data, if most of them are nowhere near it."""
    triggers: Delays | None
    photodiode: Delays | None
    measured_latency_ms: float | None
    """The latency setting with which the markers alone would agree with the photodiode."""
    late_screens: list[LateScreen]
    typical_uv: float | None
    """The median electrode's spread within a second."""
    status_faults: dict[str, float]
    """The share of the time for which the amplifier reported each fault."""
    alarms: dict[str, int]
    """How often each alarm's message was raised while recording."""
    quality: QualitySummary = field(repr=False)

    @property
    def missing_s(self) -> float:
        return sum(gap["duration_s"] for gap in self.gaps)

    @property
    def bad_channels(self) -> dict[str, str]:
        return {name: fault.name for name, fault in self.quality.bad_channels().items()}

    @property
    def warnings(self) -> list[str]:
        from .wording import list_warnings

        return list(list_warnings(self))

    def to_json(self) -> dict[str, Any]:
        fields = {name: value for name, value in asdict(self).items() if name != "quality"}
        return fields | {"bad_channels": self.bad_channels, "warnings": self.warnings}


def audit_recording(
    recording: Recording,
    quality: QualitySummary | None = None,
    on_progress: Callable[[int], object] = lambda n_samples: None,
) -> Audit:
    """Reads the electrodes once, in bounded memory, or not at all if `quality` is given."""
    stream, timeline = recording.stream, recording.timeline
    faults: Counter[str] = Counter()
    if quality is None:
        chunks = _watched(stream, recording.chunks(padded=False), faults, on_progress)
        with np.errstate(all="ignore"):
            quality = summarize_quality(stream, chunks)
    elif picks := stream.picks("stim"):
        status = StreamInfo("", 1, tuple(stream.channels[pick] for pick in picks), stream.device)
        for _ in _watched(status, recording.chunks(picks, padded=False), faults, on_progress):
            pass
    markers = [event for event in recording.events if event.time_s is not None]
    inside = [event for event in markers if 0 <= round(event.sample) < recording.n_samples]
    frame_ms = 1000 / _refresh_hz(recording)
    triggers, photodiode = _triggers(recording, inside), _photodiode(recording, inside, frame_ms)
    latency_ms = None
    if photodiode and photodiode.median_ms is not None:
        latency_ms = 1000 * recording.latency_s + photodiode.median_ms
        latency_ms += (triggers and triggers.median_ms) or 0.0
    alarms = [e.fields for e in recording.log if e.kind == "alarm" and e.fields.get("active", True)]
    return Audit(
        n_channels=len(stream.channels),
        n_samples=timeline.n_stored,
        duration_s=recording.n_samples / stream.rate_hz,
        nominal_rate_hz=stream.rate_hz,
        true_rate_hz=timeline.true_rate_hz,
        gaps=[{"onset_s": gap.onset_s, "duration_s": gap.duration_s} for gap in timeline.gaps],
        clock_went_backwards=timeline.went_backwards,
        damage=recording.damage,
        n_spoiled_samples=len({n for span in recording.spoiled for n in range(*span)}),
        n_markers=len(markers) + len(recording.annotations),
        n_markers_outside=len(markers) - len(inside),
        markers_off_by_s=_off_by_s(recording, markers),
        triggers=triggers,
        photodiode=photodiode,
        measured_latency_ms=latency_ms,
        late_screens=_late_screens(recording, inside, photodiode, frame_ms),
        typical_uv=_typical_uv(recording),
        status_faults={fault: n / timeline.n_stored for fault, n in faults.items()},
        alarms=dict(Counter(str(alarm.get("message", "")) for alarm in alarms)),
        quality=quality,
    )


def audit_table(audits: Mapping[str, Audit]) -> "pd.DataFrame":
    """A row for each recording. Columns that nothing was measured for are left out."""
    import pandas as pd

    rows = [
        {
            "recording": name,
            "minutes": audit.duration_s / 60,
            "true_rate_hz": f"{audit.true_rate_hz:.3f}",
            "gaps": len(audit.gaps),
            "missing_s": float(audit.missing_s),
            "markers": audit.n_markers,
            "missed_triggers": audit.triggers
            and audit.triggers.n_expected - audit.triggers.n_found,
            "trigger_offset_ms": audit.triggers and audit.triggers.median_ms,
            "trigger_jitter_ms": audit.triggers and audit.triggers.jitter_ms,
            "photodiode_lag_ms": audit.photodiode and audit.photodiode.median_ms,
            "photodiode_jitter_ms": audit.photodiode and audit.photodiode.jitter_ms,
            "late_screens": len(audit.late_screens),
            "bad_channels": ", ".join(audit.bad_channels),
        }
        for name, audit in audits.items()
    ]
    return pd.DataFrame(rows).dropna(axis="columns", how="all")


def _watched(
    stream: StreamInfo,
    chunks: Iterator[NDArray],
    faults: Counter[str],
    on_progress: Callable[[int], object],
) -> Iterator[NDArray]:
    for chunk in chunks:
        with np.errstate(invalid="ignore"):
            faults.update(status_faults(stream, chunk))
        yield chunk
        on_progress(len(chunk))


def _refresh_hz(recording: Recording) -> float:
    displays = [entry.fields for entry in recording.log if entry.kind == "display"]
    return next((d["refresh_hz"] for d in displays if d.get("refresh_hz")), _USUAL_REFRESH_HZ)


def _delays(delays_s: list[float | None], max_late_ms: float = np.inf) -> Delays:
    found_ms = 1000 * np.array([delay_s for delay_s in delays_s if delay_s is not None])
    if not len(found_ms):
        return Delays(len(delays_s), 0)
    median_ms = float(np.median(found_ms))
    off_ms = found_ms - median_ms
    jitter_ms = float(off_ms[off_ms <= max_late_ms].std())
    return Delays(len(delays_s), len(found_ms), median_ms, jitter_ms, float(np.abs(off_ms).max()))


def _triggers(recording: Recording, markers: list[Event]) -> Delays | None:
    if trigger_channel(recording.stream) is None:
        return None
    expected = [
        e for e in markers if e.trigger_offset_s is not None or (e.marker and e.marker.code)
    ]
    return _delays([event.trigger_offset_s for event in expected]) if expected else None


def _photodiode(recording: Recording, markers: list[Event], frame_ms: float) -> Delays | None:
    flashes = [e for e in markers if not e.marker or e.marker.kind in FLASHING_KINDS]
    if not (recording.photodiode and flashes):
        return None
    return _delays([event.light_lag_s for event in flashes], frame_ms / 2)


def _late_screens(
    recording: Recording, markers: list[Event], photodiode: Delays | None, frame_ms: float
) -> list[LateScreen]:
    words = recording.session.get("words") or []
    shown = {(word.get("text_id"), word.get("position")): word.get("word") for word in words}
    late = []
    for event in markers:
        late_ms, seen_by, marker = 0.0, "photodiode", event.marker
        if photodiode and photodiode.median_ms is not None and event.light_lag_s is not None:
            late_ms = 1000 * event.light_lag_s - photodiode.median_ms
        if late_ms <= frame_ms / 2 and marker:
            late_ms, seen_by = marker.late_frames * frame_ms, "presenter"
        if late_ms > frame_ms / 2:
            name = f"{marker.kind} screen {marker.screen}" if marker else event.text[:60]
            if marker and marker.kind == "word":
                word = shown.get((marker.text_id, marker.position))
                name = f"word {marker.position} of text {marker.text_id}"
                name += f" ({word})" if word else ""
            late.append(LateScreen(event.sample / recording.stream.rate_hz, name, late_ms, seen_by))
    return late


def _off_by_s(recording: Recording, markers: list[Event]) -> float | None:
    if not markers or "imported" in recording.session:
        return None
    samples = np.array([event.sample for event in markers])
    off_s = (samples - samples.clip(0, recording.n_samples)) / recording.stream.rate_hz
    return float(np.median(off_s)) if np.abs(off_s).min() > 10 else None


def _typical_uv(recording: Recording) -> float | None:
    picks, n_stored = recording.stream.picks("eeg"), recording.timeline.n_stored
    length = min(max(round(recording.stream.rate_hz), 2), n_stored)
    if not picks or length < 2:
        return None
    starts = np.linspace(0, n_stored - length, _N_SCALE_WINDOWS).astype(int).tolist()
    with np.errstate(all="ignore"):
        windows = (recording.samples.read(start, start + length, picks) for start in starts)
        typical_uv = np.median([window.std(axis=0, dtype=float) for window in windows])
    return float(typical_uv) if np.isfinite(typical_uv) else None
