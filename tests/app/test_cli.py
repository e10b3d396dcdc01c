import os
import subprocess
import sys

import pytest

from wordlock.app import cli
from wordlock.app.study.templates import create_study

HEAVY = {"torch", "PyQt6", "psychopy", "numpy", "pandas", "mne", "pydantic"}


def imported_by(*arguments, cwd=None):
    command = [sys.executable, "-X", "importtime", "-m", "wordlock.app", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd)
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    assert not imported_by("--help") & HEAVY


def test_a_users_own_modules_do_not_shadow_ours(tmp_path):
    (tmp_path / "analysis.py").write_text("raise SystemExit('shadowed')")
    modules = imported_by("new", "study", cwd=tmp_path)
    assert not modules & {"torch", "PyQt6", "psychopy", "mne"}
    assert (tmp_path / "study" / "materials" / "texts.csv").is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nowhere", "--participant", "01"], "nowhere is not a folder"),
        (["new", "study", "--template", "p600"], "no template 'p600'"),
    ],
)
def test_a_mistake_gets_one_sentence(wordlock, tmp_path, arguments, message):
    error = wordlock(*arguments, fails=True, cwd=tmp_path).stderr
    assert message in error
    assert error.count("\n") == 1


def test_a_missing_file_is_named(wordlock, tmp_path):
    study = create_study(tmp_path / "study", "reading")
    (study.materials_dir / "texts.csv").unlink()
    error = wordlock("simulate", study.root, "--participants", 1, fails=True).stderr
    assert "texts" in error
    assert error.count("\n") == 1


def test_ctrl_c_gets_one_line(monkeypatch, capsys):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("wordlock.app.study.templates.create_study", interrupted)
    monkeypatch.setattr(sys, "argv", ["wordlock", "new", "study"])
    with pytest.raises(SystemExit, match="130"):
        cli.main()
    assert capsys.readouterr().err == "Stopped by Ctrl-C.\n"


def test_a_closed_pipe_gets_no_message(monkeypatch, tmp_path):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = [sys.executable, "-m", "wordlock.app", "new", tmp_path / "study"]
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert not subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE).stderr
