import datetime
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wordlock.stimuli import tables
from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.tables import as_numbers, read_table, read_text, write_table

ROWS = [["id", "text"], ["007", 'The café, "Zur Straße"; it shut.'], ["NA", '"Go," she said.']]


def as_csv(rows, separator=","):
    text = io.StringIO()
    pd.DataFrame(rows).to_csv(text, sep=separator, header=False, index=False, lineterminator="\n")
    return text.getvalue()


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


CLEAN = as_csv(ROWS)
SAVED = {
    "semicolons": as_csv(ROWS, ";").encode(),
    "tabs": as_csv(ROWS, "\t").encode(),
    "bars": as_csv(ROWS, "|").encode(),
    "excel's separator line": ("sep=;\n" + as_csv(ROWS, ";")).encode(),
    "windows line ends": CLEAN.replace("\n", "\r\n").encode(),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": as_csv(ROWS, "\t").encode("utf-16"),
    "capitals": CLEAN.replace("id,text", " ID , Text ").encode(),
    "title": ("Study 2, final version\n\n" + CLEAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n,\n\n").encode(),
    "empty column": CLEAN.replace("\n", ",\n").encode(),
    "header twice": CLEAN.replace("NA,", "id,text\nNA,").encode(),
    "typed without quoting": "\n".join("\t".join(row) for row in ROWS).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_is_the_same_however_it_was_saved(tmp_path, way):
    (path := tmp_path / "texts.csv").write_bytes(SAVED[way])
    table = read_table(path, ["text"], ["id"])
    assert [list(table), *table.to_numpy().tolist()] == ROWS


def test_a_workbook_gives_the_same_below_a_title(tmp_path):
    save_workbook(path := tmp_path / "texts.XLSX", [["Study 2"], [], *ROWS])
    table = read_table(path, ["text"], ["id"])
    assert table.to_numpy().tolist() == ROWS[1:]
    assert table.index.tolist() == [4, 5]


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        *((word, "cp1252", "en") for word in ("café", "Straße", "naïve", "hasn’t", "£5")),
        *(("café Straße 学生", name, "en") for name in ("utf-8", "utf-16", "utf-16-le")),
        ("学生", "gbk", "en"),
        ("學生 喜歡 書", "big5", "zh"),
        ("Он спит.", "cp1251", "en"),
        ("Żółw śpi.", "cp1250", "pl"),
        ("שלום 12", "cp1255", "he"),
    ],
)
def test_short_files_of_excel_and_notepad_keep_their_letters(tmp_path, text, encoding, language):
    (path := tmp_path / "texts.csv").write_bytes(f"text\r\n{text}\r\n".encode(encoding))
    assert read_text(path, language) == f"text\n{text}\n"


@pytest.mark.parametrize(
    "content", ["The café is open".encode("mac_roman"), "Żółw śpi na łące.".encode("cp1250")]
)
def test_garbled_text_is_refused(tmp_path, content):
    (path := tmp_path / "texts.txt").write_bytes(content)
    with pytest.raises(StimulusError, match=r"line 1 .* UTF-8"):
        read_text(path)


def test_cells_stay_as_typed(tmp_path):
    cells = ["NA", "null", "007", "8:12", '"An opening mark', "1e5", "TRUE", 'it closes here"']
    (path := tmp_path / "a.csv").write_text("n,text\n" + "".join(f"1,{c}\n" for c in cells))
    assert read_table(path, ["text"])["text"].tolist() == cells


def test_a_cell_that_became_a_date_is_named_by_its_address(tmp_path):
    save_workbook(path := tmp_path / "a.xlsx", [*ROWS, ["c", datetime.time(8, 12)]])
    with pytest.raises(StimulusError, match="cell B4 into a date or time"):
        read_table(path, ["text"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"id,story\n1,Hello", "no column called text; row 1 holds: id, story"),
        ("a.csv", b"id,text\n1,Yes, and no", "row 2 has more cells"),
        ("a.csv", b"text,n,n\nHello,1,2", "two columns called n"),
        ("a.csv", b"text\nHello\nNot\0text at all", "line 3"),
        ("a.xlsx", b"id,text", "not an Excel workbook"),
        ("a.xls", b"id,text", "Save it as .xlsx"),
        ("a.json", b'[\n{"text": }]', "line 2 is not valid JSON"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, name, content, message):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(StimulusError, match=f"{name}.*{message}"):
        read_table(path, ["text"])


def test_a_huge_file_is_refused_unread(tmp_path):
    with (path := tmp_path / "a.csv").open("wb") as file:
        file.truncate(tables.MAX_FILE_BYTES + 1)
    with pytest.raises(StimulusError, match="limit of 100 MB"):
        read_table(path)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0,5", "1,250", "−2"], [0.5, 1.25, -2]),
        (["50%", "０．５", "1e-2"], [0.5, 0.5, 0.01]),
        (["007", "1"], None),
        (["1,250", "2"], None),
        (["1", "high"], None),
    ],
)
def test_a_column_becomes_numbers_only_where_that_is_certain(cells, numbers):
    result = as_numbers(pd.Series(cells))
    assert (result if result is None else result.tolist()) == numbers


def test_written_text_is_never_a_formula():
    text = io.StringIO()
    write_table(pd.DataFrame({"word": ["=A1", "@me", "-ish", "-5", "-", None]}).assign(n=1), text)
    words = [line.split("\t")[0] for line in text.getvalue().splitlines()[1:]]
    assert words == ["'=A1", "'@me", "'-ish", "-5", "-", ""]


@given(st.lists(st.text("aé学\"'=-,;\t 1", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_what_is_written_reads_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round_trip.tsv"
    write_table(pd.DataFrame({"n": 1, "word": cells}), path, for_excel=True)
    assert read_table(path, ["n", "word"])["word"].tolist() == cells
