"""Writes another program's EEG and a run's markers into one recording, on the run's clock."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..clock.matching import Match
from ..settings import AmplifierSettings
from ..sources.naming import study_layout
from ..stream import Block, Channel, StreamInfo
from . import xdf
from .headers import start_date
from .others import load_gaze
from .recording import Recording
from .visits import Part
from .writer import Recorder

_BLOCK_S = 4.0


@dataclass(frozen=True)
class Imported:
    path: Path
    n_markers: int
    """The part's markers that sent a trigger."""
    n_covered: int
    """Those that fall within the EEG."""
    n_paired: int


@dataclass(frozen=True)
class Stretch:
    """Samples of the file, recorded without a pause, that belong to one part of the visit."""

    part: Part
    start: int
    stop: int
    match: Match
    is_covered: NDArray[np.bool_]


def write_imports(
    by_part: list[list[Stretch]],
    recording: Recording,
    settings: AmplifierSettings,
    written: tuple[NDArray, NDArray] | None,
    on_progress: Callable[[int], object],
) -> list[Imported]:
    imported, drafts = [], []
    try:
        for stretches in by_part:
            run = stretches[0].part.path
            names = (run.with_name(f"{run.stem}_import-{number}.xdf") for number in count(1))
            path = next(path for path in names if not path.exists())
            # Under its real name, half a file would pass for the whole.
            drafts.append(path.with_name(f".{path.name}.partial"))
            drafts[-1].unlink(missing_ok=True)
            _write(drafts[-1], stretches, recording, settings, written, on_progress)
            n_covered = sum(int(stretch.is_covered.sum()) for stretch in stretches)
            n_paired = sum(stretch.match.n_paired for stretch in stretches)
            imported.append(Imported(path, len(stretches[0].is_covered), n_covered, n_paired))
        for draft, result in zip(drafts, imported, strict=True):
            draft.rename(result.path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
    return imported


def _write(
    path: Path,
    stretches: list[Stretch],
    recording: Recording,
    settings: AmplifierSettings,
    written: tuple[NDArray, NDArray] | None,
    on_progress: Callable[[int], object],
) -> None:
    part, layout = stretches[0].part, study_layout(recording.stream, settings)
    stream = replace(recording.stream, name="Imported EEG", channels=layout.channels)
    if written:
        stream = _with_trigger_channel(stream)
    started = start_date(part.index.header)
    with Recorder(path, stream, 0.0, settings.photodiode_channel, started) as recorder:
        for time_s, kind, fields in part.log:
            note = {"imported": {"file": recording.path.name, "at_sample": stretches[0].start}}
            recorder.write_log(time_s, kind, fields | note if kind == "session" else fields)
        for time_s, text in part.markers:
            recorder.write_marker(time_s, text)
        if (tracker := part.index.streams.get(xdf.GAZE_ID)) and tracker.chunks:
            gaze = load_gaze(part.path, tracker)
            recorder.write_gaze(gaze.stream, gaze.samples, gaze.times_s)
        step = max(round(_BLOCK_S * stream.rate_hz), 1)
        for stretch in stretches:
            for first, _, length in recording.timeline.spans:
                start, stop = max(first, stretch.start), min(first + length, stretch.stop)
                for at in range(start, stop, step):
                    samples = recording.read(at, min(at + step, stop), layout.columns)
                    if written:
                        samples = _with_pulses(samples, at, *written)
                    file_s = np.arange(at, at + len(samples)) / stream.rate_hz
                    times_s = stretch.match.on_run_clock_s(file_s)
                    block = Block(samples, times_s[-1], new_segment=at == start)
                    recorder.write_block(block, times_s)
                    recorder.wait_until_written()
                    on_progress(len(samples))


def _with_trigger_channel(stream: StreamInfo) -> StreamInfo:
    channels = [replace(c, kind="misc") if c.kind == "stim" else c for c in stream.channels]
    names = (f"Triggers{number or ''}" for number in count())
    trigger = Channel(next(name for name in names if name not in stream.names), "stim", "")
    return replace(stream, channels=(*channels, trigger), device="file")


def _with_pulses(samples: NDArray, start: int, onsets: NDArray, codes: NDArray) -> NDArray:
    is_inside = (onsets >= start) & (onsets < start + len(samples))
    samples = np.pad(samples, ((0, 0), (0, 1)))
    samples[onsets[is_inside] - start, -1] = codes[is_inside]
    return samples
