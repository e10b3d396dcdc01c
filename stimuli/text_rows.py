"""Any file of texts as one table: a row a text, with a `text` column and a unique `id`."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .errors import StimulusError
from .formats.headers import MAX_TITLE_ROWS
from .settings import MaterialsSettings
from .tables import as_position, find_column, keyword, read_table, read_text

# After the English names come those in German, French, Spanish, Italian and Dutch.
_TEXT_NAMES = (
    *("text", "sentence", "texts", "sentences", "passage", "stimulus", "article"),
    *("satz", "sätze", "texte", "phrase", "texto", "oración", "frase", "testo", "tekst", "zin"),
    *("word", "wort"),
)
_ALIASES = {
    "item": ("item_id", "item_number", "item_num", "item_no", "item_nr", "item_nummer"),
    "condition": ("cond", "bedingung", "kondition", "condición", "condizione", "conditie"),
    "target": (
        *("target_word", "critical_word", "zielwort", "kritisches_wort", "targetwort"),
        *("cible", "mot_cible", "palabra_objetivo", "parola_target", "doelwoord"),
    ),
    "list": ("liste", "lista", "lijst"),
    "practice": ("übung", "entraînement", "práctica", "pratica", "oefening"),
    "position": ("zone", "word_number"),
}
_OPTIONAL = ("id", "text_id", "item", "condition", "list", "practice", "target", "position")
_ADVICE = (
    "Add a header row that names it, or choose a column with --column or `column` in study.toml."
)

logger = logging.getLogger(__name__)


def read_text_rows(path: Path, settings: MaterialsSettings) -> pd.DataFrame:
    """The index says where a row is, for messages. Cells are text, or one text a word in tuples."""
    if path.is_dir() or (path.suffix.lower() == ".txt" and not _is_table(path, settings)):
        return _text_files(path, settings.language)
    parts = [part.strip() for part in settings.column.split("+") if part.strip()]
    names = [part.strip("*") for part in parts]
    item = [settings.item_column] if settings.item_column else []
    required = [*(names or ["text"]), *item]
    aliases = _ALIASES | ({} if names else {"text": _TEXT_NAMES[1:]})
    optional = [name for name in _OPTIONAL if not find_column(required, name)]
    table = read_table(path, required, optional, aliases, settings.language, _ADVICE)
    if table.empty:
        raise StimulusError(f"{path.name} has a header but no texts below it.")
    table.index = pd.Index([f"{path.name} row {number}" for number in table.index])
    if item:
        table["item"] = table.pop(item[0])
    if names:
        texts = [_join_cells(row, parts) for row in table[names].itertuples(index=False)]
        table = table.drop(columns=names).rename(columns={"text": "own_text"}).assign(text=texts)
    if "condition" in table:
        table["condition"] = _one_spelling_each(table, path)
    if "position" in table and not table["text"].str.contains(" ").mean() > 0.5:
        table = _gather_words(table)
    return _with_unique_ids(table)


def _is_table(path: Path, settings: MaterialsSettings) -> bool:
    """Excel gives its tab-separated files the ending .txt."""
    lines = read_text(path, settings.language).split("\n")[:MAX_TITLE_ROWS]
    rows = [line.replace('"', "").split("\t") for line in lines if "\t" in line]
    wanted = [settings.column.split("+")[0].strip("* ")] if settings.column else _TEXT_NAMES
    return any(find_column(row, name) for row in rows for name in wanted)


def _text_files(path: Path, language: str) -> pd.DataFrame:
    files = [path]
    if path.is_dir():
        files = [file for file in path.glob("[!.]*") if file.suffix.lower() == ".txt"]
        # text2 comes before text10.
        files.sort(key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(12), file.name))
    if not files:
        raise StimulusError(f"The folder {path} holds no .txt files. Save one for each text.")
    columns = {"id": [f.stem for f in files], "text": [read_text(f, language) for f in files]}
    return pd.DataFrame(columns, index=[file.name for file in files])


def _join_cells(cells: Sequence[str], parts: Sequence[str]) -> str:
    """One text from several columns. A column named as *part* holds the target."""
    return " ".join(
        f"*{cell.strip('*')}*" if cell and part.startswith("*") else cell
        for cell, part in zip(cells, parts, strict=True)
    )


def _one_spelling_each(table: pd.DataFrame, path: Path) -> pd.Series:
    """`Expected` among rows of `expected` is a slip, not a further condition.

    Short codes such as Ab and aB, and spellings that tell an item's variants apart, are meant.
    """
    typed = table["condition"]
    items = table.get("item", table.get("id", table.index.to_series()))
    counts = typed.value_counts().to_dict()
    spellings: dict[str, list[str]] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name != keyword(name), name)):
        spellings.setdefault(keyword(name), []).append(name)
    for key, (usual, *others) in spellings.items():
        rows = typed.isin([usual, *others])
        if others and len(key) > 2 and typed[rows].groupby(items[rows]).nunique().max() == 1:
            logger.warning(f"{path.name}: the condition {others[0]} is read as {usual}.")
            typed = typed.mask(rows, usual)
    return typed


def _gather_words(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a row a word into a row a text, if a column says which text each word is in."""
    name = next((name for name in ("text_id", "id", "item") if name in table), None)
    if name is None or table[name].is_unique:
        return table
    keys = [name, *(["condition"] if name == "item" and "condition" in table else [])]
    for where, position in table["position"].items():
        if as_position(position) is None:
            raise StimulusError(f"{where}: the word's position must be a whole number.")
    table = table.assign(position=table["position"].map(as_position))
    for where in table.index[table.duplicated([*keys, "position"])]:
        raise StimulusError(f"{where}: its text already has a word at this position.")
    rows = {}
    for _, words in table.groupby(keys, sort=False):
        cells = words.sort_values("position").drop(columns="position").to_dict("list")
        rows[words.index[0]] = {
            name: values[0] if name != "text" and len(set(values)) == 1 else tuple(values)
            for name, values in cells.items()
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _with_unique_ids(table: pd.DataFrame) -> pd.DataFrame:
    """Ids as typed. One that is shared by the conditions of an item gains the condition's name."""
    typed = "id" in table
    source = next((name for name in ("id", "text_id", "item") if name in table), None)
    if source:
        for where in table.index[(table[source] == "") & (typed or source == "text_id")]:
            raise StimulusError(f"{where}: the id is empty. Fill it in, or delete the row.")
        ids = table[source].map(str)
        for extra in (None, "condition", "list"):
            if extra in table:
                ids = (ids + "_" + table[extra].map(str)).str.strip("_")
            if ids.is_unique and (table[source] != "").all():
                items = table.get("item", table[source])
                return table.drop(columns=source).assign(id=ids, item=items)
        if typed:
            first, second = ids.index[ids == ids[ids.duplicated()].iloc[0]][:2]
            raise StimulusError(
                f"{second}: the id {table['id'][second]} is already used ({first}). "
                "Give each text its own id, or each variant of an item its own condition."
            )
    return table.assign(id=[str(number) for number in range(1, len(table) + 1)])
