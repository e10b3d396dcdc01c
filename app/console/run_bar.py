"""Where the run stands, and the buttons that steer it."""

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QProgressBar, QPushButton

from ..live.messages import Command, Phase, RunState, Scene
from .controls import Panel, Send, button, column, label, restyle, row

_PHASES: dict[Phase, tuple[str, str]] = {
    "setup": ("Set-up: not recording", "idle"),
    "running": ("● Recording", "live"),
    "paused": ("Paused, still recording", "held"),
    "interrupted": ("Interrupted, still recording", "held"),
    "stopping": ("Saving…", "idle"),
    "ended": ("Ended", "idle"),
}
_PURPOSES = {"real": "", "pilot": "Pilot", "simulated": "Simulated EEG"}


class RunBar(Panel):
    """Each button keeps its place and meaning, so that a double click does nothing further."""

    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send
        self._is_run = False
        self.phase = label("Connecting…", "idle")
        self.phase.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.phase.setMinimumWidth(170)
        self.title = label(style="heading", elastic=True)
        self.purpose = label(style="warning", elastic=True)
        self.word = label(style="large", elastic=True)
        self.place = label(style="muted", elastic=True)
        self.time_left = label()
        self.accuracy = label(style="muted")
        self.progress = QProgressBar()
        self.progress.setTextVisible(False)
        self.progress.setFixedHeight(6)
        self.start = button("Start", lambda: send(Command("start")), "primary")
        self.pause = button("Pause", lambda: send(Command("pause")))
        self.go_on = button("Continue", lambda: send(Command("continue")), "primary")
        self.stop = button("Stop", lambda: self._ask(True))
        self.confirm = button("Yes, end the run", self._stop, "danger")
        self.cancel = button("No", lambda: self._ask(False))
        self._steering: tuple[QPushButton, ...] = (self.start, self.pause, self.go_on, self.stop)
        for control in (*self._steering, self.confirm, self.cancel):
            control.setMinimumSize(78, 32)
            control.hide()
        self.confirm.setFixedWidth(3 * 78 + 2 * 6)
        self.progress.hide()
        layout = row(
            self.phase,
            column(self.title, self.purpose, spacing=0),
            column(self.word, self.place, spacing=0),
            column(row(self.time_left, None, self.accuracy), self.progress, spacing=4),
            row(*self._steering, self.confirm, self.cancel),
            spacing=14,
            margin=6,
        )
        for index in (1, 2, 3):
            layout.setStretch(index, 1)
        self.setLayout(layout)

    def set_scene(self, scene: Scene) -> None:
        self._is_run = scene.controllable
        self.title.setText(scene.title)
        self.purpose.setText(_PURPOSES[scene.purpose])
        self.purpose.setVisible(scene.purpose != "real")
        for part in (self.word, self.place, self.progress, self.time_left, self.accuracy):
            part.setVisible(scene.controllable)
        self._ask(False)

    def set_recording(self, recording: bool) -> None:
        """Without a run there is no phase, and this is all there is to say."""
        if not self._is_run:
            self._show_phase(*_PHASES["running"] if recording else ("Not recording", "idle"))

    def show_state(self, state: RunState) -> None:
        if not self._is_run:
            return
        phase = state.phase
        is_held = phase == "running" and bool(state.hold_reason)
        self._show_phase(*("Words on hold", "held") if is_held else _PHASES[phase])
        self.start.setText("Resume" if phase == "interrupted" else "Start")
        self.start.setEnabled(phase in ("setup", "interrupted"))
        self.pause.setEnabled(phase == "running")
        self.go_on.setEnabled(phase == "paused")
        self.stop.setEnabled(phase not in ("stopping", "ended"))
        if phase == "setup":
            self.word.setText("Put on the cap")
            self.place.setText("Press Start when the electrodes are good")
        else:
            self.word.setText(state.word)
            position = f", word {state.position}" if state.position else ""
            place = f"Text {state.text_id}{position}" if state.text_id else ""
            self.place.setText(state.hold_reason or place)
        self.progress.setRange(0, max(state.n_screens, 1))
        self.progress.setValue(state.screen)
        self.time_left.setText(f"{describe_duration(state.time_left_s)} left")
        share = state.n_correct / max(state.n_answered, 1)
        correct = f"{state.n_correct} of {state.n_answered} correct ({share:.0%})"
        self.accuracy.setText(correct if state.n_answered else "No answers yet")

    def show_link_lost(self) -> None:
        self._show_phase("Not recording", "held")
        self._ask(False)
        for control in self._steering:
            control.setEnabled(False)

    def _show_phase(self, text: str, style: str) -> None:
        self.phase.setText(text)
        restyle(self.phase, style)

    def _ask(self, asking: bool) -> None:
        for control in self._steering:
            control.setVisible(self._is_run and not asking)
        self.confirm.setVisible(asking)
        self.cancel.setVisible(asking)

    def _stop(self) -> None:
        self._send(Command("stop"))
        self._ask(False)


def describe_duration(duration_s: float) -> str:
    if duration_s < 90:
        return f"{duration_s:.0f} s"
    if duration_s < 2 * 3600:
        return f"{duration_s / 60:.0f} min"
    return f"{duration_s / 3600:.0f} h" if duration_s < 1000 * 3600 else "over 1,000 h"
