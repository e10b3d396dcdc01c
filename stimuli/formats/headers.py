"""Finding the header among a table's first rows, however its names are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from .delimited import NO_SEPARATOR, SEPARATORS, split_rows

MAX_TITLE_ROWS = 50


def column_key(name: str) -> str:
    """A column's name without the differences that people do not mean: case, spaces and dashes."""
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFC", name)).casefold()


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column that a user means by `name`."""
    columns = list(columns)
    loose = (column for column in columns if column_key(column) == column_key(name))
    return name if name in columns else next(loose, None)


def match_columns(header: list[str], spellings: Mapping[str, Sequence[str]]) -> dict[int, str]:
    """The index of each column that was asked for and is there."""
    found: dict[int, str] = {}
    for name, options in spellings.items():
        free = {cell.strip(): at for at, cell in reversed([*enumerate(header)]) if at not in found}
        matches = (find_column(free, option) for option in options)
        if match := next(filter(None, matches), None):
            found[free[match]] = name
    return found


def find_header(
    rows: Iterable[list[str]], spellings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> tuple[tuple[int, int, int], int]:
    """How well the best of the first rows serves as the header, and its index."""
    filled = ((at, row) for at, row in enumerate(rows) if any(map(str.strip, row)))
    best = (-1, 0, 0), 0
    for at, row in islice(filled, MAX_TITLE_ROWS):
        names = set(match_columns(row, spellings).values())
        width = sum(bool(cell.strip()) for cell in row)
        # With no name to go by, the header is the first row that is wider than a title.
        score = len(names.intersection(required)), len(names), min(width, 2)
        if score > best[0]:
            best = score, at
    return best


def delimited_rows(
    text: str, spellings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> list[list[str]]:
    """The rows under the separator that makes the best header."""
    choices = []
    for separator in (NO_SEPARATOR, *SEPARATORS):
        score, at = find_header(split_rows(text, separator), spellings, required)
        header = next(islice(split_rows(text, separator), at, None), [])
        choices.append(((*score[:2], -at if score[1] else 0, len(header)), separator))
    (*_, width), separator = max(choices, key=lambda choice: choice[0])
    return list(split_rows(text, separator, width))
