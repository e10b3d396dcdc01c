"""Writes a recording as BrainVision files, a few megabytes at a time.

mne-bids would hold several copies of the whole recording in memory, and rescale its values.
"""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ...hardware.channels import MICROVOLTS
from ...hardware.recording.recording import Recording
from ...hardware.recording.triggers import input_mask, trigger_lines
from ...hardware.status import trigger_channel


def write_brainvision(
    header: Path, recording: Recording, events: pd.DataFrame, on_progress: Callable[[int], object]
) -> None:
    stream, data, markers = (
        recording.stream,
        header.with_suffix(".eeg"),
        header.with_suffix(".vmrk"),
    )
    trigger, mask = trigger_channel(stream), input_mask(recording)
    with data.open("wb") as file:
        for chunk in recording.chunks():
            if trigger is not None:
                chunk[:, trigger] = trigger_lines(stream, chunk[:, trigger], mask)
            file.write(chunk.astype("<f4", order="C", copy=False).data)
            on_progress(len(chunk))
    common = ["[Common Infos]", "Codepage=UTF-8", f"DataFile={data.name}"]
    channels = [
        f"Ch{number}={_field(c.name)},,1,{_unit(c.unit)}"
        for number, c in enumerate(stream.channels, 1)
    ]
    lines = [
        "Brain Vision Data Exchange Header File Version 1.0",
        *common,
        f"MarkerFile={markers.name}",
        "DataFormat=BINARY",
        "DataOrientation=MULTIPLEXED",
        f"NumberOfChannels={len(channels)}",
        f"SamplingInterval={1e6 / stream.rate_hz!r}",
        "[Binary Infos]",
        "BinaryFormat=IEEE_FLOAT_32",
        "[Channel Infos]",
        *channels,
    ]
    header.write_text("\n".join(lines) + "\n", "utf-8")
    lines = ["Brain Vision Data Exchange Marker File, Version 1.0", *common, "[Marker Infos]"]
    inside = events[events["sample"].between(0, recording.n_samples - 1)]
    rows = inside[["trial_type", "sample", "duration"]].itertuples(index=False)
    for number, (text, sample, duration_s) in enumerate(rows, 1):
        is_bad = text.lower().startswith("bad")
        length = max(round(duration_s * stream.rate_hz), 1) if is_bad else 1
        kind = "Bad Interval" if is_bad else "Comment"
        lines.append(f"Mk{number}={kind},{_field(text)},{sample + 1},{length},0")
    markers.write_text("\n".join(lines) + "\n", "utf-8")


def _unit(unit: str) -> str:
    return "µV" if unit == MICROVOLTS else _field(unit) or "n/a"


def _field(text: str) -> str:
    return " ".join(text.split()).replace(",", r"\1")
