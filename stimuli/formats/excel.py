"""Rows of an Excel workbook, with each cell as the text that was typed into it."""

import datetime
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from ..errors import StimulusError

MAX_UNPACKED_BYTES = 100_000_000
MAX_CELLS = 5_000_000


class AlteredCell(str):
    """A cell whose typed text is lost, because the spreadsheet made a date or an error of it."""

    problem: str


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of each visible sheet, from row 1."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise StimulusError(
                    f"{path.name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. "
                    "Copy the materials into a workbook of their own."
                )
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise StimulusError(
            f"{path.name} is not an Excel workbook, or is damaged or locked by a password. "
            "Open it and save it again as .xlsx or CSV."
        ) from error
    return {
        sheet.title: _rows(sheet, path)
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible"
    }


def _rows(sheet: Any, path: Path) -> list[list[str]]:
    # iter_rows would create every cell up to the farthest one that was ever formatted.
    filled = {at: cell for at, cell in sheet._cells.items() if cell.value is not None}
    n_rows = max((row for row, _ in filled), default=0)
    n_columns = max((column for _, column in filled), default=0)
    if n_rows * n_columns > MAX_CELLS:
        raise StimulusError(
            f"{path.name}: sheet {sheet.title} spans more than {MAX_CELLS:,} cells. "
            "Copy the materials into a new sheet."
        )
    rows = [[""] * n_columns for _ in range(n_rows)]
    for (row, column), cell in filled.items():
        rows[row - 1][column - 1] = _as_typed(cell)
    # An item number is often merged down across its conditions.
    for merged in sheet.merged_cells.ranges:
        if (merged.min_row, merged.min_col) in filled:
            for row in rows[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _as_typed(cell: Any) -> str:
    value = cell.value
    is_date = isinstance(value, datetime.date | datetime.time | datetime.timedelta)
    if is_date or cell.data_type == "e":
        altered = AlteredCell(str(value).removesuffix(" 00:00:00"))
        kind = "a date or time" if is_date else "an error"
        altered.problem = f"the spreadsheet turned cell {cell.coordinate} into {kind} ({altered})"
        return altered
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if re.fullmatch("0+", cell.number_format) and value == int(value):
            return str(int(value)).zfill(len(cell.number_format))
        return f"{value:.15g}"
    return str(value).replace("_x000D_", "")
