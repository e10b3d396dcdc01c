"""A recording as MNE's Raw."""

from datetime import UTC
from pathlib import Path
from typing import Any

import mne
import numpy as np
from numpy.typing import NDArray

from ..channels import MICROVOLTS
from ..errors import HardwareError
from ..status import trigger_channel
from ..stream import StreamInfo
from .events import Event
from .reader import open_recording
from .recording import Recording
from .triggers import input_mask, trigger_lines

MAX_PRELOADED_BYTES = 2**30
VOLTS_PER_UV = 1e-6
_STEP_VALUES = 2**17


def read_raw(path: Path | str | Recording, preload: bool | None = None) -> mne.io.BaseRaw:
    """Any recording, in volts, neither resampled nor re-referenced.

    Gaps are padded and annotated `BAD_gap`. Wordlock's markers are annotated with tags, as in
    `word/TEXT_ID/POSITION`, and other programs' markers keep their text.
    The trigger channel holds codes, without the amplifier's own status bits. The samples are
    loaded if they take under 1 GB, unless `preload` says otherwise.
    """
    recording = path if isinstance(path, Recording) else open_recording(path)
    if not recording.n_samples:
        raise HardwareError(f"{recording.path} ends before its first sample.")
    if preload is None:
        preload = 8 * recording.n_samples * len(recording.stream.channels) < MAX_PRELOADED_BYTES
    raw = RawRecording(recording, preload)
    raw.set_annotations(_annotations(recording), verbose="error")
    return raw


def mne_info(stream: StreamInfo) -> mne.Info:
    """The channels, with whatever positions they have."""
    info = mne.create_info(stream.names, stream.rate_hz, [c.kind for c in stream.channels])
    for channel, described in zip(stream.channels, info["chs"], strict=True):
        if channel.unit == MICROVOLTS:
            described["unit"] = mne.io.constants.FIFF.FIFF_UNIT_V
    placed = {c.name: c.position_m for c in stream.channels if c.position_m and c.kind == "eeg"}
    if placed:
        montage = mne.channels.make_dig_montage(placed, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    return info


class RawRecording(mne.io.BaseRaw):
    def __init__(self, recording: Recording, preload: bool) -> None:
        info = mne_info(recording.stream)
        if recording.started and 1970 < recording.started.year < 2038:
            info.set_meas_date(recording.started.astimezone(UTC))
        super().__init__(
            info,
            preload,
            last_samps=[recording.n_samples - 1],
            filenames=[recording.path],
            raw_extras=[{"recording": recording, "mask": input_mask(recording)}],
            verbose="error",
        )

    def _read_segment_file(
        self, data: NDArray, idx: Any, fi: int, start: int, stop: int, cals: Any, mult: Any
    ) -> None:
        recording, mask = self._raw_extras[fi]["recording"], self._raw_extras[fi]["mask"]
        stream = recording.stream
        picks = np.arange(len(stream.channels))[idx].tolist()
        scales = [VOLTS_PER_UV if stream.channels[p].unit == MICROVOLTS else 1.0 for p in picks]
        # A piece that fits in the processor's cache is transposed several times faster.
        step = max(_STEP_VALUES // max(len(picks), 1), round(stream.rate_hz), 1)
        for at in range(start, stop, step):
            stored = recording.read(at, min(at + step, stop), picks)
            values = np.multiply(stored.T, np.array(scales)[:, None], order="C")
            if (trigger := trigger_channel(stream)) in picks:
                row = picks.index(trigger)
                values[row] = trigger_lines(stream, values[row], mask)
            where = slice(at - start, at - start + len(stored))
            data[:, where] = values * cals if mult is None else mult @ values


def _annotations(recording: Recording) -> mne.Annotations:
    rate_hz, rows = recording.stream.rate_hz, []
    for event in recording.events:
        if not -0.5 <= event.sample < recording.n_samples - 0.5:
            continue
        if not event.is_bad_span:
            rows.append((max(event.sample, 0) / rate_hz, event.duration_s, _description(event)))
    rows += [(a / rate_hz, (b - a) / rate_hz, text) for a, b, text in recording.bad_spans]
    return mne.Annotations(*(zip(*rows, strict=True) if rows else ([], [], [])))


def _description(event: Event) -> str:
    """As tags, because mne.Epochs cannot select among annotations that have extras."""
    if not (marker := event.marker):
        return event.text
    tags = (marker.kind, marker.text_id, marker.position)
    return "/".join(str(tag) for tag in tags if tag is not None)
