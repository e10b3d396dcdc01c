"""Real windows, real key presses, real kills."""

import base64
import re
from collections import Counter

import pytest

from wordlock.hardware.recording.visits import find_visits

from .driver import cut_power, drive, escape, kill_presenter
from .rig import small_names, small_reading

PRIVATE = "Odile|Varnham|Ilse|Brandvold|Wrenfold|Brackwater|librarian|freckled"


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
        models={"vectors": ["missing.vec"]},
    )
    printed = drive(study, nth_screen(study, "fixation", 21), kill_presenter)
    return study, printed + drive(study)


def test_names_go_on_at_the_interrupted_run_after_a_crash(names_run):
    study, printed = names_run
    assert "16 of 16 answers were correct" in printed
    words = assert_every_trial_counts_once(study)
    assert list(words["first_viewing"]) == [True] * 11 + [False] * 3 + [True] * 5
