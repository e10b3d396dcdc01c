"""The run's controls, notes, alarms and keyboard, worked as an experimenter would."""

import shutil
import subprocess

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QAbstractButton, QLabel, QLineEdit, QWidget

from wordlock.analysis.online.settings import OnlineSettings
from wordlock.analysis.online.updates import BlinkRate, OnlineFailure
from wordlock.app.console.notes import PRESETS
from wordlock.app.live.messages import Command, Log, Markers, RunState, Scene, Watch, Welcome
from wordlock.hardware.health import Alarm, Health
from wordlock.hardware.markers import Marker

from .console_desk import Desk


@pytest.fixture
def desk(qtbot):
    return Desk(qtbot)


def test_each_phase_offers_only_its_own_commands(desk):
    assert desk.sent == [Watch()]
    desk.watch_run("setup")
    bar = desk.console.run_bar
    offered = {"setup": "start", "running": "pause", "paused": "continue", "interrupted": "start"}
    for phase, action in (offered | {"stopping": None}).items():
        desk.show(RunState(phase))
        for control in (bar.start, bar.pause, bar.go_on):
            desk.click(control)
        assert desk.take_sent() == ([Command(action)] if action else [])


def test_stop_asks_first_and_a_double_click_does_not_answer_yes(desk):
    desk.watch_run()
    bar = desk.console.run_bar
    place = bar.stop.geometry().center()
    desk.click(bar.stop)
    assert bar.childAt(place) is bar.cancel
    desk.click(bar.cancel)
    assert desk.sent == []
    desk.click(bar.stop)
    desk.click(bar.confirm)
    assert desk.sent == [Command("stop")]


def test_the_run_bar_tells_where_the_participant_is(desk):
    desk.watch_run()
    place = {"screen": 30, "n_screens": 120, "text_id": "t7", "position": 4, "word": "Straße"}
    desk.show(RunState("running", **place, time_left_s=1500, n_answered=4, n_correct=3))
    bar = desk.console.run_bar
    assert [part.text() for part in (bar.word, bar.place, bar.time_left, bar.accuracy)] == [
        "Straße",
        "Text t7, word 4",
        "25 min left",
        "3 of 4 correct (75%)",
    ]
    assert (bar.progress.value(), bar.progress.maximum()) == (30, 120)
    desk.show(RunState("running", hold_reason="No samples are coming."))
    assert (bar.phase.text(), bar.place.text()) == ("Words on hold", "No samples are coming.")


def test_notes_are_clicked_in_a_run_and_may_be_typed_in_set_up(desk, qtbot):
    desk.watch_run("setup")
    notes = desk.console.notes
    qtbot.keyClicks(notes.draft, "Cap 58")
    qtbot.keyClick(notes.draft, Qt.Key.Key_Return)
    desk.show(RunState("running"))
    qtbot.keyClicks(notes.draft, "the participant's keys")
    desk.click(notes.add)
    for preset in notes.presets.values():
        desk.click(preset)
    desk.click(notes.write)
    for key in notes.keys.values():
        desk.click(key)
    desk.click(notes.add)
    texts = ["Cap 58", *PRESETS, "1234567890-qwertyuiopasdfghjkl:zxcvbnm,.?"]
    assert desk.sent == [Log("note", {"text": text}) for text in texts]
    assert not notes.keyboard.isVisible()
    desk.show(RunState("running", notes=("Cap 58", "Moved")))
    assert notes.latest.text() == "Note 2 saved: Moved"


