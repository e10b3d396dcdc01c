from pathlib import Path

import pytest

from wordlock.app.live.progress import PAUSED, UNSUPERVISED, Progress, RunPlan
from wordlock.hardware.markers import Marker

SCREENS = [
    {"kind": "message", "text": "Hello"},
    {"kind": "word", "text": "Bees", "text_id": "a", "position": 1},
    {"kind": "blank", "text": "", "text_id": "a"},
    {"kind": "question", "text": "Really?", "text_id": "a"},
]


def answer(screen, correct, practice=False):
    return {"screen": screen, "correct": correct, "practice": practice}


@pytest.fixture
def running():
    plan = RunPlan(
        Path("x.xdf"), {"schedule": SCREENS}, [9, 5, 4, 2], 0, (("answer", answer(9, True)),)
    )
    progress = Progress(plan)
    progress.change(supervised=True)
    progress.command("start")
    return progress


def test_it_follows_the_markers(running):
    for index in (1, 2, -1):
        running.saw(Marker("word", index).encode())
    running.saw("another program's marker")
    state = running.state
    assert (state.screen, state.word, state.position, state.time_left_s) == (2, "Bees", 1, 4)


def test_only_first_scored_answers_count(running):
    for fields in (answer(3, False), answer(3, True), answer(4, None), answer(5, True, True)):
        running.logged("answer", fields)
    assert (running.state.n_answered, running.state.n_correct) == (2, 1)


def test_continuing_does_not_lift_the_hold_for_a_lost_amplifier(running):
    running.command("pause")
    running.hold_for("No samples.")
    assert running.state.hold_reason == PAUSED
    running.command("continue")
    assert running.state.hold_reason == "No samples."
    running.hold_for("")
    assert (running.state.phase, running.state.hold_reason) == ("running", "")


def test_an_interrupted_run_restarts_only_under_a_supervisor(running):
    running.presented("failed", "Gone.")
    running.change(supervised=False)
    running.command("start")
    assert (running.state.phase, running.state.error) == ("interrupted", UNSUPERVISED)
    running.change(supervised=True)
    running.command("start")
    assert (running.state.phase, running.state.error) == ("running", "")


def test_nothing_undoes_a_stop(running):
    running.command("stop")
    running.presented("failed", "Gone.")
    for action in ("start", "pause", "continue"):
        running.command(action)
    assert (running.state.phase, running.state.outcome) == ("stopping", "stopped")
