from collections import Counter, defaultdict
from itertools import groupby, pairwise

import numpy as np
import pytest

from wordlock.app.checks.quick import quick_checks
from wordlock.app.errors import USER_ERRORS, StudyError
from wordlock.app.study.templates import create_study
from wordlock.experiments.presenter import player
from wordlock.experiments.presenter.page import lay_out, page_picture
from wordlock.experiments.presenter.tracking import Validator
from wordlock.experiments.presenter.typesetting import Typesetter
from wordlock.experiments.schedule import Screen
from wordlock.experiments.settings import ExperimentSettings
from wordlock.experiments.simulation.eyes import tracker_stream
from wordlock.experiments.simulation.habits import Habits
from wordlock.experiments.simulation.responses import Lexicon

from .rig import Rig, screens_shown


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return create_study(tmp_path_factory.mktemp("natural") / "study", "natural")


def own_study(root, texts, **changes):
    study = create_study(root, "natural", {"materials": {"practice": ""}} | changes)
    (study.materials_dir / "texts.csv").write_text(texts)
    return study


def tasks_shown(schedule):
    tasks = dict(zip(schedule.words["text_id"], schedule.words["task"], strict=True))
    return {s.text_id: tasks[s.text_id] for s in schedule.screens if s.words and not s.practice}


def test_the_order_of_tasks_and_their_sentences_are_counterbalanced(study):
    places = defaultdict(set)
    for number in range(4):
        shown = tasks_shown(study.schedule(f"p{number}", number))
        order = [task for task, _ in groupby(shown.values())]
        assert Counter(shown.values()) == {"normal": 24, "task_specific": 24}
        assert len(order) == 2
        for text_id, task in shown.items():
            places[text_id].add((task, order.index(task)))
    assert {len(own) for own in places.values()} == {4}


def test_a_relations_block_has_three_examples_a_validation_and_a_judgement_on_each(study):
    schedule = study.schedule("01", 1)
    screens = [s for s in schedule.screens if s.kind in ("sentence", "question", "target")]
    trial = ["sentence", "question"]
    assert [s.kind for s in screens[:31]] == trial * 3 + ["target"] * 9 + trial * 8
    assert [s.practice for s in screens[:7]] == [True] * 6 + [False]
    assert len({s.place for s in screens[6:15]}) == 9
    judgements = [s.question for s in screens[15:31] if s.question]
    assert len({question.prompt for question in judgements}) == 1
    assert Counter(question.answer for question in judgements) == {"Yes": 4, "No": 4}
    assert quick_checks(study, schedule) == []


def test_tasks_can_be_fixed_in_any_spelling(tmp_path):
    texts = "ID,Text,Task,Relation,Has relation\n"
    texts += "a,One.,NR,Job,\nb,Two.,Task-specific,job,Y\nc,Six.,,,\n"
    study = own_study(tmp_path / "s", texts, natural={"examples": 0})
    for number in range(2):
        shown = tasks_shown(study.schedule("01", number))
        assert shown == {"a": "normal", "b": "task_specific", "c": "normal"}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("skim,job,yes", "has the task 'skim'"),
        ("tsr,,", "names no relation"),
        (",job,perhaps", "Use yes or no"),
        ("tsr,job,yes", "0 of 3 examples"),
    ],
)
def test_mistakes_in_the_materials_are_named(tmp_path, row, message):
    study = own_study(tmp_path / "s", f"text,task,relation,has_relation\nOne two.,{row}\n")
    with pytest.raises(USER_ERRORS, match=message):
        study.schedule("01", 0)


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ("word " * 400, {}, "Too large"),
        ("Fine.", {"amplifier": {"source": "lsl://EEG"}}, "without gaze"),
    ],
)
def test_a_run_that_could_not_be_analysed_does_not_start(tmp_path, text, changes, message):
    study = own_study(tmp_path / "s", f"text\n{text}\n", **changes)
    with pytest.raises(StudyError, match=message):
        quick_checks(study, study.schedule("01", 0))


