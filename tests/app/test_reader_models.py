"""`wordlock topics` and `wordlock qa`, with the commands of their manual page."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.stimuli.errors import StimulusError
from wordlock.stimuli.qa import recipe

from ..stimuli.qa.tiny import PASSAGES, write_backbone, write_squad

PAGE = Path(__file__).parents[2] / "docs" / "reader-models.md"
STORY = (
    '<REUTERS TOPICS="YES" LEWISSPLIT="TEST"><TOPICS><D>gold</D></TOPICS>'
    "<TITLE>GOLD RISES</TITLE><BODY>Gold coins and gold bars rose.</BODY></REUTERS>\n"
)


def run(line):
    result = CliRunner().invoke(build_cli(), shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("story.txt").write_text(" ".join(PASSAGES))
    write_squad(Path("train-v2.0.json"))
    write_squad(Path("dev-v2.0.json"))
    Path("answers.json").write_text('{"Marta Who kept the lighthouse?": "Marta"}')
    Path("reuters").mkdir()
    Path("reuters/reut2-000.sgm").write_text(STORY * 3)
    write_backbone(Path("tiny"))


def test_the_manuals_commands_run(folder, monkeypatch):
    lines = re.findall(r"^wordlock (.*?)(?:  +#.*)?$", PAGE.read_text("utf-8"), re.MULTILINE)
    # A tiny model stands in for each that would be downloaded.
    run("qa train train-v2.0.json --out default --backbone tiny")
    monkeypatch.setattr(recipe, "DEFAULT_ANSWERER", "default")
    output = {
        line: run(f"{line} --backbone tiny" if line.startswith("qa train") else line)
        for line in lines
    }
    assert len(output["topics story.txt"].stdout.splitlines()) == 10
    assert len(pd.read_csv("sweep/sweep.tsv", sep="\t")) == 11 * 26
    assert Path("sweep/sweep.png").read_bytes().startswith(b"\x89PNG")
    scored = output["qa evaluate dev-v2.0.json --predictions answers.json"]
    assert json.loads(scored.stdout)["exact"] == 100 / 8
    evaluated = output["qa evaluate dev-v2.0.json --model essm"]
    assert json.loads(evaluated.stdout)["total"] == 8
    assert "trained on 1 of these articles" in evaluated.stderr


def test_a_table_of_texts_gives_topics_by_id(tmp_path):
    (tmp_path / "t.csv").write_text("id;Sentence\na;The ship hit a ship.\nb;Of the.\n")
    result = run(f"topics {shlex.quote(str(tmp_path / 't.csv'))}")
    assert result.stdout.startswith("a\tship\n")
    assert "Text b" in result.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("qa train train-v2.0.json --out new --batch-size 0", "--batch-size"),
        ("qa train train-v2.0.json --out new --backbone reuters", "holds no model"),
        ("qa train story.txt --out new", "not JSON"),
        ("qa evaluate dev-v2.0.json --predictions dev-v2.0.json", "not a file of predictions"),
        ("qa evaluate dev-v2.0.json --save answers.json", "exists already"),
        ("qa answer story.txt ''", "A question is empty"),
        ("topics story.txt --sweep new", "no Reuters-21578 stories"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(folder, line, message):
    with pytest.raises(StimulusError, match=message):
        run(line)
    assert not Path("new").exists()
