"""Fetching a study's models ahead of time, so that a run and its analysis need no internet."""

from pathlib import Path

from .errors import StimulusError
from .features.tagger import load_tagger
from .settings import MaterialsSettings, ModelSettings
from .vectors.names import locate_model
from .vectors.words import fetch


def fetch_study_models(
    materials_dir: Path, materials_settings: MaterialsSettings, model_settings: ModelSettings
) -> list[str]:
    """Raises for a language model that cannot be had. Returns notes on what one can do without."""
    for model in filter(None, [model_settings.surprisal, *model_settings.vectors]):
        fetch(locate_model(model, materials_dir))
    try:
        load_tagger(materials_settings.language, model_settings.tagger)
    except StimulusError as error:
        return [str(error)]
    return []
