"""A study's texts and questions, and the words with the ids that everything else joins on."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .errors import StimulusError
from .questions import Question, read_questions, take_questions
from .settings import MaterialsSettings
from .splitting import bare, lacks_boundaries, split_words
from .tables import as_flag, column_key
from .text_rows import read_text_rows

__all__ = ["Materials", "Question", "Text", "load_materials", "read_materials", "read_texts"]

MAX_WORDS = 1_000_000
MAX_WORD_LETTERS = 500
WORD_ID = ["text_id", "position"]
WORD_COLUMNS = [*WORD_ID, "word", "item", "condition", "target", "practice"]
_RESERVED = {column_key(name) for name in (*WORD_COLUMNS, "length", "frequency", "surprisal")}
_ENDINGS = (".csv", ".tsv", ".xlsx", ".txt", ".json", ".jsonl", ".xls", ".ods", "")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Text:
    id: str
    words: tuple[str, ...]
    condition: str = ""
    item: str = ""
    """What the variants of one item share. A text that was read without one has its own id."""
    list: str = ""
    """The list that the materials put it in, or "" to leave that to the paradigm."""
    targets: tuple[int, ...] = ()
    """The positions of the marked words, from 1."""
    practice: bool = False
    columns: dict[str, Any] = field(default_factory=dict)
    """The user's other cells: text, or a tuple of texts with one for each word."""


@dataclass(frozen=True)
class Materials:
    texts: tuple[Text, ...]
    questions: tuple[Question, ...] = ()

    def words(self) -> pd.DataFrame:
        """A row a word: WORD_COLUMNS, then the user's own columns as text."""
        own = {name: None for text in self.texts for name in text.columns}
        columns: dict[str, list] = {name: [] for name in (*WORD_COLUMNS, *own)}
        for text in self.texts:
            positions = range(1, len(text.words) + 1)
            cells = text.columns | {
                "text_id": text.id,
                "position": tuple(positions),
                "word": tuple(text.words),
                "item": text.item or text.id,
                "condition": text.condition,
                "target": tuple(position in text.targets for position in positions),
                "practice": text.practice,
            }
            for name, values in columns.items():
                cell = cells.get(name, "")
                values.extend(cell if isinstance(cell, tuple) else [cell] * len(positions))
        return pd.DataFrame(columns)


def load_materials(materials_dir: Path, settings: MaterialsSettings) -> Materials:
    """The practice texts, then the study's texts, with the questions of both."""
    path = find_file(materials_dir, settings.texts)
    if path is None:
        raise StimulusError(
            f"There is no file called {settings.texts} in {materials_dir}. Name yours texts.xlsx, "
            "texts.csv or texts.txt, or give its name as `texts` under [materials] in study.toml."
        )
    main = read_materials(path, settings)
    practice = Materials(())
    if practice_path := _optional_file(materials_dir, settings, "practice"):
        taken = {name for text in main.texts for name in (text.id, text.item)}
        practice = _read_practice(practice_path, settings, taken)
    texts, questions = practice.texts + main.texts, practice.questions + main.questions
    if questions_path := _optional_file(materials_dir, settings, "questions"):
        text_ids: dict[str, list[str]] = {}
        for text in texts:
            text_ids.setdefault(text.item, []).append(text.id)
        text_ids |= {text.id: [text.id] for text in texts}
        questions += tuple(read_questions(questions_path, text_ids, settings.language))
    if settings.only:
        by_id = {text.id: text for text in main.texts}
        if unknown := [name for name in settings.only if name not in by_id]:
            raise StimulusError(
                f"`only` in study.toml names {unknown[0]}, which {path.name} lacks."
            )
        texts = practice.texts + tuple(by_id[name] for name in dict.fromkeys(settings.only))
    kept = {text.id for text in texts}
    return Materials(texts, tuple(question for question in questions if question.text_id in kept))


def read_texts(path: Path | str, column: str | None = None) -> tuple[Text, ...]:
    """The texts of one file, or of a folder of .txt files."""
    return read_materials(Path(path), MaterialsSettings(column=column or "")).texts


def read_materials(path: Path, settings: MaterialsSettings) -> Materials:
    """The texts of one file, with any questions that stand in columns beside them."""
    table = read_text_rows(path, settings)
    texts, questions, n_words = {}, [], 0
    for where, cells in zip(table.index, table.to_dict("records"), strict=True):
        questions += take_questions(cells["id"], cells, where)
        texts[where] = _text(cells, settings.word_separator, where)
        n_words += len(texts[where].words)
        if n_words > MAX_WORDS:
            raise StimulusError(f"{path.name} is over the limit of {MAX_WORDS:,} words.")
    return Materials(tuple(_with_named_targets(texts, path)), tuple(questions))


