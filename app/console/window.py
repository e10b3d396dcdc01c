"""The console's window: hands each message from acquisition to the part that shows it."""

import time
from collections.abc import Iterable

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent, QCursor, QGuiApplication
from PyQt6.QtWidgets import QWidget

from ...analysis.online.updates import BlinkRate, OnlineFailure
from ...hardware.health import Health
from ...hardware.markers import Marker
from ..live.link import Link
from ..live.messages import Markers, RunState, Watch, Welcome
from . import theme
from .controls import banner, column, label
from .health import Alarms, HealthStrip
from .notes import NoteBar
from .run_bar import RunBar
from .signals import SignalViews

FRAME_MS = 14
_SECOND_CLOSE_S = 10.0
_CLOSE_NOTICE = (
    "The run goes on without this window, and `wordlock monitor STUDY` brings it back. "
    "Close it again if that is what you want, or press Stop to end the run."
)
_SETUP_NOTICE = "Closing this window now cancels the run. Close it again if that is what you want."
_LINK_LOST = "Acquisition has ended unexpectedly. Nothing is being recorded or shown any more."


class Console(QWidget):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._state = RunState()
        self._is_run = False
        self._may_close_until_s = 0.0
        self.run_bar = RunBar(link.send)
        self.alarms = Alarms()
        self.notice = banner("notice")
        self.views: SignalViews | None = None
        self.notes = NoteBar(link.send)
        self.notes.hide()
        self.health = HealthStrip()
        self._placeholder = label("Connecting…", "muted")
        self._placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        parts = (
            self.run_bar,
            self.alarms.banner,
            self.notice,
            self._placeholder,
            self.notes,
            self.health,
        )
        self._layout = column(*parts, margin=6)
        self._layout.setStretchFactor(self._placeholder, 1)
        self.setLayout(self._layout)
        self.setObjectName("window")
        self.setStyleSheet(theme.STYLE_SHEET)
        self.setWindowTitle("Wordlock")
        # A console may open in the middle of a run, so it starts without the keyboard.
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setWindowFlag(Qt.WindowType.WindowDoesNotAcceptFocus)
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._show_frame)
        self._timer.start(FRAME_MS)
        link.send(Watch())

    def fill_screen(self) -> None:
        """Opens on the screen that has the pointer, which is the experimenter's."""
        screen = QGuiApplication.screenAt(QCursor.pos()) or QGuiApplication.primaryScreen()
        assert screen
        self.setGeometry(screen.availableGeometry())
        self.showMaximized()

    def dismiss(self) -> None:
        """Close without asking."""
        self._may_close_until_s = float("inf")
        self.close()

    def handle(self, messages: Iterable[object]) -> None:
        """Show what acquisition sent."""
        for message in messages:
            match message:
                case Welcome():
                    self._welcome(message)
                case RunState():
                    self._show_state(message)
                case Health():
                    self.health.show_health(message)
                    self.run_bar.set_recording(message.recording)
                    self.alarms.set("health", [alarm.message for alarm in message.alarms])
                case Markers():
                    markers = filter(None, (Marker.decode(text) for _, text in message.markers))
                    self.health.add_late_screens(sum(m.late_frames > 0 for m in markers))
                case BlinkRate():
                    self.health.show_blinks(message.per_minute)
                case OnlineFailure():
                    what = "Electrode checks and live results have stopped; acquisition has not."
                    self.alarms.set("online", [f"{what} ({message.message})"])
            if self.views:
                self.views.handle(message)
        if self.views:
            self.views.advance()

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        assert a0
        is_going = self._is_run and self._state.phase != "ended" and not self._link.closed
        if is_going and time.monotonic() > self._may_close_until_s:
            self._may_close_until_s = time.monotonic() + _SECOND_CLOSE_S
            self.notice.setText(_SETUP_NOTICE if self._state.phase == "setup" else _CLOSE_NOTICE)
            self.notice.show()
            QTimer.singleShot(int(1000 * _SECOND_CLOSE_S), self.notice.hide)
            a0.ignore()
        else:
            self._timer.stop()

    def _show_frame(self) -> None:
        self.handle(self._link.receive())
        if self._link.closed:
            self._timer.stop()
            if self._state.phase in ("stopping", "ended"):
                self.close()
            else:
                self.alarms.set("link", [_LINK_LOST])
                self.run_bar.show_link_lost()
                self.notes.setEnabled(False)

    def _welcome(self, welcome: Welcome) -> None:
        """A second welcome, after a freeze, leaves the display's settings as they are."""
        scene = welcome.scene
        self._is_run = scene.controllable
        self.setWindowTitle(f"{scene.title} – Wordlock")
        self.run_bar.set_scene(scene)
        self.notes.setVisible(scene.controllable)
        self.health.start(welcome)
        if welcome.stream is None:
            self._placeholder.setText(
                "Another program records the EEG. Start its recording before you press Start here."
            )
        elif self.views is None:
            self.views = SignalViews(scene, welcome.stream, self._link.send)
            self._layout.replaceWidget(self._placeholder, self.views)
            self._placeholder.hide()

    def _show_state(self, state: RunState) -> None:
        self._state = state
        self.run_bar.show_state(state)
        self.notes.show_notes(state.notes)
        can_resume = state.phase == "interrupted" and state.supervised
        problem = f"{state.error} Press Resume, or Stop." if can_resume else state.error
        self.alarms.set("run", [problem] if problem else [])
        has_participant = state.presenting or state.phase not in ("setup", "interrupted", "ended")
        self._accept_keyboard(not (self._is_run and has_participant))

    def _accept_keyboard(self, accept: bool) -> None:
        self.notes.accept_keyboard(accept)
        # Set on the native window, since the widget's own setter would hide it.
        flags = self.windowFlags() & ~Qt.WindowType.WindowDoesNotAcceptFocus
        if not accept:
            flags |= Qt.WindowType.WindowDoesNotAcceptFocus
        if flags != self.windowFlags():
            self.overrideWindowFlags(flags)
            if native := self.windowHandle():
                native.setFlag(Qt.WindowType.WindowDoesNotAcceptFocus, not accept)
