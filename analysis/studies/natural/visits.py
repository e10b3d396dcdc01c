"""A visit whose events are fixations, and what is computed from it beside the usual analyses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....stimuli.materials import WORD_ID
from ...cleaning.cleaned import Cleaned
from ...cleaning.review import Overrides
from ...errors import AnalysisError
from ...gaze.measures import first_pass, reading_measures
from ...gaze.recorded import eyelink_files, visit_scan_paths
from ...gaze.scan_paths import ScanPaths
from ...settings import CleaningSettings
from ..cache import file_stamps
from ..cohort import CleanVisit
from ..reading.plan import Plan
from ..reading.reader import Reader, summarize_reader
from ..recorded import RecordedVisit
from .signals import Potentials, fixation_potentials, word_bands


class GazeSource(Protocol):
    """What a Source of natural reading has besides."""

    @property
    def scan_paths(self) -> ScanPaths:
        """With `task` and `part`, and times from the start of that part's EEG."""
        ...


@dataclass(frozen=True, kw_only=True, eq=False)
class NaturalVisit(RecordedVisit):
    by_task: bool
    """Whether the tasks are the conditions."""

    @cached_property
    def scan_paths(self) -> ScanPaths:
        return visit_scan_paths(self.visit)

    @property
    def validations(self) -> list[dict[str, Any]]:
        return [entry.fields for entry in self.visit.log if entry.kind == "validation"]

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        events = fixation_events(self.scan_paths, self.by_task)
        return RecordedVisit.clean(
            replace(self, events=lambda _: events), settings, overrides, seed
        )

    def inputs(self) -> object:
        tracker_files = [file for path in self.paths[:1] for file in eyelink_files(path)]
        return super().inputs(), self.by_task, file_stamps(tracker_files)


def fixation_events(paths: ScanPaths, by_task: bool) -> pd.DataFrame:
    """The fixations on words, less any that had begun before its page appeared."""
    rows = paths.word_rows()
    if not (rows >= 0).any():
        raise AnalysisError("No fixation fell on a word. Check the tracker's calibration.")
    events = paths.fixations[rows >= 0].assign(first_pass=first_pass(rows[rows >= 0]))
    events = events[events["onset_s"] > events["shown_s"]]
    columns = ["part", "onset_s", *WORD_ID, "task", "viewing", "first_pass", "duration_ms"]
    return events[columns].assign(**{"condition": events["task"]} if by_task else {})


@dataclass(frozen=True)
class VisitGaze:
    paths: ScanPaths
    measures: pd.DataFrame
    bands_uv: NDArray[np.float32] | None
    """(len(measures), 5, n_channels); None if the EEG is too slow for them."""
    potentials: dict[str, Potentials]
    """By task."""
    validations: list[dict[str, Any]]


@dataclass(frozen=True)
class GazeReader(Reader):
    gaze: VisitGaze


def summarize_gaze(plan: Plan, visit: CleanVisit) -> GazeReader:
    def compute() -> VisitGaze:
        paths = cast(GazeSource, visit.source).scan_paths
        return VisitGaze(
            paths,
            reading_measures(paths),
            word_bands(visit.cleaned, paths),
            fixation_potentials(visit.cleaned, paths),
            getattr(visit.source, "validations", []),
        )

    return GazeReader(**vars(summarize_reader(plan, visit)), gaze=visit.step("gaze", (), compute))
