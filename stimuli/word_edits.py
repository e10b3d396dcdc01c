"""Telling a person's changes in words.tsv from what was computed, and moving them to new texts.

A record beside the file holds the cells as they were computed. Whatever differs from it,
or is not in it, is the person's.
"""

import difflib
import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from .atomic import write_atomically
from .errors import StimulusError
from .features.columns import FEATURES, is_flag
from .splitting import bare
from .tables import as_flag, as_number, as_position, read_table

RECORD_NAME = "words.computed.json"
RECORD_VERSION = 1
# A spreadsheet may save fewer decimals than it was given.
SAME_NUMBER = 0.0051
# Words that a spreadsheet rewrites on saving: 007, 8:12, 1/2, true, -ish.
_REWRITABLE = re.compile(r".*\d.*|true|false|[=+\-@'\"].*", re.IGNORECASE)

Cells = dict[str, dict[int, str]]
"""For one text: column, then position, then the cell."""


@dataclass
class Record:
    """What was computed, and from what."""

    words: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, str] = field(default_factory=dict)
    cells: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    """Column, then text id, then a cell for each word."""

    @classmethod
    def read(cls, path: Path) -> "Record":
        """An empty record if there is none to read; every cell then counts as a person's."""
        try:
            stored = json.loads(path.read_bytes())
            return cls(**stored["record"]) if stored["version"] == RECORD_VERSION else cls()
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return cls()

    def write(self, path: Path) -> None:
        stored = {"version": RECORD_VERSION, "record": vars(self)}
        write_atomically(path, json.dumps(stored).encode())


@dataclass
class Edits:
    cells: dict[str, Cells] = field(default_factory=dict)
    """By text id, at the positions of today's materials."""
    columns: list[str] = field(default_factory=list)
    """All the file's columns after the word."""
    n_homeless: int = 0
    """Edits of words that have since changed or gone."""
    is_outdated: bool = True
    """Whether the file's words are other than today's."""


def read_edits(path: Path, record: Record, texts: dict[str, list[str]], language: str) -> Edits:
    """A person's cells in the file at `path`, for the words of `texts`."""
    table = read_table(path, ["text_id", "position", "word"], FEATURES, language=language)
    columns = [name for name in table if name not in ("text_id", "position", "word")]
    known_ids = {*record.words, *texts}
    # A spreadsheet saves the id 007 as 7.
    by_number = {as_number(name): name for name in known_ids if name[:1].isdecimal()}
    by_number.pop(None, None)
    saved: dict[str, dict[int, dict[str, str]]] = {}
    for number, row in zip(table.index, table.to_dict("records"), strict=True):
        where = f"{path.name} row {number}"
        name = str(row["text_id"])
        rows = saved.setdefault(
            name if name in known_ids else by_number.get(as_number(name), name), {}
        )
        if (position := as_position(row["position"])) is None or position in rows:
            raise StimulusError(f"{where}: the position is missing or repeated. Delete the row.")
        rows[position] = row | {
            name: _standard(name, row[name], where) for name in columns if name in FEATURES
        }
    edits = Edits(columns=columns, is_outdated=saved.keys() != texts.keys())
    for text_id, rows in saved.items():
        words = texts.get(text_id, [])
        is_recorded = _matches(rows, record.words.get(text_id, []))
        is_current = _matches(rows, words) and (not is_recorded or record.words[text_id] == words)
        edits.is_outdated |= not is_current or len(rows) != len(words)
        moves = {at: at for at in rows} if is_current else _align(rows, words)
        for name in columns:
            computed = record.cells.get(name, {}).get(text_id) if is_recorded else None
            for position, row in rows.items():
                before = computed[position - 1] if computed else ""
                if _is_same(row[name], before):
                    continue
                # With no record of it, a cell may have been computed from the text as it was.
                is_suspect = name in FEATURES and not before and not is_current
                if position in moves and not (is_suspect and name == "surprisal"):
                    cells = edits.cells.setdefault(text_id, {}).setdefault(name, {})
                    cells[moves[position]] = row[name]
                else:
                    edits.n_homeless += 1
    return edits


def _standard(name: str, cell: str, where: str) -> str:
    """A feature's cell as it would be written, whatever the spreadsheet's language."""
    if is_flag(name):
        if cell and as_flag(cell) is None:
            raise StimulusError(f"{where}: {name} must be 1 or 0, not '{cell}'.")
        return str(int(bool(as_flag(cell)))) if cell else ""
    number = as_number(cell)
    if number is None:
        raise StimulusError(f"{where}: {name} must be a number, not '{cell}'.")
    return cell and ("NA" if math.isnan(number) else f"{number:.10g}")


def _is_same(cell: str, computed: str) -> bool:
    """An emptied cell asks for the computed value again; NA says that there is none."""
    if cell in ("", computed):
        return True
    return bool(computed) and abs(_number(cell) - _number(computed)) < SAME_NUMBER


def _number(cell: str) -> float:
    return math.nan if cell == "NA" else float(cell)


def _matches(rows: dict[int, dict[str, str]], words: list[str]) -> bool:
    """Whether the saved rows are these words, allowing for what a spreadsheet does to them."""
    return all(
        0 < position <= len(words)
        and (row["word"] == words[position - 1] or _REWRITABLE.fullmatch(words[position - 1]))
        for position, row in rows.items()
    )


def _align(rows: dict[int, dict[str, str]], words: list[str]) -> dict[int, int]:
    """The new position of each saved word that is still in the text."""
    positions = sorted(rows)
    old = [bare(rows[position]["word"]).casefold() for position in positions]
    matcher = difflib.SequenceMatcher(None, old, [bare(word).casefold() for word in words])
    return {
        positions[old_start + step]: new_start + step + 1
        for old_start, new_start, size in matcher.get_matching_blocks()
        for step in range(size)
    }
