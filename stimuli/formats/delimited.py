"""Rows of a CSV or TSV file, whether a spreadsheet wrote it or a person typed it.

The `csv` module takes every opening quotation mark for quoting, and so drops it or swallows the
rows that follow. Sentences often start with one.
"""

import re
from collections.abc import Iterator

SEPARATORS = "\t;,|"
# Stands in for the separator of a file with one column, whose commas belong to the text.
NO_SEPARATOR = "\0"


def split_rows(text: str, separator: str, width: int = 0) -> Iterator[list[str]]:
    """The cells of each row. `width` is the number of columns, once the header has given it."""
    end_of_cell = rf"{re.escape(separator)}\n"
    cell = re.compile(rf' *"((?:[^"]++|"")*+)" *(?![^{end_of_cell}])|([^{end_of_cell}]*)')
    start = 0
    while start < len(text):
        line_end = _line_end(text, start)
        line = text[start:line_end]
        if '"' not in line:
            cells, end = line.split(separator), line_end
        else:
            cells, end = _quoted_row(text, start, cell)
            if end > line_end and _are_whole_rows(text[start:end], separator, width):
                cells, end = _quoted_row(line, 0, cell)[0], line_end
        yield cells
        start = end + 1


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _quoted_row(text: str, start: int, cell: re.Pattern[str]) -> tuple[list[str], int]:
    cells = []
    while match := cell.match(text, start):
        quoted, plain = match.groups()
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        start = match.end()
        if text[start : start + 1] in ("", "\n"):
            break
        start += 1
    return cells, start


def _are_whole_rows(lines: str, separator: str, width: int) -> bool:
    """Whether a quotation that opens on one line and closes on a later one spans full rows."""
    filled = [line for line in lines.split("\n") if line.strip()]
    return width > 1 and all(line.count(separator) == width - 1 for line in filled)