@pytest.mark.skipif(not shutil.which("xdotool"), reason="needs xdotool for real clicks and keys")
def test_real_clicks_leave_the_keyboard_with_the_participant(desk, qtbot):
    def xdotool(*arguments):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)

    def really_click(widget):
        point = widget.mapToGlobal(widget.rect().center())
        xdotool("mousemove", point.x(), point.y(), "click", 1)

    desk.watch_run("setup")
    notes = desk.console.notes
    really_click(notes.draft)
    qtbot.waitUntil(notes.draft.hasFocus, timeout=20_000)

    desk.show(RunState("running"))
    participant = QLineEdit()
    qtbot.addWidget(participant)
    participant.setGeometry(200, 200, 100, 30)
    participant.show()
    xdotool("windowfocus", "--sync", int(participant.winId()))
    qtbot.waitUntil(participant.hasFocus, timeout=20_000)
    for widget in (notes.draft, notes.write, desk.views.quality.advice, desk.console.run_bar.pause):
        really_click(widget)
    qtbot.waitUntil(lambda: desk.sent == [Command("pause")], timeout=20_000)
    xdotool("type", "f j")
    qtbot.waitUntil(lambda: participant.text() == "f j", timeout=20_000)
    assert (desk.sent, notes.draft.text()) == ([Command("pause")], "")
    for widget in desk.console.findChildren(QAbstractButton):
        assert widget.focusPolicy() == Qt.FocusPolicy.NoFocus


def test_health_is_shown_and_an_alarm_leaves_a_trace(desk):
    desk.watch_run()
    alarm = Alarm("cms", "CMS is out of range.")
    health = Health(1, 249.96, 83, 0.004, False, False, False, True, True, 41 * 3600, (alarm,))
    late = Marker("word", 1, "a", 1, late_frames=2).encode()
    desk.show(health, Markers([(0, late)]), BlinkRate(14))
    strip, banner = desk.console.health, desk.console.alarms.banner
    assert [figure.text() for figure in strip.figures.values() if figure.isVisible()] == [
        "Rate: 249.96 Hz",
        "▲ Lost: 83 samples",
        "Latency: 4 ms",
        "▲ Late screens: 1",
        "▲ CMS: out of range",
        "Battery: good",
        "Disk: 41 h left",
        "Blinks: 14 a minute",
    ]
    assert banner.isVisible() and alarm.message in banner.text()
    desk.show(Health())
    assert not banner.isVisible() and alarm.message in strip.last_alarm.text()


def test_stopped_checks_are_not_passed_off_as_good_electrodes(desk):
    desk.watch_run()
    assert desk.views.quality.summary.text() == "31 of 32 electrodes good"
    desk.show(OnlineFailure("MemoryError"))
    assert desk.views.quality.summary.text() == "Electrodes not checked"
    assert "MemoryError" in desk.console.alarms.banner.text()


def test_a_lost_acquisition_raises_an_alarm_and_an_ended_one_closes_the_window(qtbot):
    lost, ended = Desk(qtbot), Desk(qtbot)
    lost.watch_run()
    ended.watch_run("ended")
    lost.closed = ended.closed = True
    qtbot.waitUntil(lambda: not ended.console.isVisible(), timeout=20_000)
    qtbot.waitUntil(lost.console.alarms.banner.isVisible, timeout=20_000)
    assert lost.console.run_bar.phase.text() == "Not recording"


def test_closing_by_accident_neither_closes_nor_stops(desk):
    desk.watch_run()
    assert not desk.console.close()
    assert "wordlock monitor" in desk.console.notice.text()
    assert desk.console.close()
    assert desk.sent == []


def test_a_run_that_another_program_records_can_be_steered(desk):
    desk.show(Welcome(Scene("Study", OnlineSettings(), controllable=True), None), RunState())
    desk.click(desk.console.run_bar.start)
    assert desk.sent == [Watch(), Command("start")]


def test_users_text_stays_text_and_everything_fits_a_small_laptop(desk):
    text = "<h1>R&amp;D</h1>\n" * 40
    desk.watch_run(title=text, n_channels=128)
    desk.show(RunState("running", word=text, text_id=text, notes=(text,)))
    desk.show(Health(alarms=(Alarm("battery", "<b>The battery is low."),)))
    desk.click(desk.console.notes.write)
    for widget in desk.console.findChildren(QWidget):
        assert not widget.toolTip()
        assert not isinstance(widget, QLabel) or widget.textFormat() == Qt.TextFormat.PlainText
    size = desk.console.minimumSizeHint()
    assert size.width() <= 1280 and size.height() <= 680
