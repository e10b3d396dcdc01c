"""Opens an XDF file that another program wrote, such as LabRecorder."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..channels import MAX_CHANNELS, lay_out_channels
from ..clock.offsets import to_recorder_clock
from ..clock.stamps import fit_stamps
from ..clock.timeline import Timeline
from ..errors import HardwareError
from ..stream import StreamInfo
from .headers import declared_channels, declared_device, gaze_stream, start_date
from .index import Index, IndexedStream
from .recording import Converted, Gaze, Recording
from .samples import XdfSamples, fill_stamps

_EEG_TYPES = ("eeg", "exg")
_NOT_EEG_TYPES = ("gaze", "markers", "marker", "audio", "mocap", "acc", "gyro", "ppg")
_MARKER_TYPES = ("markers", "marker", "events", "trigger", "triggers")


def open_others(index: Index) -> Recording:
    path, streams = index.path, [stream for stream in index.streams.values() if stream.n_samples]
    eeg = _choose_eeg(path, streams)
    layout, samples = lay_out_channels(declared_channels(eeg.header)), XdfSamples(path, eeg)
    is_exact = eeg.value_type in ("<f4", "<i2", "<i1") and set(layout.scales) == {1.0}
    dtype = "float32" if is_exact else "float64"
    device = declared_device(eeg.header, layout.channels)
    gaze = next((s for s in streams if s.type == "gaze" and s.value_type), None)
    return Recording(
        path,
        StreamInfo(eeg.name, eeg.rate_hz, layout.channels, device, dtype=dtype),
        Converted(samples, layout, dtype),
        Timeline(fit_stamps(_times_s(eeg, samples), eeg.rate_hz), eeg.rate_hz),
        markers=[marker for stream in streams for marker in _markers(path, stream)],
        damage=index.damage,
        started=start_date(index.header),
        load_gaze=partial(load_gaze, path, gaze) if gaze else None,
        spoiled=samples.spoiled,
    )


def load_gaze(path: Path, stream: IndexedStream) -> Gaze:
    samples = XdfSamples(path, stream)
    values = samples.read(0, samples.n_samples).astype(float, copy=False)
    described = gaze_stream(stream.header, stream.name, stream.rate_hz)
    return Gaze(described, values, _times_s(stream, samples))


def _choose_eeg(path: Path, streams: list[IndexedStream]) -> IndexedStream:
    """The largest stream of type EEG, or else the largest that could be EEG."""
    regular = [s for s in streams if s.value_type and s.rate_hz and s.n_channels <= MAX_CHANNELS]
    possible = [s for s in regular if s.type in _EEG_TYPES] or [
        s for s in regular if s.type not in (*_NOT_EEG_TYPES, *_MARKER_TYPES)
    ]
    if not possible:
        names = ", ".join(f"'{stream.name[:60]}'" for stream in streams[:20]) or "none"
        raise HardwareError(f"{path} holds no EEG (streams with data: {names}).")
    return max(possible, key=lambda stream: stream.n_samples * stream.n_channels)


def _times_s(stream: IndexedStream, samples: XdfSamples) -> NDArray[np.float64]:
    stamps_s = fill_stamps(samples.stamps_s(), stream.rate_hz)
    places, _, counts = samples.chunks.T
    return to_recorder_clock(stamps_s, places, counts, stream.clock_offsets)


def _markers(path: Path, stream: IndexedStream) -> list[tuple[float, str]]:
    if stream.texts:
        places, stamps_s, texts = zip(*stream.texts, strict=True)
        stamps_s = fill_stamps(np.array(stamps_s), stream.rate_hz)
        counts = np.ones(len(places), int)
        times_s = to_recorder_clock(stamps_s, np.array(places), counts, stream.clock_offsets)
        return list(zip(times_s.tolist(), texts, strict=True))
    if stream.type not in _MARKER_TYPES:
        return []
    samples = XdfSamples(path, stream)
    values, times_s = samples.read(0, samples.n_samples), _times_s(stream, samples)
    if stream.rate_hz:
        # A regular stream holds a level, of which only the changes are events.
        is_onset = values.any(axis=1) & np.append(True, (values[1:] != values[:-1]).any(axis=1))
        values, times_s = values[is_onset], times_s[is_onset]
    texts = [" ".join(f"{value:.10g}" for value in row) for row in values.tolist()]
    return list(zip(times_s.tolist(), texts, strict=True))
