import io
import os
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from wordlock.app.commands.words import command
from wordlock.stimuli.errors import StimulusError

MANUAL = (Path(__file__).parents[2] / "docs/materials.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def words(*arguments):
    (cli := typer.Typer()).command()(command)
    result = CliRunner().invoke(cli, list(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), sep="\t")


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("texts.csv").write_text(blocks("csv")[0], encoding="utf-8")


def test_the_manuals_commands_run():
    tables = [words(*shlex.split(line)[2:]) for line in blocks("sh")[0].splitlines()]
    assert [list(table)[3:6] for table in tables] == [
        ["length", "frequency"],
        ["surprisal", "target", "cloze"],
        ["vector_1", "vector_2", "vector_3"],
    ]
    expected, unexpected = tables[1].query("target == 1")["surprisal"]
    assert expected < unexpected


def test_the_manuals_python_runs():
    exec(blocks("python")[0], names := {})
    assert names["vectors"].shape == (len(names["words"]), 768)


def test_words_are_printed_in_utf8_without_loading_torch_or_spacy(wordlock):
    Path("plan.txt").write_text('She hasn\'t re-read the naïve "plan" 学生.', encoding="utf-16")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONIOENCODING": "cp1252"}
    result = wordlock("words", "plan.txt", "--model", "distilgpt2", env=environment)
    table = pd.read_csv(io.StringIO(result.stdout), sep="\t")
    assert list(table) == ["text_id", "position", "word", "length", "frequency", "surprisal"]
    assert table["word"].tolist()[4:] == ["naïve", '"plan"', "学生."]
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pandas" in imported and not imported & {"torch", "spacy", "transformers"}


def test_words_that_a_vocabulary_lacks_are_counted(caplog):
    Path("glove.txt").write_text("tea 1 2\nspoon 3 4\n")
    table = words("texts.csv", "--model", "glove.txt")
    assert table.dropna()["vector_1"].tolist() == [1, 3, 1]
    assert "11 of 14 words are not in glove.txt" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv", "no file absent.csv"),
        ("texts.csv --features suprisal", "Closest: 'surprisal'"),
        ("texts.csv --column story", "no column called story"),
        ("texts.csv --language English", "a code such as en"),
        ("texts.csv --model missing.vec", "no file of word vectors"),
        ("texts.csv --features answer_span", "needs open or multiple-choice questions"),
    ],
)
def test_a_mistake_is_explained(arguments, message):
    with pytest.raises(StimulusError, match=message):
        words(*arguments.split())