def find_file(folder: Path, name: str) -> Path | None:
    """The file that a setting names, in any letter case and with or without its ending."""
    path = folder / name
    if path.is_file():
        return path
    names = {path.name.casefold() + ending for ending in _ENDINGS}
    found = sorted(file for file in path.parent.glob("*") if file.name.casefold() in names)
    if len(found) > 1:
        raise StimulusError(
            f"{path.parent} holds both {found[0].name} and {found[1].name}. Delete the one that "
            "is out of date, or give the full name under [materials] in study.toml."
        )
    return found[0] if found else None


def _optional_file(folder: Path, settings: MaterialsSettings, setting: str) -> Path | None:
    """A file may be absent under its default name, but not under one that the user gave."""
    name = getattr(settings, setting)
    path = find_file(folder, name) if name else None
    if path is None and name not in ("", setting):
        raise StimulusError(f"There is no file {folder / name}. Correct `{setting}` in study.toml.")
    return path


def _read_practice(path: Path, settings: MaterialsSettings, taken: set[str]) -> Materials:
    settings = settings.model_copy(update={"item_column": ""})
    try:
        practice = read_materials(path, settings)
    except StimulusError:
        # The practice file need not follow the columns of the main one.
        practice = read_materials(path, settings.model_copy(update={"column": ""}))
    clash = any(text.id in taken or text.item in taken for text in practice.texts)
    prefix = "practice_" if clash else ""
    return Materials(
        tuple(
            replace(text, id=prefix + text.id, item=prefix + text.item, practice=True)
            for text in practice.texts
        ),
        tuple(replace(each, text_id=prefix + each.text_id) for each in practice.questions),
    )


def _text(cells: dict[str, Any], separator: str, where: str) -> Text:
    source = cells.pop("text")
    words, targets = (source, ()) if isinstance(source, tuple) else split_words(source, separator)
    if not words or not all(words):
        raise StimulusError(f"{where}: the text is empty. Fill it in or delete it.")
    for word in words:
        if not separator and lacks_boundaries(word):
            raise StimulusError(
                f"{where}: {word[:20]} has no word boundaries. Put a space or | between the words."
            )
        if len(word) > MAX_WORD_LETTERS:
            raise StimulusError(f"{where}: a word has more than {MAX_WORD_LETTERS} letters.")
    if isinstance(flags := cells.get("target"), tuple):
        targets = tuple(position for position, flag in enumerate(flags, 1) if as_flag(flag))
        del cells["target"]
    text_id = cells.pop("id")
    condition, item, list_name, practice = (
        cells.pop(name) if isinstance(cells.get(name), str) else ""
        for name in ("condition", "item", "list", "practice")
    )
    if practice and as_flag(practice) is None:
        raise StimulusError(f"{where}: practice must be yes, no or empty.")
    is_practice = bool(as_flag(practice)) or condition.casefold() in ("practice", "übung")
    own = {f"own_{name}" if column_key(name) in _RESERVED else name: cells[name] for name in cells}
    return Text(text_id, words, condition, item or text_id, list_name, targets, is_practice, own)


def _with_named_targets(texts: dict[str, Text], path: Path) -> list[Text]:
    """Mark the words that a `target` column names, where no asterisks have done so."""
    places = {
        where: _find_phrase(text.words, text.columns["own_target"])
        for where, text in texts.items()
        if text.columns.get("own_target") and not text.targets
    }
    if places and sum(map(bool, places.values())) <= len(places) / 2:
        logger.warning(
            f"{path.name}: the texts do not contain the words of the target column, so none is "
            "marked. If a text is spread over columns, set column = 'sentence+*target*+ending'."
        )
        return list(texts.values())
    for where, found in places.items():
        if len(found) != 1:
            raise StimulusError(
                f"{where}: the target '{texts[where].columns['own_target']}' is "
                f"{'more than once' if found else 'not'} in the text. "
                "Correct it, or put asterisks around the word in the text, *like this*."
            )
    return [
        replace(text, targets=places[where][0]) if where in places else text
        for where, text in texts.items()
    ]


def _find_phrase(words: tuple[str, ...], phrase: str) -> list[tuple[int, ...]]:
    """The positions of each occurrence of the phrase."""
    plain = [bare(word).casefold() for word in words]
    wanted = [bare(word).casefold() for word in split_words(phrase)[0]]
    starts = (at for at in range(len(plain)) if plain[at : at + len(wanted)] == wanted)
    return [tuple(range(start + 1, start + len(wanted) + 1)) for start in starts]
