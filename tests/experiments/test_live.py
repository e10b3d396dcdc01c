"""Real windows, real key presses, real kills."""

import base64
import re
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

from wordlock.app.cli import build_cli
from wordlock.hardware.recording.visits import find_visits

from .driver import cut_power, drive, escape, kill_presenter
from .rig import small_names, small_reading

PRIVATE = "Odile V|Varnham|Tobias|Brandvold|Wrenfold|Marzolo|Brackwater|librarian|freckled"


def nth_screen(study, kind, n):
    screens = study.schedule("01", 0).screens
    return [index for index, screen in enumerate(screens) if screen.kind == kind][n]


def assert_every_trial_counts_once(study):
    screens = study.schedule("01", 0).screens
    [visit] = find_visits(study.recordings_dir)
    assert visit.finished
    words = visit.word_events()
    first = words[words["first_viewing"]]
    assert list(zip(first["screen"], first["text_id"], first["position"], strict=True)) == [
        (index, s.text_id, s.position) for index, s in enumerate(screens) if s.kind == "word"
    ]
    answers = visit.answers()
    first = answers[answers["first_viewing"]]
    assert list(first["screen"]) == [index for index, s in enumerate(screens) if s.question]
    assert first["correct"].all()
    assert (first["rt_s"] > 0).all()
    return words


def test_reading_survives_a_power_cut_and_escape(tmp_path):
    models = {"surprisal": "", "vectors": ["missing.vec"]}
    study = small_reading(tmp_path, reading={"order": "as_listed"}, models=models)
    drive(study, nth_screen(study, "word", 3), cut_power)
    printed = drive(study, nth_screen(study, "question", 3), escape)
    assert "Continuing" in printed
    assert "The same command continues it" in printed
    assert "3 of 3 answers were correct" in drive(study)
    words = assert_every_trial_counts_once(study)
    viewings = Counter(words["text_id"])
    assert (viewings["dog"], viewings["owl"]) == (8, 3)


@pytest.fixture(scope="module")
def names_run(tmp_path_factory):
    """The study after participant 01, and all that was printed."""
    study = small_names(
        tmp_path_factory.mktemp("names"),
        amplifier={"source": "emulator://beats?packet=10"},
        models={"vectors": ["random.vec"]},
        cleaning={"rejection": "none", "remove_eyes": False},
        analysis={"n_permutations": 100, "searchlight": False},
    )
    texts = " ".join(path.read_text().lower() for path in study.root.rglob("*.txt"))
    rng = np.random.default_rng(0)
    lines = [
        f"{word} {' '.join(map(str, rng.normal(size=8)))}\n"
        for word in sorted(set(re.findall("[a-z]{4,6} ", texts)))
    ]
    (study.materials_dir / "random.vec").write_text("".join(lines).replace("  ", " "))
    printed = drive(study, nth_screen(study, "fixation", 29), kill_presenter)
    return study, printed + drive(study)


def test_names_go_on_at_the_interrupted_run_after_a_crash(names_run):
    study, printed = names_run
    assert "24 of 24 answers were correct" in printed
    words = assert_every_trial_counts_once(study)
    assert list(words["first_viewing"]) == [True] * 15 + [False] * 3 + [True] * 9


def test_no_private_name_is_in_markers_logs_exports_or_reports(names_run, caplog):
    study, printed = names_run
    for command in (["export", "--out", str(study.root / "bids")], ["analyze"]):
        result = CliRunner().invoke(build_cli(), [*command, str(study.root)])
        assert result.exit_code == 0, result.exception
        printed += result.output
    assert not re.search(PRIVATE, printed + caplog.text, re.IGNORECASE)
    files = {path: contents(path) for path in study.root.rglob("*") if path.is_file()}
    leaking = [path for path, text in files.items() if re.search(PRIVATE, text, re.IGNORECASE)]
    assert {path.parent for path in leaking} == {study.private_dir / "sub-01"}
    ids = re.compile("own_person_1|personal_1")
    with_ids = {path.suffix for path, text in files.items() if ids.search(text)}
    assert with_ids >= {".xdf", ".fif", ".tsv"}
    assert "Personal people" in files[study.results_dir / "report.html"]


def contents(path):
    """With embedded files unpacked, and without the zeros that wide encodings put in."""
    data = path.read_bytes()
    embedded = re.findall(rb";base64,([A-Za-z0-9+/=]+)", data)
    data = re.sub(rb";base64,[A-Za-z0-9+/=]+", b"", data) + b"".join(
        map(base64.b64decode, embedded)
    )
    return data.replace(b"\0", b"").decode("latin-1")
