"""A study of natural reading: the analyses of words, with fixations as events, and its own."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ....hardware.recording.visits import find_visits
from ...errors import AnalysisError
from ..cohort import require_sources
from ..exclusions import analysed_sources
from ..job import Job
from ..reading.study import ANALYSES, analyze_words, study_words
from ..recorded import recorded_visits
from ..source import Source
from .eye_movements import MIN_PEOPLE, add_eye_movements
from .networks import add_networks
from .potentials import add_potentials
from .rhythms import add_rhythms
from .visits import NaturalVisit, summarize_gaze

NATURAL_ANALYSES = (
    add_eye_movements,
    add_potentials,
    *ANALYSES,
    add_rhythms,
    add_networks,
)


def shows_sentences(job: Job) -> bool:
    """A lab's own paradigm may show whole sentences too."""
    if ":" not in job.paradigm:
        return job.paradigm == "natural"
    schedules = (visit.fields.get("schedule", []) for visit in find_visits(job.recordings_dir))
    return any("words" in screen for schedule in schedules for screen in schedule)


def analyze_natural(job: Job) -> Path:
    if job.cleaning.live_epochs:
        raise AnalysisError("Natural reading has no live epochs. Set live_epochs = false.")
    sources = recorded_visits(job)
    require_sources(job, sources)
    counted = analysed_sources(sources)
    words = study_words(job, counted)
    by_task = compares_tasks(counted, words)
    visits = [NaturalVisit(**vars(source), by_task=by_task) for source in sources]
    return analyze_fixations(job, visits, words)


def compares_tasks(sources: Sequence[Source], words: pd.DataFrame) -> bool:
    """The materials' own conditions come first, and blocks cannot be tested within one person."""
    n_people = len({source.participant for source in sources})
    return words["condition"].nunique() < 2 and n_people >= MIN_PEOPLE


def analyze_fixations(
    job: Job, sources: Sequence[Source], words: pd.DataFrame, with_models: bool = True
) -> Path:
    """The sources have `scan_paths`."""
    return analyze_words(job, sources, words, with_models, summarize_gaze, NATURAL_ANALYSES)
