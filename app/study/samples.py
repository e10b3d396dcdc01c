"""A template's sample files, which must not reach a participant beside someone's own texts."""

from pathlib import Path

from ...stimuli.materials import find_file, read_materials, read_texts
from ...stimuli.settings import MaterialsSettings
from ..errors import StudyError
from .language import EXPERIMENTS_DIR


def refuse_leftover_samples(folder: Path, settings: MaterialsSettings) -> None:
    texts = find_file(folder, settings.texts)
    leftovers = []
    if texts and (sample := _sample_of(_find(folder, settings.questions))):
        sample_words = {text.words for text in read_texts(sample.with_name("texts.csv"))}
        if not any(text.words in sample_words for text in read_materials(texts, settings).texts):
            leftovers.append(f"{sample.name} holds the questions on the sample texts")
    is_foreign = settings.language != "en" and not _sample_of(texts)
    if is_foreign and (sample := _sample_of(_find(folder, settings.practice))):
        leftovers.append(f"{sample.name} holds the English sample practice")
    if leftovers:
        them = "them" if len(leftovers) > 1 else "it"
        raise StudyError(f"In {folder}, {' and '.join(leftovers)}. Delete or rewrite {them}.")


def _find(folder: Path, name: str) -> Path | None:
    return find_file(folder, name) if name else None


def _sample_of(path: Path | None) -> Path | None:
    """The template's file of which `path` is an unchanged copy."""
    if path is None or path.suffix != ".csv":
        return None
    for sample in EXPERIMENTS_DIR.glob("templates/*/materials/*.csv"):
        is_alike = sample.name == path.name and sample.stat().st_size == path.stat().st_size
        if is_alike and sample.read_bytes() == path.read_bytes():
            return sample
    return None
