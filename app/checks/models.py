"""The study's language models: fetched now, so that a run needs no internet."""

from collections.abc import Iterator

from ...stimuli.downloads import fetch_study_models
from ...stimuli.word_table import load_word_table
from .findings import Finding, listed
from .plan import Plan


def check_models(plan: Plan) -> Iterator[Finding]:
    study, settings = plan.study, plan.study.settings
    models = [model for model in (settings.models.surprisal, *settings.models.vectors) if model]
    notes = fetch_study_models(study.materials_dir, settings.materials, settings.models)
    yield Finding("ok", f"On this computer, so that a run needs no internet: {listed(models)}.")
    if plan.materials:
        table = load_word_table(
            study.materials_dir, plan.materials, settings.materials, settings.models
        )
        yield Finding("ok", "materials/words.tsv holds each word's features, for you to review.")
        notes = table.attrs["notes"]
    yield from (Finding("note", note) for note in notes)
