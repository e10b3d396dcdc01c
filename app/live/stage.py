"""The presenter's process: plays the schedule, and takes its cues from acquisition."""

from dataclasses import dataclass
from typing import Any

from ...experiments.schedule import Schedule
from ...hardware.lsl import set_discovery
from ..errors import USER_ERRORS, describe_error
from ..study.folder import Purpose
from ..study.settings import StudySettings
from .link import Link, Ticket
from .messages import Log, Presented, Presenting, RunState

BANNERS = {"real": "", "pilot": "PILOT", "simulated": "SIMULATED EEG"}


@dataclass(frozen=True)
class Show:
    """What a presenter is to play."""

    schedule: Schedule
    settings: StudySettings
    marker_stream: str
    purpose: Purpose
    automatic: bool = False


class LinkedHost:
    """With acquisition gone, nothing would be recorded, so the presentation stops."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._state = RunState()

    def log(self, kind: str, /, **fields: Any) -> None:
        self._link.send(Log(kind, fields))

    def should_hold(self) -> bool:
        return bool(self._latest().hold_reason)

    def should_stop(self) -> bool:
        return self._latest().phase in ("stopping", "ended") or self._link.closed

    def n_markers_recorded(self) -> int:
        return self._latest().n_markers

    def _latest(self) -> RunState:
        for message in self._link.receive():
            if isinstance(message, RunState):
                self._state = message
        return self._state


def run_presenter(ticket: Ticket, show: Show, first_screen: int) -> None:
    try:
        link = Link.connect(ticket)
    except ConnectionError:
        return
    with link:
        link.send(Presenting())
        set_discovery(show.settings.amplifier.lab_network)
        try:
            from ...experiments.presenter.play import present

            outcome = present(
                show.schedule,
                show.settings,
                show.settings.triggers,
                show.marker_stream,
                LinkedHost(link),
                first_screen,
                BANNERS[show.purpose],
                show.automatic,
                require_vsync=show.purpose == "real",
                gaze_stream=show.settings.amplifier.gaze_stream,
            )
            link.send(Presented(outcome))
        except USER_ERRORS as error:
            link.send(Presented("failed", describe_error(error)))
        link.finish()
