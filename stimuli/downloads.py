"""Fetching a study's models ahead of time, so that a run and its analysis need no internet."""

from pathlib import Path

from .errors import StimulusError
from .features.columns import Sources
from .features.tagger import require_tagger
from .materials import load_materials
from .settings import MaterialsSettings, ModelSettings
from .vectors.names import locate_model
from .vectors.words import fetch


def fetch_study_models(
    materials_dir: Path, materials_settings: MaterialsSettings, model_settings: ModelSettings
) -> list[str]:
    """Raises for a language model that cannot be had. Returns notes on what one can do without."""
    for model in filter(None, [model_settings.surprisal, *model_settings.vectors]):
        fetch(locate_model(model, materials_dir))
    notes, language = [], materials_settings.language
    try:
        require_tagger(language, model_settings.tagger)
    except StimulusError as error:
        notes.append(str(error))
    try:
        materials = load_materials(materials_dir, materials_settings)
    # A names study has no texts, and faults in them are reported where they are used.
    except StimulusError:
        return notes
    if Sources(language, model_settings, materials_dir, materials).asks_questions():
        from .qa.checks import fetch_answerer

        try:
            fetch_answerer(locate_model(model_settings.answerer, materials_dir))
        except StimulusError as error:
            notes.append(str(error))
    return notes
