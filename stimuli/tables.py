"""The one reader of users' text files and tables, and the one writer of TSV."""

import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

import chardet
import pandas as pd

from .atomic import write_atomically
from .errors import StimulusError
from .formats.excel import AlteredCell, read_sheets
from .formats.frank import read_records
from .formats.headers import column_key, delimited_rows, find_column, find_header, match_columns

__all__ = [
    "as_flag", "as_number", "as_numbers", "as_position", "column_key", "find_column",
    "flag_column", "keyword", "read_table", "read_text", "write_table",
]  # fmt: skip

MAX_FILE_BYTES = 100_000_000

# A short file fits many code pages. Offering only the one that Windows uses for the study's
# language, beside scripts that cannot be mistaken for it, is what makes the detection reliable.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 cp932 cp1251"
_CODE_PAGES = {
    **dict.fromkeys(("cs", "hr", "hu", "pl", "ro", "sk", "sl"), "cp1250"),
    **dict.fromkeys(("et", "lt", "lv"), "cp1257"),
    **dict.fromkeys(("ar", "fa", "ur"), "cp1256"),
    **{"el": "cp1253", "tr": "cp1254", "he": "cp1255", "th": "cp874", "ko": "cp949", "zh": "big5"},
}
# What text looks like in the wrong code page: mixed alphabets, or signs in place of accents.
_GARBLED = re.compile(
    r"[À-ÿ]{4}|[a-z]{2}[Ѐ-џ]|[Ѐ-џ][a-z]{2}|[a-z][ŽŸŒ‡ˆ§]|[A-Za-z][ŽŸ•Õ][a-z]|[\ue000-\uf8ff]"
)
_OTHER_FORMATS = (".xls", ".ods", ".numbers", ".doc", ".docx", ".odt", ".pages", ".pdf", ".rtf")
_NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"
# What a spreadsheet would run as a formula. Numbers and bare dashes are harmless.
_FORMULA = re.compile(rf"'*(?!(?:{_NUMBER}|[+-]+)\Z)[=+\-@]")
_MISSING = ("", "na", "n/a", "nan", "#n/a", "null", "-")
_YES = (
    *("1", "1.0", "true", "t", "yes", "y", "x", "wahr", "richtig", "ja", "j", "vrai", "oui"),
    *("sí", "sì", "verdadero", "vero", "waar", "是"),
)
_NO = (
    *("0", "0.0", "false", "f", "no", "n", "falsch", "nein", "faux", "non"),
    *("falso", "nee", "onwaar", "否"),
)

logger = logging.getLogger(__name__)


def read_text(path: Path | str, language: str = "en") -> str:
    """The text of a file, with plain line ends. `language` helps with old Windows encodings."""
    path = _readable(path)
    return decode_text(path.read_bytes(), path.name, language)


def decode_text(data: bytes, name: str, language: str = "en") -> str:
    """`name` says in an error where the bytes came from."""
    candidates = [*_ENCODINGS.split(), _CODE_PAGES.get(language, "cp1252")]
    encoding = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=candidates, no_match_encoding="utf-8"
    )["encoding"]
    text = data.decode(encoding or "utf-8", errors="replace")
    if damage := re.search("[\ufffd\0]", text):
        line = text.count("\n", 0, damage.start()) + 1
        raise StimulusError(
            f"{name} line {line} holds something that is not text. "
            "Correct it, or save the file again as UTF-8."
        )
    is_old = not (encoding or "utf").lower().startswith(("utf", "ascii"))
    if is_old and (garbled := _GARBLED.search(text)):
        line = text.count("\n", 0, garbled.start()) + 1
        raise StimulusError(
            f"{name} line {line} is in an old encoding that cannot be read for certain. "
            f"Save the file again as UTF-8, or set the language if it is not '{language}'."
        )
    return re.sub(r"\r+\n?", "\n", text.replace("\ufeff", "").rstrip("\x1a"))


def read_table(
    path: Path | str,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    language: str = "en",
    advice: str = "Rename a column, or add a header row that names it.",
) -> pd.DataFrame:
    """A CSV, TSV, Excel or JSON table as text cells, indexed by the row numbers that a user sees.

    The header is the first row with the `required` columns. These and the `optional` ones are
    found in any letter case or under their `aliases`, and are returned as they were asked for.
    Other columns keep their own names. `advice` ends the message about a missing column.
    """
    path = _readable(path)
    spellings = {name: [name, *(aliases or {}).get(name, ())] for name in (*required, *optional)}
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        sheets = read_sheets(path)
    elif path.suffix.lower() in (".json", ".jsonl"):
        sheets = {"": read_records(read_text(path, language), path)}
    else:
        sheets = {"": delimited_rows(read_text(path, language), spellings, required)}
    headers = {name: find_header(rows, spellings, required) for name, rows in sheets.items()}
    best = max(headers, key=lambda name: headers[name][0][0], default="")
    if not any(map(any, sheets.get(best, []))):
        raise StimulusError(f"{path.name} is empty. It needs a header row and rows below it.")
    (n_found, *_), at = headers[best]
    header = [cell.strip() for cell in sheets[best][at]]
    found = match_columns(header, spellings)
    if missing := [name for name in required if name not in found.values()]:
        present = ", ".join(cell[:30] for cell in header[:20] if cell)
        raise StimulusError(
            f"{path.name} has no column called {' or '.join(spellings[missing[0]][:2])}; row "
            f"{at + 1} holds: {present}. {advice}"
        )
    if required and sum(score[0] == n_found for score, _ in headers.values()) > 1:
        logger.warning(f"{path.name}: only the sheet {best} is read.")
    return _frame(sheets[best], at, found, path)