@pytest.mark.parametrize("text", ["Wombats quietly juggle, I hear. " * 6, "שלום עולם גדול " * 12])
def test_each_box_holds_its_word_and_no_other(text):
    settings, words = ExperimentSettings(), tuple(text.split())
    typesetter = Typesetter(settings.display, (1920, 1080))
    layout = lay_out(words, settings.natural, typesetter)
    image = page_picture(Screen("sentence", text, words=words), settings.natural, typesetter)
    ink = np.array(image.convert("L")) > 160
    for word, (left, top, right, bottom) in zip(words, layout.boxes_px, strict=True):
        columns = np.flatnonzero(ink[top:bottom, left:right].any(axis=0))
        assert np.ptp(columns) == pytest.approx(layout.font.getlength(word), abs=9)
        ink[top:bottom, left:right] = False
    assert not ink.any()
    assert len(set(layout.boxes_px[:, 1])) > 1
    assert (layout.boxes_px[1, 0] < layout.boxes_px[0, 0]) == (not text.isascii())


def test_a_failed_validation_is_logged_and_can_be_repeated(tmp_path, monkeypatch):
    study = own_study(tmp_path / "s", "text\nOne two.\n", natural={"target_ms": 600})
    rig = Rig(study.schedule("01", 0), study.settings)
    errors_deg, pulled_s = iter([(2.0, "f"), (0.5, "")]), [rig.time_s]
    validator = Validator("no such stream", study.settings)
    validator.close()
    state = {}

    def pull():
        """The eyes are on whatever was last shown."""
        times_s = np.arange(pulled_s[-1], rig.time_s, 0.002)
        pulled_s.append(rig.time_s)
        shown = [(t, f["marker"].screen) for t, kind, f in rig.trace if kind == "marker"]
        onsets_s, screens = np.array(shown).T
        places = [rig.schedule.screens[int(i)].place or (0.5, 0.5) for i in screens]
        xy = np.array(places)[np.searchsorted(onsets_s, times_s) - 1] * rig.typesetter.size_px
        xy[:, 1] += state.get("error_deg", 0) * rig.typesetter.px(1)
        return [(tracker_stream("eyes"), np.c_[xy, np.ones(len(xy))], times_s)] * (len(xy) > 0)

    def send(marker, time_s):
        if marker.kind == "target" and rig.schedule.screens[marker.screen].place == (0.5, 0.5):
            state["error_deg"], state["key"] = next(errors_deg)
        Rig._send(rig, marker, time_s)
        if marker.kind == "question":
            rig.press(state["key"])

    monkeypatch.setattr(validator._inlet, "pull", pull)
    monkeypatch.setattr(rig, "_send", send)
    monkeypatch.setattr(
        "tests.experiments.rig.Player", lambda *a, **k: player.Player(*a, **k, validator=validator)
    )
    assert rig.play() == "finished"
    validations = rig.entries("validation")
    assert [own["passed"] for own in validations] == [False, True]
    assert [own["mean_deg"] for own in validations] == pytest.approx([2.0, 0.5], abs=0.01)
    assert Counter(Counter(screens_shown(rig.trace)).values())[2] == 9
    assert len(rig.entries("boxes")[0]["boxes_px"]) == 2


def test_simulated_eyes_skip_refixate_regress_and_blink_and_null_leaves_the_task_out(study):
    def paths(number, effect):
        schedule = study.schedule("01", number)
        habits = Habits(schedule, Lexicon.from_words(schedule.words), [0, 0], effect)
        return {
            (s.text_id, habits.is_searching(i)): habits.stops(i)
            for i, s in enumerate(schedule.screens)
            if s.words and not s.practice
        }

    planted, null = paths(0, 1), paths(0, 0)
    moves = [b.position - a.position for own in null.values() for a, b in pairwise(own)]
    assert {-1, 0, 1, 2} <= set(moves)
    assert any(stop.after_blink for own in null.values() for stop in own)
    assert all((planted[key] != null[key]) == key[1] for key in null)
