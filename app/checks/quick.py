"""The checks that need no device or model, which `run` makes every time."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...experiments.schedule import Schedule
from ...hardware.stream import StreamInfo
from ..errors import StudyError
from .drawing import check_drawing
from .findings import Finding
from .language import check_language

if TYPE_CHECKING:
    from ..study.folder import Study

# 137 channels at 2048 Hz, for when the amplifier has not been asked yet.
LARGE_AMPLIFIER_BYTES_PER_S = 137 * 2048 * 4
# Breaks run long, and the live epochs are saved too.
DISK_MARGIN = 2


def quick_checks(study: "Study", schedule: Schedule, stream: StreamInfo | None = None) -> list[str]:
    """Raises if the run should not start, and otherwise returns any warnings."""
    findings = [
        *check_drawing(schedule.screens, study.settings),
        *check_language(study.settings, [schedule]),
        check_disk(study.recordings_dir, schedule.expected_s(), stream),
        *check_gaze(study, schedule),
        *check_joinable(study),
    ]
    if problems := [finding.text for finding in findings if finding.level == "problem"]:
        raise StudyError("\n".join(problems))
    return [finding.text for finding in findings if finding.level == "warning"]


def check_joinable(study: "Study") -> Iterator[Finding]:
    if study.source is None and study.settings.triggers.box == "none":
        yield Finding(
            "warning",
            "Another program records the EEG, but no trigger box is set under [triggers], so "
            "`wordlock import` will not be able to find the words in it.",
        )


def check_gaze(study: "Study", schedule: Schedule) -> Iterator[Finding]:
    settings = study.settings
    if not schedule.has_sentences or settings.amplifier.gaze_stream or study.is_simulated:
        return
    if settings.triggers.box == "none":
        yield Finding(
            "problem",
            "Whole sentences cannot be analysed without gaze. Name the eye tracker's LSL stream as "
            "gaze_stream under [amplifier] in study.toml.",
        )
    else:
        yield Finding(
            "warning",
            "No gaze_stream is set under [amplifier]. Send the triggers to the EyeLink too, and "
            "put its ASC file beside the recording afterwards.",
        )


def check_disk(folder: Path, duration_s: float, stream: StreamInfo | None) -> Finding:
    free_gb = shutil.disk_usage(next(_existing(folder.absolute()))).free / 1e9
    bytes_per_s = LARGE_AMPLIFIER_BYTES_PER_S
    if stream:
        bytes_per_s = stream.rate_hz * (len(stream.channels) * np.dtype(stream.dtype).itemsize + 9)
    needed_gb = bytes_per_s * duration_s / 1e9
    text = (
        f"The disk has {free_gb:,.1f} GB free, and a run takes "
        f"{'about' if stream else 'up to'} {max(needed_gb, 0.01):,.2f} GB."
    )
    if free_gb >= DISK_MARGIN * needed_gb:
        return Finding("ok", text)
    is_too_full = free_gb < (needed_gb if stream else needed_gb / 50)
    return Finding("problem" if is_too_full else "warning", f"{text} Make room in {folder}.")


def _existing(folder: Path) -> Iterator[Path]:
    return (place for place in (folder, *folder.parents) if place.exists())
