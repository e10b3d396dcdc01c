"""The gaze of a study's own visits: from the LSL stream, or from an ASC file put beside them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...hardware.eyes import eye_samples, mean_of_eyes, px_per_deg
from ...hardware.recording.recording import Recording
from ...hardware.recording.visits import Visit
from ...stimuli.tasks import NORMAL
from ..errors import AnalysisError
from .alignment import align
from .eyelink import EyeLinkFile
from .fixations import USUAL_PX_PER_DEG, detect_fixations
from .scan_paths import Page, ScanPaths, fixations_between

USUAL_SIZE_PX = (1920, 1080)
"""Gives shares of an unknown screen a scale, which finding fixations needs."""
MAX_LOST_PERCENT = 30
"""Beyond this, words that were read unseen would pass for skipped, so the page has no fixations."""


@dataclass(frozen=True)
class Tracked:
    """One recording's gaze. Times are seconds from its first EEG sample."""

    times_s: NDArray
    eyes: dict[str, NDArray]
    """Each eye's (n, 3) x, y and pupil size."""
    fixations: pd.DataFrame

    def lost_percent(self, start_s: float, end_s: float) -> float:
        """Samples that never came count as lost. NaN for a file with fixations alone."""
        first, stop = np.searchsorted(self.times_s, (start_s, end_s))
        if stop - first < 2:
            is_unsampled = self.fixations["onset_s"].between(start_s, end_s).any()
            return np.nan if is_unsampled else 100.0
        steps_s = np.diff(self.times_s[first:stop])
        found = np.any([np.isfinite(eye[first : stop - 1, 0]) for eye in self.eyes.values()], 0)
        seen_s = np.minimum(steps_s, max(3 * np.median(steps_s), 0.02))[found].sum()
        return round(100 * max(1 - seen_s / (end_s - start_s), 0), 1)


def tracked_gaze(recording: Recording) -> Tracked | None:
    if gaze := recording.gaze:
        size_px, scale = screen_size_px(recording), USUAL_PX_PER_DEG
        if size_px and (display := display_settings(recording)):
            scale = px_per_deg(size_px[0], display["screen_width_cm"], display["distance_cm"])
        eyes = eye_samples(gaze.stream, gaze.samples, size_px or USUAL_SIZE_PX)
        fixations = detect_fixations(gaze.times_s, mean_of_eyes(list(eyes.values())), scale)

        def in_eeg_s(times_s: Any) -> NDArray:
            return recording.timeline.sample_at(np.asarray(times_s)) / recording.stream.rate_hz

        fixations["onset_s"] = in_eeg_s(fixations["onset_s"])
        as_sent = eyes if size_px else eye_samples(gaze.stream, gaze.samples)
        return Tracked(in_eeg_s(gaze.times_s), as_sent, fixations)
    for path in eyelink_files(recording.path) if recording.session.get("words") else ():
        tracker = EyeLinkFile(path)
        with suppress(AnalysisError):  # It may be another session's.
            eeg_s = align(tracker, recording).eeg_s
            fixations = tracker.fixations.assign(onset_s=eeg_s(tracker.fixations["onset_s"]))
            times_s, eyes = np.empty(0), {}
            with suppress(AnalysisError):  # The tracker's own fixations are enough.
                times_s, eyes = tracker.samples()
            return Tracked(eeg_s(times_s), eyes, fixations)
    return None


def eyelink_files(recording_path: Path) -> list[Path]:
    return sorted(recording_path.parent.glob("[!.]*.[aA][sS][cC]"))


def screen_size_px(recording: Recording) -> list[int] | None:
    sizes = (entry.fields.get("size_px") or entry.fields.get("size") for entry in recording.log)
    return next(filter(None, sizes), None)


def display_settings(recording: Recording) -> dict[str, Any]:
    return (recording.session.get("settings") or {}).get("display") or {}


def visit_scan_paths(visit: Visit) -> ScanPaths:
    """The sentences that were read to the end at their first viewing, without the practice."""
    screens, pages, has_gaze = visit.events(), [], False
    for part, recording in enumerate(visit.recordings):
        if tracked := tracked_gaze(recording):
            has_gaze = True
            pages += recorded_pages(recording, tracked, screens[screens["part"] == part])
    if not has_gaze:
        files = eyelink_files(visit.paths[0])
        raise AnalysisError(
            f"The triggers in {', '.join(path.name for path in files)} do not fit the run's."
            if files
            else "No gaze was recorded. Set gaze_stream under [amplifier], or put the EyeLink's "
            "ASC file beside the recording."
        )
    return ScanPaths.of(pages)


def recorded_pages(recording: Recording, tracked: Tracked, screens: pd.DataFrame) -> Iterator[Page]:
    """`screens` are this recording's rows of `Visit.events`."""
    session = recording.session
    boxes = {e.fields["screen"]: e.fields["boxes_px"] for e in recording.log if e.kind == "boxes"}
    tasks = {word["text_id"]: word.get("task") for word in session.get("words", [])}
    for row in screens[screens["screen"].isin(boxes) & screens["first_viewing"]].to_dict("records"):
        screen = session["schedule"][row["screen"]]
        start_s, end_s = row["onset_s"], row["onset_s"] + row["duration_s"]
        was_finished = "duration_s" in screen or not pd.isna(row.get("reading_time_s"))
        if screen["practice"] or not was_finished or np.isnan(end_s):
            continue
        lost_percent = tracked.lost_percent(start_s, end_s)
        fixations = fixations_between(tracked.fixations, start_s, end_s)
        columns = {
            "task": tasks.get(row["text_id"]) or NORMAL,
            "part": row["part"],
            "shown_s": start_s,
            "lost_percent": lost_percent,
        }
        usable = fixations[:0] if lost_percent > MAX_LOST_PERCENT else fixations
        yield Page(row["text_id"], screen["words"], np.array(boxes[row["screen"]]), usable, columns)
