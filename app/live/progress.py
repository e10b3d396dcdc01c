"""The state of a run, as it follows from commands, markers and answers. No input or output."""

import threading
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...hardware.markers import Marker
from .messages import Phase, RunState

PAUSED = "Paused by the experimenter."
PRESENTER_LOST = "The participant's window closed unexpectedly."
UNSUPERVISED = "The run command has ended. Enter it again to continue."
_COMMANDS: dict[tuple[Phase, str], Phase] = {
    ("setup", "start"): "running",
    ("running", "pause"): "paused",
    ("paused", "continue"): "running",
    ("interrupted", "start"): "running",
}


@dataclass(frozen=True)
class RunPlan:
    """What acquisition must know of a run."""

    path: Path
    session: dict[str, Any]
    """The first entry of the log. Its `schedule` has the screens, without anything private."""
    time_left_s: list[float]
    """From each screen to the end."""
    first_screen: int = 0
    earlier_log: tuple[tuple[str, dict[str, Any]], ...] = ()
    """The (kind, fields) of this visit's earlier recordings."""


class Progress:
    """Any thread may call any method. `state` is replaced, and never changed."""

    def __init__(self, plan: RunPlan | None) -> None:
        self._screens = plan.session["schedule"] if plan else []
        self._time_left_s = plan.time_left_s if plan else []
        self._answers: dict[int, bool] = {}
        self._trouble = self._presenter_trouble = ""
        self._lock = threading.RLock()
        self.state = RunState(n_screens=len(self._screens))
        if plan:
            self._show(plan.first_screen)
            for kind, fields in plan.earlier_log:
                self.logged(kind, fields)

    def change(self, **fields: Any) -> None:
        with self._lock:
            state = replace(self.state, **fields)
            trouble = self._trouble or self._presenter_trouble
            state = replace(state, hold_reason=PAUSED if state.phase == "paused" else trouble)
            if state != self.state:
                self.state = state

    def command(self, action: str) -> None:
        """One that does not fit the phase is ignored, since two consoles may both send it."""
        with self._lock:
            state = self.state
            if action == "stop" and state.phase not in ("stopping", "ended"):
                self.change(phase="stopping", outcome=state.outcome or "stopped")
            elif state.phase == "interrupted" and not state.supervised:
                self.change(error=UNSUPERVISED)
            elif phase := _COMMANDS.get((state.phase, action)):
                self.change(phase=phase, outcome=None, error="")

    def presented(self, outcome: str, error: str) -> None:
        with self._lock:
            self._presenter_trouble = ""
            if outcome != "failed":
                self.change(phase="stopping", outcome=outcome, presenting=False)
            elif self.state.phase in ("running", "paused"):
                self.change(phase="interrupted", outcome=outcome, error=error, presenting=False)
            else:
                self.change(presenting=False)

    def hold_for(self, trouble: str) -> None:
        """`trouble` says why words would go unrecorded, or is "" when all is well."""
        if trouble != self._trouble:
            self._trouble = trouble
            self.change()

    def saw(self, marker_text: str) -> None:
        marker = Marker.decode(marker_text)
        with self._lock:
            self.change(n_markers=self.state.n_markers + 1)
            if marker and 0 <= marker.screen <= len(self._screens):
                self._show(marker.screen)

    def logged(self, kind: str, fields: dict[str, Any]) -> None:
        with self._lock:
            if kind == "answer" and fields["correct"] is not None and not fields["practice"]:
                self._answers.setdefault(fields["screen"], fields["correct"])
                self.change(n_answered=len(self._answers), n_correct=sum(self._answers.values()))
            elif kind == "alarm":
                self._presenter_trouble = fields["message"] if fields["active"] else ""
                self.change()
            elif kind == "note":
                self.change(notes=(*self.state.notes, fields["text"]))
            elif kind == "validation":
                self.change(notes=(*self.state.notes, fields["summary"]))
            elif kind == "bad_channel":
                others = [name for name in self.state.bad_channels if name != fields["name"]]
                self.change(bad_channels=(*others, *[fields["name"]] * bool(fields["bad"])))

    def _show(self, index: int) -> None:
        if index >= len(self._screens):
            self.change(screen=index, text_id="", position=0, word="", time_left_s=0.0)
            return
        screen = self._screens[index]
        fields = {"screen": index, "time_left_s": self._time_left_s[index]}
        # The last word stays through a blank, so that the console does not flicker.
        if screen["kind"] != "blank":
            fields["text_id"] = screen.get("text_id", "")
            fields["position"] = screen.get("position", 0)
            fields["word"] = screen["text"] if screen["kind"] in ("word", "sentence") else ""
        self.change(**fields)
