"""What follows from a study's language: English defaults give way, and the user's choices stay."""

import tomllib
from pathlib import Path
from typing import Any

from ... import experiments
from ...experiments.settings import WordingSettings
from ...stimuli.settings import ModelSettings
from .settings import StudySettings

EXPERIMENTS_DIR = Path(experiments.__file__).parent
MULTILINGUAL_VECTORS = "google-bert/bert-base-multilingual-cased"


def localised(settings: StudySettings) -> StudySettings:
    language, models, default = settings.materials.language, settings.models, ModelSettings()
    if language == "en":
        return settings
    for_language: dict[str, Any] = {}
    if models.surprisal == default.surprisal:
        for_language["surprisal"] = ""
    if models.vectors == default.vectors:
        for_language["vectors"] = [MULTILINGUAL_VECTORS]
    path = EXPERIMENTS_DIR / "translations" / f"{language}.toml"
    translation = _read(path) if path.is_file() else {}
    english = english_wording(settings.wording)
    translated = {name: translation[name] for name in english if name in translation}
    return settings.model_copy(
        update={
            "models": models.model_copy(update=for_language),
            "wording": settings.wording.model_copy(update=translated),
        }
    )


def english_wording(wording: WordingSettings) -> list[str]:
    """The names of the sentences that still read as the defaults or a template have them."""
    templates = EXPERIMENTS_DIR.glob("templates/*/study.toml")
    stock = [WordingSettings().model_dump(), *(_read(t).get("wording", {}) for t in templates)]
    return [
        name
        for name, sentence in wording
        if name != "fixation" and any(sentence == each.get(name) for each in stock)
    ]


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
