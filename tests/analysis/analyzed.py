"""Runs `wordlock analyze` in this process, and reads what it wrote."""

import contextlib
import html
import re
from pathlib import Path

import pandas as pd
from typer.testing import CliRunner

from wordlock.app.cli import build_cli


class Results:
    def __init__(self, folder):
        self.folder = folder
        self.page = html.unescape((folder / "report.html").read_text(encoding="utf-8"))
        self.findings = self.table("findings").set_index(["analysis", "effect"])

    def table(self, name):
        return pd.read_csv(self.folder / f"tables/{name}.tsv", sep="\t")


def analyze(*arguments):
    result = CliRunner().invoke(
        build_cli(), ["analyze", *map(str, arguments)], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return Results(Path(result.stdout.strip()).parent)


def examples(language):
    page = (Path(__file__).parents[2] / "docs/analysis.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def documented(part, folder):
    """Runs in `folder` the manual's command that holds this text."""
    (command,) = [example for example in examples("sh") if part in example]
    with contextlib.chdir(folder):
        return analyze(*command.split()[2:])
