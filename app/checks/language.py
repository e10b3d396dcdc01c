"""Whether the texts, the instructions and the models are all of the study's language."""

from collections.abc import Iterable, Iterator

from ...experiments.schedule import Schedule
from ...stimuli.features.lexical import language_doubt
from ...stimuli.vectors.names import ModelName
from ..study.language import english_wording
from ..study.settings import StudySettings
from .findings import Finding, listed

# The sentences that only other paradigms show, by the start of their names.
_NATURAL = ("normal", "relation", "example", "validat", "go_on")
_NAMES = ("names", "person", "place", "kind")
_UNUSED = {
    "reading": (*_NATURAL, *_NAMES),
    "natural": ("reading", *_NAMES),
    "names": ("reading", "typing", "true", "false", "ready", *_NATURAL),
}


def check_language(settings: StudySettings, schedules: Iterable[Schedule]) -> Iterator[Finding]:
    language = settings.materials.language
    if settings.paradigm != "names":
        words = [word for schedule in schedules for word in schedule.words["word"]]
        if doubt := language_doubt(words, language):
            yield Finding("problem", doubt)
    if language == "en":
        return
    unused = _UNUSED.get(settings.paradigm, ())
    if english := [n for n in english_wording(settings.wording) if not n.startswith(unused)]:
        yield Finding(
            "warning",
            f"The participant would read English. Translate these under [wording] in study.toml: "
            f"{', '.join(english)}.",
        )


def check_model_language(settings: StudySettings) -> Iterator[Finding]:
    language, models = settings.materials.language, settings.models
    if language == "en":
        return
    named = [model for model in (models.surprisal, *models.vectors) if model]
    if english := [model for model in named if ModelName.parse(model).is_english_only]:
        yield Finding(
            "warning",
            f"{listed(english)} learned English only, and the study's language is '{language}'. "
            "Name another model under [models] in study.toml.",
        )
    if not models.surprisal and settings.paradigm != "names":
        yield Finding(
            "note",
            "Words get no surprisal, since the default model knows English only. For it, set "
            f"surprisal under [models] to a Hugging Face text-generation model of '{language}'.",
        )
