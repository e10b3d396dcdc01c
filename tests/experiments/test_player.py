import numpy as np
import pytest

from wordlock.app.study.settings import StudySettings
from wordlock.experiments.presenter.pacing import measure_refresh
from wordlock.experiments.schedule import Schedule, Screen
from wordlock.stimuli.materials import Question

from .rig import THINKING_S, Rig, screens_shown, small_names, small_reading

WORD = Screen("word", "a", 0.1, text_id="t", position=1)


def words(count, duration_s):
    block = [Screen("word", "a", duration_s, text_id="t", position=n + 1) for n in range(count)]
    return Schedule.of([block])


def answer_to(question, keys, timeout_s=None):
    screen = Screen("question", question.prompt, timeout_s, text_id="t", question=question)
    rig = Rig(Schedule.of([[WORD, screen]]), StudySettings())
    # The key during the word must not answer the question that follows.
    rig.respond = lambda marker, screen: keys if screen.question else ["f"]
    rig.play()
    return rig.entries("answer")[0]


@pytest.mark.parametrize(("rate_hz", "frames"), [(59.94, 18), (75, 22), (144, 43)])
def test_durations_are_whole_frames(rate_hz, frames):
    rig = Rig(words(50, 0.299), StudySettings(), rate_hz)
    rig.play()
    assert np.diff(rig.onsets_s("word")) * rate_hz == pytest.approx(frames)
    assert not any(entry["marker"].late_frames for entry in rig.entries("marker"))


@pytest.mark.parametrize("vsync", [True, False])
def test_late_frames_are_marked_and_a_thousand_words_still_end_on_time(vsync):
    rig = Rig(words(1000, 0.05), StudySettings(), vsync=vsync)
    rig.stall_s = lambda n_flips: 2 / 60 * (n_flips in (10, 500))
    rig.play()
    late = {
        m.screen: m.late_frames for e in rig.entries("marker") if (m := e["marker"]).late_frames
    }
    assert late == {10: 2, 500: 2}
    assert rig.onsets_s("end")[0] - rig.onsets_s("word")[0] == pytest.approx(50, abs=0.002)


@pytest.mark.parametrize("rate_hz", [59.94, 120, 240])
def test_the_refresh_rate_is_measured_through_dropped_frames(rate_hz):
    rig = Rig(words(1, 1), StudySettings(), rate_hz)
    rig.draw(None)
    rig.stall_s = lambda n_flips: (n_flips % 17 == 0) / rate_hz
    refresh = measure_refresh(rig.flip, rig.clock)
    assert refresh.vsync
    assert refresh.rate_hz == pytest.approx(rate_hz, abs=0.01)


@pytest.mark.parametrize("flip_s", [0, 1 / 60])
def test_flips_that_are_merely_slow_do_not_pass_for_vsync(flip_s):
    rig = Rig(words(1, 1), StudySettings(), vsync=False)
    rig.draw(None)
    rig.stall_s = lambda n_flips: flip_s
    assert not measure_refresh(rig.flip, rig.clock).vsync


def test_the_patch_flashes_once_for_each_word_even_with_no_blanks():
    rig = Rig(words(3, 0.2), StudySettings(display={"photodiode": "top_left"}))
    rig.play()
    times_s, _, lit = zip(*rig.flips, strict=True)
    assert lit == (True, False) * 3 + (False,)
    assert np.diff(times_s) == pytest.approx([0.05, 0.15] * 3)


def test_practice_stands_in_the_banner(tmp_path):
    study = small_reading(tmp_path)
    rig = Rig(study.schedule("01", 0), study.settings)
    rig.play()
    banners = {time_s: banner for time_s, banner, _ in rig.flips}
    assert [banners[t] for t in rig.onsets_s("word")] == ["PILOT | Practice"] * 2 + ["PILOT"] * 11


@pytest.mark.parametrize(
    ("keys", "response", "correct"),
    [(["f"], "Yes", False), (["x", "space", "j", "f"], "No", True), (["button:1"], "No", True)],
)
def test_an_answer_is_scored_and_timed(keys, response, correct):
    answer = answer_to(Question("t", "Is it?", "true_false", ("Yes", "No"), "No"), keys)
    assert (answer["response"], answer["correct"]) == (response, correct)
    assert answer["rt_s"] == pytest.approx(THINKING_S)


def test_a_typed_answer_can_be_corrected_and_case_does_not_count():
    question = Question("t", "Where?", "typed", (), "town|Straße")
    answer = answer_to(question, ["enter", *"STRAß", "x", "text:\b", "e", "enter"])
    assert (answer["response"], answer["correct"]) == ("STRAße", True)


def test_a_question_that_runs_out_of_time_is_wrong_and_has_no_reaction_time():
    answer = answer_to(Question("t", "Which?", "choice", ("a", "b"), "a"), ["3"], timeout_s=0.2)
    assert (answer["response"], answer["correct"], answer["rt_s"]) == ("", False, None)


def test_self_paced_words_wait_for_a_key_and_log_the_reading_time():
    rig = Rig(words(3, None), StudySettings())
    rig.play()
    assert [entry["rt_s"] for entry in rig.entries("reading_time")] == pytest.approx(
        [THINKING_S] * 3
    )


@pytest.mark.parametrize(("make", "n_words_before"), [(small_reading, 2), (small_names, 1)])
def test_a_lost_amplifier_holds_the_run_at_the_next_boundary(tmp_path, make, n_words_before):
    study = make(tmp_path)
    schedule = study.schedule("01", 0)
    rig = Rig(schedule, study.settings)
    rig.should_hold = lambda: bool(lost_s := rig.onsets_s("word")) and rig.time_s < lost_s[0] + 5
    assert rig.play() == "finished"
    onsets_s = np.array(rig.onsets_s("word"))
    assert (onsets_s < onsets_s[0] + 5).sum() == n_words_before
    assert screens_shown(rig.trace) == list(range(len(schedule.screens)))
