"""`wordlock power` on a reading study. The names study's is in tests/analysis."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.app.planning.power import verdicts
from wordlock.app.planning.readers import SimulatedLab
from wordlock.app.study.folder import open_study

SETTINGS = """
[reading]
word_ms = 600
fixation_ms = 300
[models]
surprisal = ""
vectors = ["vectors.txt"]
[cleaning]
reference = "recorded"
[analysis]
test_ms = [200, 600]
"""
WORDS = [first + second for first in ("ba", "di", "ko", "lu", "me") for second in "tnmrs"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDLOCK_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    root, rng = tmp_path / "my-study", np.random.default_rng(0)
    (root / "materials").mkdir(parents=True)
    (root / "study.toml").write_text(SETTINGS)
    texts = [" ".join(rng.choice(WORDS, 10)) for _ in range(12)]
    frame = pd.DataFrame({"text": texts, "condition": ["easy", "hard"] * 6})
    frame.to_csv(root / "materials/texts.csv", index=False)
    vectors = pd.DataFrame(rng.standard_normal((len(WORDS), 10)), WORDS)
    vectors.to_csv(root / "materials/vectors.txt", sep=" ", header=False)
    return root


def power(root, *arguments):
    result = CliRunner().invoke(build_cli(), list(arguments), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    table = pd.read_csv(root / "results/power/tables/power.tsv", sep="\t")
    return table.pivot(index="participants", columns="test", values="power")


def test_the_manuals_command_plots_power_for_each_test(study):
    page = (Path(__file__).parents[2] / "docs/statistics.md").read_text("utf-8")
    (line,) = re.findall(r"^wordlock (power .*)", page, re.MULTILINE)
    table = power(study, *line.split())
    assert len(table.columns) == 2
    assert (table.iloc[0] + 0.1 < table.iloc[-1]).all()
    assert (table.iloc[-1] > 0.8).all()
    assert (study / "results/power/figures/power.svg").is_file()
    assert not list(study.glob("recordings/*"))


def test_power_without_an_effect_is_alpha(study):
    sizes = "--condition-uv", "0", "--meaning-uv", "0", "--max-participants", "20"
    table = power(study, "power", "my-study", *sizes)
    assert table.loc[8:].mean().to_numpy() == pytest.approx(0.05, abs=0.035)


def test_a_planted_effect_has_its_stated_size(study):
    lab = SimulatedLab(open_study(study), 0)
    reader = lab.reader(0)
    effect_uv = reader.effect_uv(1, np.ones(len(reader.words))).mean(axis=0)
    assert effect_uv.min() == pytest.approx(-2.5, rel=0.25)
    assert lab.times_ms[effect_uv.min(axis=0).argmin()] == pytest.approx(400, abs=21)


def test_the_number_needed_is_read_off_the_curve():
    columns = {"power": [0.3, 0.7, 0.9], "power_among_10_findings": [0.1, 0.4, 0.7]}
    (line,) = verdicts(pd.DataFrame({"test": "N400", "participants": [4, 10, 15], **columns}))
    assert line == "N400: 13 participants for 80% power, or more than 15 as one of 10 findings."


@pytest.mark.parametrize("option", ["--meaning-uv=nan", "--spread=-1", "--max-participants=9999"])
def test_impossible_options_are_refused(study, option):
    assert CliRunner().invoke(build_cli(), ["power", "my-study", option]).exit_code == 2
