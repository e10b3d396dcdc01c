"""From a names study's recordings to its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd
from tqdm import tqdm

from ....stimuli.entities import OWN_ID, famous_entities, private_folder
from ....stimuli.errors import StimulusError
from ...electrodes import adjacency
from ...errors import AnalysisError
from ...report.builder import Report
from ..cohort import CleanVisit, Cohort, gather, nobody_counts, require_sources
from ..exclusions import analysed_sources
from ..frame import finish_report, open_report
from ..job import Job
from ..recorded import check_materials, recorded_visits
from ..source import Source
from .group import group_effects
from .items import Items, load_items
from .scores import Scores, Task, View, plan_views, score_participant
from .sections import NamesReport
from .tables import Result


@dataclass(frozen=True)
class Averages:
    ids: list[str]
    counts: np.ndarray
    eeg_uv: np.ndarray
    """(n_names, n_channels, n_times)."""


def analyze_names(job: Job) -> Path:
    sources = recorded_visits(job)
    require_sources(job, sources)
    check_materials(job, analysed_sources(sources), _names_now(job, sources))
    cohort = gather(job, sources, name_averages, keep_signal=False)
    views = plan_views(cohort.info, cohort.times_ms, job.analysis)
    info, tasks, failures = cohort.info, {}, {}
    for person in tqdm(cohort.people, desc="Vectors", disable=None):
        ids, eeg_uv = _pooled(cohort, person)
        try:
            folder = private_folder(job.root, person, cohort.purpose != "real")
            tasks[person] = Task(person, eeg_uv, load_items(job, ids, folder), views, folder)
        except (AnalysisError, StimulusError) as error:
            # A report is for sharing, and need not say where the study is kept.
            failures[person] = str(error).replace(str(job.root), "STUDY")
    scores, more_failures = job.runner.run(score_participant, tasks, "Encoding")
    items = {person: tasks[person].items for person in scores}
    failures |= more_failures
    excluded = {r.source.name: failures[p] for p in failures for r in cohort.people[p]}
    if not scores:
        raise AnalysisError(nobody_counts(cohort.excluded | excluded))
    cohort = replace(cohort, excluded=cohort.excluded | excluded)
    report = open_report(job, cohort)
    return finish_report(report, job, cohort, add_results(report, job, items, scores, views, info))


def name_averages(visit: CleanVisit) -> Averages:
    def average() -> Averages:
        epochs_uv = visit.cleaned.epochs_uv()
        codes, ids = pd.factorize(visit.cleaned.kept["text_id"], sort=True)
        means = [epochs_uv[codes == code].mean(axis=0) for code in range(len(ids))]
        return Averages(list(ids), np.bincount(codes), np.array(means))

    return visit.step("name averages", (), average)


def add_results(
    report: Report,
    job: Job,
    items: Mapping[str, Items],
    scores: Mapping[str, Sequence[Scores]],
    views: Sequence[View],
    info: mne.Info,
) -> list[str]:
    """Tests the group and adds the sections. Returns the sentences for the methods."""
    models, results = list(job.labelled_models()), []
    for number, view in enumerate(views):
        own = {person: by_view[number] for person, by_view in scores.items()}
        links = adjacency(info) if view.patches.shape[1] > 1 else None
        inputs = items, own, view, models, links, job.analysis.n_permutations, job.seed
        effects = job.cache.get(f"names tests {number}", inputs, partial(group_effects, *inputs))
        results.append(Result(view, effects))
    sections = NamesReport(report, results, models, info, job.analysis)
    sections.add()
    return sections.methods()


def _names_now(job: Job, sources: Sequence[Source]) -> pd.DataFrame:
    """Today's famous names by id. A recording knows a personal name by its id alone."""
    names = {own.id: own.name for own in famous_entities(job.materials_dir, job.materials.language)}
    for source in sources:
        names |= {own: own for own in source.words.get("text_id", []) if OWN_ID.fullmatch(own)}
    return pd.DataFrame(names.items(), columns=["text_id", "word"]).assign(position=1)


def _pooled(cohort: Cohort[Averages], person: str) -> tuple[list[str], np.ndarray]:
    """One average for each name over all of a person's visits, on the shared electrodes."""
    records = cohort.people[person]
    ids = sorted({name for record in records for name in record.summary.ids})
    total = np.zeros((len(ids), len(cohort.info["chs"]), len(cohort.times_ms)), np.float32)
    counts = np.zeros((len(ids), 1, 1), np.float32)
    for record in records:
        own = record.summary
        rows, weights = np.searchsorted(ids, own.ids), own.counts[:, None, None]
        total[rows] += weights * own.eeg_uv[:, cohort.picks(record)]
        counts[rows] += weights
    return ids, total / counts
