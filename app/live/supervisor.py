"""Sees a run through: starts the console, and a presenter whenever one is needed."""

import subprocess
from collections.abc import Callable

from .launch import next_state, state_now
from .link import Link, Ticket
from .messages import Command, Presented, RunState, Supervising
from .progress import PRESENTER_LOST
from .spawn import reap, spawn
from .stage import Show

POLL_S = 0.1
CLOSING_S = 5.0


def open_console(ticket: Ticket) -> subprocess.Popen[bytes]:
    return spawn("console.main:run_console", ticket)


class Supervisor:
    def __init__(
        self,
        ticket: Ticket,
        link: Link,
        show: Show,
        first_screen: Callable[[], int],
        tell: Callable[[str], None],
    ) -> None:
        """`first_screen` says where a new presenter starts. `tell` reaches the experimenter."""
        self._ticket, self._link, self._show = ticket, link, show
        self._first_screen, self._tell = first_screen, tell
        self._console: subprocess.Popen[bytes] | None = None
        self._presenter: subprocess.Popen[bytes] | None = None
        self._state = RunState()

    def run(self, console: bool, start_now: bool, reopen_hint: str) -> RunState:
        """The last state. Ctrl-C stops the run in good order."""
        self._link.send(Supervising())
        try:
            self._state = state_now(self._link)
            self._console = open_console(self._ticket) if console else None
            if start_now:
                self._link.send(Command("start"))
            while self._step():
                self._mind_presenter()
                self._mind_console(console, reopen_hint)
        except KeyboardInterrupt:
            self._tell("Stopping, and saving the recording.")
            self._link.send(Command("stop"))
            while self._step():
                pass
        finally:
            self._link.send(Command("stop"))
            for process, patience_s in ((self._presenter, CLOSING_S), (self._console, 0)):
                if process:
                    reap(process, patience_s)
        return self._state

    def _step(self) -> bool:
        previous = self._state
        state = self._state = next_state(self._link, POLL_S) or previous
        if state.hold_reason and state.hold_reason != previous.hold_reason:
            self._tell(state.hold_reason)
        return state.phase != "ended"

    def _mind_presenter(self) -> None:
        state = self._state
        if self._presenter is None:
            if state.phase == "running":
                arguments = self._ticket, self._show, self._first_screen()
                self._presenter = spawn("live.stage:run_presenter", *arguments)
        elif state.phase == "interrupted":
            reap(self._presenter, CLOSING_S)
            self._presenter = None
        elif self._presenter.poll() and not state.presenting:
            # It died before it could connect, so acquisition has not noticed.
            self._link.send(Presented("failed", PRESENTER_LOST))

    def _mind_console(self, is_wanted: bool, reopen_hint: str) -> None:
        phase = self._state.phase
        if self._console and self._console.poll() is not None:
            crashed = bool(self._console.returncode)
            self._console = None
            if phase == "setup" or (phase == "interrupted" and crashed):
                self._link.send(Command("stop"))
                return
            if phase in ("running", "paused"):
                self._tell(f"The console has closed, and the run goes on. {reopen_hint}")
        if phase == "interrupted" and not self._console:
            if is_wanted:
                self._console = open_console(self._ticket)
            else:
                self._link.send(Command("stop"))
