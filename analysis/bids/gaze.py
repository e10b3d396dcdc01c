"""Gaze in the export: each eye's samples, the fixations as events, and the screen's geometry."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...hardware.errors import HardwareError
from ...hardware.recording.recording import Recording
from ...hardware.recording.screens import WORD_ID
from ..gaze.fixations import evenly_sampled
from ..gaze.listing import fixation_listing
from ..gaze.recorded import Tracked, display_settings, recorded_pages, screen_size_px, tracked_gaze
from ..gaze.scan_paths import ScanPaths

FIXATION = "gaze_fixation"
GAZE_DESCRIPTIONS: dict[str, dict[str, Any]] = {
    "task": {"Description": "normal or task_specific reading."},
    "x_px": {"Description": "A fixation's place from the left of the screen.", "Units": "pixel"},
    "y_px": {"Description": "A fixation's place from the top of the screen.", "Units": "pixel"},
    "pupil": {"Description": "The mean pupil size in a fixation, in the tracker's own units."},
    "word_boxes": {
        "Description": "A sentence's words as JSON: each one's text, left, top, right and bottom."
    },
}


@dataclass(frozen=True)
class EyeFile:
    samples: pd.DataFrame
    sidecar: dict[str, Any]


def exported_gaze(recording: Recording) -> Tracked | None:
    """None also for a stream that holds no places on the screen."""
    try:
        return tracked_gaze(recording)
    except HardwareError:
        return None


def with_fixations(
    screens: pd.DataFrame, part: int, recording: Recording, tracked: Tracked
) -> pd.DataFrame:
    """A visit's screens, with one part's words on its sentences' rows and a row a fixation."""
    session, is_own = recording.session, screens["part"] == part
    if not (pages := list(recorded_pages(recording, tracked, screens[is_own]))):
        return screens
    boxes = {
        fields["screen"]: json.dumps(
            [[word, *box] for word, box in zip(words, fields["boxes_px"], strict=True)],
            ensure_ascii=False,
        )
        for _, kind, fields in recording.log
        if kind == "boxes"
        for words in [session["schedule"][fields["screen"]]["words"]]
    }
    fixations = fixation_listing(ScanPaths.of(pages)).drop(columns=["word", "task", "viewing"])
    fixations["duration_s"] = fixations.pop("duration_ms") / 1000
    words = pd.DataFrame(session["words"]).astype({"position": "Int64"})
    fixations = fixations.merge(words, "left", WORD_ID, suffixes=("", "_materials"))
    screens = screens.assign(
        word_boxes=screens["screen"].map(boxes).where(is_own, screens.get("word_boxes"))
    )
    return pd.concat([screens, fixations.assign(kind=FIXATION)], ignore_index=True)


def eye_files(tracked: Tracked, recording: Recording) -> list[EyeFile]:
    """BIDS wants a regular rate, so lost samples are rows of n/a."""
    names = " ".join(recording.gaze.stream.names).lower() if recording.gaze else ""
    measure = next((own for own in ("area", "diameter") if own in names), "area or diameter")
    is_ours, files = bool(screen_geometry(recording)), []
    place = "From the {} of the screen." if is_ours else "As the tracker sent it."
    unit = "pixel" if is_ours else "arbitrary"
    for side, eye in tracked.eyes.items():
        if np.isfinite(eye[:, 0]).sum() < 2:
            continue
        times_s, values, period_s = evenly_sampled(tracked.times_s, eye, max_gap_s=3600)
        columns = ["timestamp", "x_coordinate", "y_coordinate", "pupil_size"]
        samples = pd.DataFrame(np.c_[(1000 * times_s).round(3), values.round(5)], columns=columns)
        sidecar = {
            "PhysioType": "eyetrack",
            "SamplingFrequency": round(1 / period_s, 6),
            "StartTime": round(float(times_s[0]), 6),
            "Columns": columns,
            "RecordedEye": side,
            "SampleCoordinateSystem": "gaze-on-screen" if is_ours else "custom",
            "timestamp": {"Description": "From the first EEG sample.", "Units": "ms"},
            "x_coordinate": {"Description": place.format("left"), "Units": unit},
            "y_coordinate": {"Description": place.format("top"), "Units": unit},
            "pupil_size": {"Description": f"The pupil's {measure}.", "Units": "arbitrary"},
        }
        files.append(EyeFile(samples, sidecar))
    return files


def screen_geometry(recording: Recording) -> dict[str, Any]:
    """For events.json; empty unless Wordlock presented the run."""
    size_px, display = screen_size_px(recording), display_settings(recording)
    if not (size_px and display):
        return {}
    width_m = display["screen_width_cm"] / 100
    screen = {
        "ScreenDistance": display["distance_cm"] / 100,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": list(size_px),
        "ScreenSize": [width_m, round(width_m * size_px[1] / size_px[0], 4)],
    }
    return {"StimulusPresentation": screen}