def as_number(cell: str) -> float | None:
    """The number in a cell, with a decimal point or comma: NaN if it is blank, None if text."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if cell.casefold() in _MISSING:
        return float("nan")
    if re.fullmatch(rf"{_NUMBER} ?%", cell):
        return float(cell[:-1].replace(",", ".")) / 100
    return float(cell.replace(",", ".")) if re.fullmatch(_NUMBER, cell) else None


def as_numbers(cells: pd.Series) -> pd.Series | None:
    """A column as floats, or None unless it holds numbers and blanks only.

    Codes such as 007 are not numbers. Nor is 1,234, unless other cells show the comma is decimal.
    """
    texts = cells.fillna("").astype(str)
    numbers = {cell: as_number(cell) for cell in texts.unique()}
    commas = [cell for cell in numbers if "," in cell]
    if (
        None in numbers.values()
        or any(re.match(r"0\d", cell) for cell in numbers)
        or (commas and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cell) for cell in commas))
    ):
        return None
    values = texts.map(numbers).astype(float)
    return values if values.notna().any() else None


def as_position(cell: str) -> int | None:
    """A word's number in its text, written as 3 or 3.0; None for anything else."""
    number = as_number(cell)
    return int(number) if number is not None and number >= 0 and number.is_integer() else None


def keyword(cell: str) -> str:
    """A cell that names one of a few choices, without letter case or a full stop after it."""
    return unicodedata.normalize("NFKC", cell).strip().removesuffix(".").casefold()


def as_flag(cell: str) -> bool | None:
    """Yes or no, however it is spelled; None for anything else."""
    cell = keyword(cell)
    return True if cell in _YES else False if cell in _NO else None


def flag_column(table: pd.DataFrame, column: str, path: Path) -> list[bool]:
    """A yes-or-no column of a table from `read_table`. Blank cells, or no such column, mean no."""
    cells = table.get(column, pd.Series("", index=table.index))
    for row, cell in cells.items():
        if cell and as_flag(cell) is None:
            raise StimulusError(f"{path.name} row {row}: {column} must be yes, no or empty.")
    return [bool(as_flag(cell)) for cell in cells]


def write_table(
    frame: pd.DataFrame,
    target: Path | str | TextIO,
    missing: str = "",
    for_excel: bool = False,
    separator: str = "\t",
) -> None:
    """Write TSV. Text that a spreadsheet would run gets an apostrophe, which `read_table` drops.

    `for_excel` adds the byte-order mark without which Excel garbles accents.
    """
    safe = frame.rename(columns=_defuse)
    for index, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(index, _defused(safe.iloc[:, index]))
    text = safe.to_csv(sep=separator, index=False, na_rep=missing, lineterminator="\n")
    if isinstance(target, Path | str):
        write_atomically(Path(target), text.encode("utf-8-sig" if for_excel else "utf-8"))
    else:
        target.write(text)


def _defused(column: pd.Series) -> pd.Series:
    cells = column.astype(object).tolist()
    safe = {text: _defuse(text) for text in {cell for cell in cells if isinstance(cell, str)}}
    cells = [safe[cell] if isinstance(cell, str) else cell for cell in cells]
    return pd.Series(cells, column.index, dtype=object)


def _defuse(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    cell = re.sub(r"\r\n?", "\n", cell) if "\r" in cell else cell
    return f"'{cell.lstrip()}" if _FORMULA.match(cell.lstrip()) else cell


def _restore(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _readable(path: Path | str) -> Path:
    path = Path(path)
    if not path.is_file():
        raise StimulusError(f"There is no file {path}. Check its name and folder.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise StimulusError(f"{path.name} cannot be read. Save it as .xlsx, .csv or .txt.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise StimulusError(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return path


def _frame(rows: list[list[str]], at: int, found: dict[int, str], path: Path) -> pd.DataFrame:
    header = [_restore(cell) for cell in rows[at]]
    names = {index: found.get(index, name) for index, name in enumerate(header) if name}
    if len(set(names.values())) < len(names):
        twice = next(name for name in names.values() if [*names.values()].count(name) > 1)
        raise StimulusError(f"{path.name} has two columns called {twice}. Rename one.")
    body = {}
    for number, row in enumerate(rows[at + 1 :], start=at + 2):
        cells = [_restore(cell) for cell in row] + [""] * (len(header) - len(row))
        if any(cells[len(header) :]):
            raise StimulusError(
                f"{path.name} row {number} has more cells than the header. If a text holds the "
                "sign that separates the columns, put double quotes around that text."
            )
        for index, cell in enumerate(row):
            if isinstance(cell, AlteredCell) and index in names:
                message = f"{path.name}: {cell.problem}. Format it as Text and type it again."
                if index in found:
                    raise StimulusError(message)
                logger.warning(message)
        kept = [cells[index] for index in names]
        if any(kept) and (len(names) == 1 or cells != header):
            body[number] = kept
    return pd.DataFrame(list(body.values()), index=list(body), columns=[*names.values()], dtype=str)
