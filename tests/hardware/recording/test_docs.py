"""The commands and examples of docs/formats.md and docs/timing.md run as written."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.hardware.recording.visits import new_recording_path
from wordlock.hardware.recording.writer import Recorder

from ..made_runs import Amplifier, reading_markers, session_entry, write_bdf, write_run

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["formats.md", "timing.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    markers, recordings = reading_markers(2, 8), Path("study/recordings")
    Amplifier().record(
        new_recording_path(recordings, "01", 1), markers, session=session_entry(markers)
    )
    with Recorder(new_recording_path(recordings, "02", 1), None) as recorder:
        write_run(recorder, markers, session_entry(markers, "02"))
    Path("study/study.toml").touch()
    samples = Amplifier(triggers=True).samples(markers, 30)
    write_bdf(Path("session.bdf"), 500, samples[:, 1:3], samples[:, 3])
    blocks = re.findall(r"```(python|sh)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert len(blocks) >= 2
    for language, code in blocks:
        if language == "python":
            exec(code, names := {})
            assert len(names["shown"] if "shown" in names else names["words"].events) == 16
        for line in code.splitlines() if language == "sh" else []:
            result = CliRunner().invoke(build_cli(), line.split()[1:], catch_exceptions=False)
            assert result.exit_code == 0 and result.stdout
