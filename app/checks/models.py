"""The study's language models: fetched now, so that a run needs no internet."""

from collections.abc import Iterator

from ...stimuli.hub import fetch_model
from ...stimuli.vectors.names import ModelName, locate_model
from ...stimuli.vectors.static import fetch_vectors
from ...stimuli.word_table import load_word_table
from .findings import Finding, listed
from .plan import Plan


def check_models(plan: Plan) -> Iterator[Finding]:
    study, settings = plan.study, plan.study.settings
    models = [model for model in (settings.models.surprisal, *settings.models.vectors) if model]
    for model in models:
        name = ModelName.parse(locate_model(model, study.materials_dir))
        if name.is_static:
            fetch_vectors(name)
        else:
            fetch_model(name.source)
    yield Finding("ok", f"On this computer, so that a run needs no internet: {listed(models)}.")
    if plan.materials:
        table = load_word_table(
            study.materials_dir, plan.materials, settings.materials, settings.models
        )
        yield Finding("ok", "materials/words.tsv holds each word's features, for you to review.")
        yield from (Finding("note", note) for note in table.attrs["notes"])
