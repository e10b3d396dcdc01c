import os
import sys
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import features
from pydantic import ValidationError

from wordlock.experiments.errors import ExperimentError
from wordlock.experiments.presenter.inputs import ButtonBox
from wordlock.experiments.presenter.pictures import full_text
from wordlock.experiments.presenter.play import HoldsForTriggers
from wordlock.experiments.presenter.typesetting import Typesetter
from wordlock.experiments.schedule import Screen
from wordlock.experiments.settings import DisplaySettings, ExperimentSettings, ResponseSettings
from wordlock.stimuli.materials import Question

from ..waiting import wait_until

SIZE_PX = (1920, 1080)


def ink(text, right_to_left=False, **display):
    typesetter = Typesetter(DisplaySettings(**display), SIZE_PX, right_to_left)
    return np.asarray(typesetter.render(typesetter.word(text)))[..., 0] > 160


def test_sizes_follow_the_visual_angle():
    # At 57.3 cm a degree is 1 cm, here 40 pixels. DejaVu's capitals are 0.73 of its size.
    rows = ink("H", distance_cm=57.3, screen_width_cm=48, word_size_deg=2).any(axis=1)
    assert rows.sum() == pytest.approx(0.73 * 80, abs=1)


def test_a_word_is_centred_and_its_accents_are_not_cut_off():
    pixels = ink("ÅÉgjyH")
    columns = np.flatnonzero(pixels.any(axis=0))
    assert columns[0] == pytest.approx(pixels.shape[1] - 1 - columns[-1], abs=4)
    assert not pixels[[0, -1]].any()


@pytest.mark.skipif(not features.check("raqm"), reason="FriBiDi is not installed")
def test_a_comma_goes_to_the_left_of_a_number_in_hebrew_text():
    def is_low_on_the_left(pixels):
        leftmost = pixels[:, np.flatnonzero(pixels.any(axis=0))[0]]
        return np.flatnonzero(leftmost).min() > len(pixels) * 0.6

    assert is_low_on_the_left(ink("9,", right_to_left=True))
    assert not is_low_on_the_left(ink("9,"))


@pytest.mark.parametrize("text", ["word " * 100, "学生" * 200])
def test_long_messages_wrap_with_or_without_spaces(text):
    typesetter = Typesetter(DisplaySettings(), SIZE_PX)
    layout = typesetter.paragraphs(text)
    assert typesetter.fits(layout)
    assert "".join(layout.lines).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("display", "message"),
    [
        ({"font": "DejaVu Snas"}, "Closest: 'DejaVu Sans'"),
        ({"text_colour": "whit"}, "not a colour"),
        ({"text_colour": "#404040"}, "nothing could be read"),
    ],
)
def test_an_unusable_display_setting_is_explained(display, message):
    with pytest.raises(ExperimentError, match=message):
        Typesetter(DisplaySettings(**display), SIZE_PX)


@pytest.mark.parametrize(
    "keys", [{"yes_key": "J"}, {"continue_key": "Esc"}, {"no_key": "spacebar"}, {"stop_key": "q"}]
)
def test_keys_that_clash_or_do_not_exist_are_refused(keys):
    with pytest.raises(ValidationError):
        ResponseSettings(**keys)


def test_hints_name_the_buttons_when_there_is_a_box():
    question = Question("t", "Is it?", "true_false", ("Yes", "No"), "No")
    screen = Screen("question", question.prompt, question=question)
    assert "J: No" in full_text(screen, ExperimentSettings())
    assert "button 2: No" in full_text(screen, ExperimentSettings(responses={"button_port": "X"}))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_button_box_gives_its_presses_and_notices_being_unplugged():
    box_end, computer_end = os.openpty()
    presses = deque()
    box = ButtonBox(ResponseSettings(button_port=os.ttyname(computer_end)), presses)
    os.write(box_end, b"2\x001")
    wait_until(lambda: len(presses) == 2)
    assert [press.value for press in presses] == ["1", "0"]
    os.close(box_end)
    wait_until(lambda: box.unplugged)
    box.close()
    os.close(computer_end)


def test_a_failed_trigger_box_holds_the_run_and_is_logged_once():
    log, box = [], SimpleNamespace(failure=None)
    inner = SimpleNamespace(should_hold=lambda: False, log=lambda _, **f: log.append(f["active"]))
    host = HoldsForTriggers(inner, box)
    holds = []
    for box.failure in (None, "Replug it.", "Replug it.", None):
        holds.append(host.should_hold())
    assert (holds, log) == ([False, True, True, False], [True, False])
