"""materials/words.tsv: each word's features, computed once and then open to correction."""

import logging
import shutil
from itertools import count
from pathlib import Path

import pandas as pd

from .errors import StimulusError
from .features.columns import FAMILIES, FEATURES, Family, Sources, add_features, is_flag
from .features.lexical import language_doubt
from .materials import WORD_COLUMNS, WORD_ID, Materials
from .settings import MaterialsSettings, ModelSettings
from .tables import as_flag, as_numbers, write_table
from .word_edits import RECORD_NAME, Edits, Record, read_edits

__all__ = ["add_features", "load_word_table"]

logger = logging.getLogger(__name__)


def load_word_table(
    materials_dir: Path,
    materials: Materials,
    materials_settings: MaterialsSettings,
    model_settings: ModelSettings,
) -> pd.DataFrame:
    """`materials.words()` with the features of words.tsv, which is first brought up to date.

    Changed texts and settings are computed again, and a person's edits stay. The user's columns
    become numbers where they hold nothing else. A feature that cannot be had, as with no tagger,
    is left out; `attrs["notes"]` says so, in sentences for a report.
    """
    path, record_path = materials_dir / "words.tsv", materials_dir / RECORD_NAME
    words = materials.words().rename(columns={name: f"own_{name}" for name in FEATURES})
    if doubt := language_doubt(words["word"], materials_settings.language):
        raise StimulusError(doubt)
    texts = {text.id: list(text.words) for text in materials.texts}
    sources = Sources(materials_settings.language, model_settings, materials_dir, materials)
    old = Record.read(record_path)
    edits = read_edits(path, old, texts, sources.language) if path.exists() else Edits()
    new, notes = Record(words=texts), []
    for family in FAMILIES:
        notes += _update(family, words, sources, old, new, edits)
    table = words[[*WORD_ID, "word"]].copy()
    for name in dict.fromkeys([*FEATURES, *edits.columns]):
        cells = _merged(name, new, edits)
        if any(cells) or name in edits.columns:
            table[name] = cells
    n_typed = sum(len(cells.get("surprisal", ())) for cells in edits.cells.values())
    if n_typed and model_settings.surprisal:
        notes.append(
            f"The surprisal of {n_typed} word(s) is as typed in words.tsv, not from "
            f"{model_settings.surprisal}. Empty a cell to have it computed."
        )
    if edits.n_homeless:
        notes.append(
            f"{edits.n_homeless} edited cell(s) of words.tsv belong to words that have changed. "
            f"They are kept in {_back_up(path).name}."
        )
    if edits.is_outdated or new != old or list(table)[3:] != edits.columns:
        # In this order, a failure in between can only make computed cells look edited.
        write_table(table, path, for_excel=True)
        new.write(record_path)
    for note in notes:
        logger.warning(note)
    result = _typed(words, table)
    result.attrs["notes"] = notes
    return result


def _update(
    family: Family, words: pd.DataFrame, sources: Sources, old: Record, new: Record, edits: Edits
) -> list[str]:
    """Put the family's cells into `new`, computing them only if the old ones will not do."""
    notes, recipe = [], family.recipe(sources)
    unchanged = [name for name in new.words if old.words.get(name) == new.words[name]]
    for name in family.names:
        is_same = old.recipes.get(name) == recipe
        before = old.cells.get(name, {}) if is_same else {}
        new.recipes[name] = recipe
        new.cells[name] = {text_id: before[text_id] for text_id in unchanged if text_id in before}
        n_edits = sum(len(cells.get(name, ())) for cells in edits.cells.values())
        if n_edits and name in old.recipes and not is_same and name != "surprisal":
            notes.append(
                f"The settings for {name} have changed, but {n_edits} edited cell(s) of words.tsv "
                "stay as they are. Empty a cell to have it computed."
            )
    if all(all(_merged(name, new, edits)) for name in family.names) or not family.applies(sources):
        return notes
    try:
        values = family.compute(words, sources)
    except StimulusError as error:
        if family.is_demanded(sources):
            raise
        lacking = [name for name in family.names if not all(_merged(name, new, edits))]
        return [*notes, f"Left out of the word table: {', '.join(lacking)}. {error}"]
    for name in family.names:
        cells = iter(values[name].astype(float).round(4).map(_cell))
        new.cells[name] = {
            text_id: [next(cells) for _ in text] for text_id, text in new.words.items()
        }
    return notes


def _cell(value: float) -> str:
    return "NA" if pd.isna(value) else f"{value:.10g}"


def _merged(name: str, record: Record, edits: Edits) -> list[str]:
    """A column's cells for all words: the person's, else the computed ones, else empty."""
    cells = []
    for text_id, words in record.words.items():
        computed = record.cells.get(name, {}).get(text_id) or [""] * len(words)
        edited = edits.cells.get(text_id, {}).get(name, {})
        cells += [edited.get(position, cell) for position, cell in enumerate(computed, start=1)]
    return cells


def _typed(words: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    result = words.copy()
    added = [name for name in list(table)[3:] if name not in FEATURES]
    for name in added:
        if name in words:
            raise StimulusError(f"The texts and words.tsv both have a column {name}. Rename one.")
        result[name] = table[name]
    for name in [name for name in result if name not in WORD_COLUMNS]:
        if (numbers := as_numbers(result[name])) is not None:
            result[name] = numbers
    for name in [name for name in table if is_flag(name) and name in added]:
        result[name] = table[name].map(lambda cell: bool(as_flag(cell)))
    for name in FEATURES:
        if name in table and all(table[name]):
            numbers = pd.to_numeric(table[name], errors="coerce")
            result[name] = numbers.astype(bool) if is_flag(name) else numbers
    return result


def _back_up(path: Path) -> Path:
    backups = (path.with_name(f"words.before-{number}.tsv") for number in count(1))
    return Path(shutil.copy2(path, next(backup for backup in backups if not backup.exists())))
