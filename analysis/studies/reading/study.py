"""A study of words, from its visits to its report."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from ....stimuli.errors import StimulusError
from ....stimuli.features.columns import add_features
from ....stimuli.materials import WORD_ID, load_materials
from ....stimuli.word_table import load_word_table
from ...errors import AnalysisError
from ...report.builder import Report
from ...report.findings import corrected_together
from ...report.wording import listed, span_text
from ..cohort import CleanVisit, gather, require_sources
from ..exclusions import analysed_sources
from ..frame import finish_report, open_report
from ..job import Job
from ..recorded import Events, check_materials, first_viewings, recorded_visits
from ..source import Source
from .conditions import TITLE as CONDITIONS
from .conditions import add_conditions, declared_pairs
from .encoding import add_encoding
from .fact_words import add_fact_words
from .group import Group
from .plan import STEP_MS, Plan, make_plan
from .properties import add_properties
from .reader import Reader, summarize_reader
from .response import add_response
from .similarity import add_similarity

ANALYSES = (
    add_response,
    add_conditions,
    add_properties,
    add_similarity,
    add_encoding,
    add_fact_words,
)
"""Each adds its sections and findings, and returns its sentences for the methods."""


def analyze_reading(job: Job, events: Events = first_viewings) -> Path:
    sources = recorded_visits(job, events)
    require_sources(job, sources)
    return analyze_words(job, sources, study_words(job, analysed_sources(sources)))


def analyze_words(
    job: Job,
    sources: Sequence[Source],
    words: pd.DataFrame,
    with_models: bool = True,
    summarize: Callable[[Plan, CleanVisit], Reader] = summarize_reader,
    analyses: Sequence[Callable[[Report, Group], list[str]]] = ANALYSES,
) -> Path:
    """`words` has the word table's columns, and a row for each id in the sources' events."""
    wanted = (own for own in analysed_sources(sources) if not job.review.of(own.name).exclude)
    plan = make_plan(job, words, len({source.participant for source in wanted}), with_models)
    cohort = gather(job, sources, partial(summarize, plan), words=plan.words)
    group = Group(job, plan, cohort)
    declared_pairs(group)
    report = open_report(job, cohort)
    report.warnings += plan.notes
    if outside := [name for name in plan.settings.windows_ms if name not in group.windows_ms]:
        report.warnings.append(f"These windows lie outside the epochs: {listed(outside)}.")
    methods = []
    for add in tqdm(analyses, "Analyses", disable=None):
        try:
            methods += add(report, group)
        except AnalysisError as error:
            # Too few words for one analysis must not cost the others.
            report.sections[-1].warning(f"Not computed. {error}")
            report.warnings.append(f"{report.sections[-1].title}: not computed. {error}")
    return finish_report(report, job, cohort, methods + _judge(report, group))


def study_words(job: Job, sources: list[Source]) -> pd.DataFrame:
    """A paradigm of the user's own may make up its words, or their conditions and targets."""
    is_built_in = ":" not in job.paradigm
    try:
        materials = load_materials(job.materials_dir, job.materials)
    except StimulusError:
        if is_built_in:
            raise
        words = pd.DataFrame(columns=[*WORD_ID, "word", "practice"])
    else:
        check_materials(job, sources, materials.words())
        words = load_word_table(job.materials_dir, materials, job.materials, job.models)
    shown = pd.concat([source.words for source in sources])
    if not is_built_in and len(shown):
        shown = shown.drop_duplicates(WORD_ID).set_index(WORD_ID)
        words = words.set_index(WORD_ID)
        if shown.index.isin(words.index).all():
            words.update(shown[["item", "condition", "target"]])
        else:
            features = ["length", "frequency", *["surprisal"] * bool(job.models.surprisal)]
            shown = shown.sort_index().reset_index()
            words = add_features(
                shown, features, job.materials.language, job.models, job.materials_dir
            )
            words = words.set_index(WORD_ID)
        words = words.reset_index()
    return words[~words["practice"].astype(bool)]


def _judge(report: Report, group: Group) -> list[str]:
    """Corrects the findings for each other: the conditions as one family, the rest as another."""
    settings, findings = group.settings, report.findings
    if not findings:
        report.summary = "Nothing was tested, since there are neither conditions nor words."
        return []
    families = [
        [f for f in findings if (f.section == CONDITIONS) == side] for side in (True, False)
    ]
    report.findings = [f for family in families for f in corrected_together(family, settings.alpha)]
    if len(families[1]) / settings.n_permutations >= settings.alpha:
        report.warnings.append(
            f"{settings.n_permutations} permutations are too few for any of {len(families[1])} "
            "tests to be significant. Raise n_permutations in [analysis]."
        )
    apart = ", the conditions and the rest apart" * all(families)
    whose = " They hold for this one person." * group.is_one_person
    report.summary = (
        f"Each p is corrected for the times and electrodes searched and for the other tests "
        f"(Holm{apart}). “Inconclusive” passed only the first correction. A span says roughly when "
        f"an effect lies, not when it starts.{whose}"
    )
    shuffled = (
        " Tests of words shuffled them alike for all participants; running text was rotated "
        "within each text, with its drift and its first and last words controlled for."
    )
    return [
        f"Permutation tests (up to {settings.n_permutations:,} permutations) searched "
        f"{span_text(settings.test_ms)} of the EEG, averaged in {STEP_MS} ms steps, and were "
        "corrected by the maximum of the threshold-free cluster enhancement (TFCE)."
        f"{shuffled * bool(families[1])} The findings were then corrected for each other by Holm's "
        f"method{apart}, at α = {settings.alpha:g}."
    ]
