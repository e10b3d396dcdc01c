"""Presenting a schedule: opens the window, the marker stream and the boxes, and plays."""

import logging
from contextlib import ExitStack, closing
from typing import Any

from ...hardware.lsl import MarkerOutlet
from ...hardware.markers import Marker
from ...hardware.settings import TriggerSettings
from ...hardware.triggers.boxes import TriggerBox, open_trigger_box
from ..errors import ExperimentError
from ..schedule import Schedule
from ..settings import ExperimentSettings
from .inputs import ButtonBox
from .pacing import Clock, measure_refresh
from .participant import AutomaticParticipant, Participant, Stopped
from .player import UNSCHEDULED, Host, Outcome, Player
from .priority import undisturbed
from .tracking import Validator
from .typesetting import reads_right_to_left
from .window import Window

RECORDER_TIMEOUT_S = 60
NO_VSYNC = (
    "This screen has no vsync, so the times of the words cannot be trusted. Turn vertical sync on "
    "in the graphics driver, and use a directly connected monitor in full screen. To try the "
    "study out as it is, run it with --pilot."
)


def present(
    schedule: Schedule,
    settings: ExperimentSettings,
    triggers: TriggerSettings,
    marker_stream: str,
    host: Host,
    first_screen: int = 0,
    banner: str = "",
    automatic: bool = False,
    require_vsync: bool = True,
    gaze_stream: str = "",
) -> Outcome:
    """Plays `schedule` from `first_screen`, once the LSL `marker_stream` is being recorded.

    Logs `display`, `answer`, `reading_time`, `boxes`, `validation`, `block_done` and `finished`
    through `host`. With `automatic`, no keys are needed.
    """
    clock = Clock()
    with ExitStack() as stack:
        outlet = stack.enter_context(closing(MarkerOutlet(marker_stream)))
        trigger_box = stack.enter_context(closing(open_trigger_box(triggers)))
        right_to_left = reads_right_to_left("".join(schedule.words["word"][:1000]))
        window = stack.enter_context(closing(Window(settings.display, right_to_left)))
        buttons = None
        if settings.responses.button_port:
            buttons = stack.enter_context(closing(ButtonBox(settings.responses, window.presses)))
        validator = None
        if gaze_stream and any(screen.kind == "target" for screen in schedule.screens):
            validator = stack.enter_context(closing(Validator(gaze_stream, settings)))
        stack.enter_context(undisturbed())
        window.draw(None, banner)
        refresh = measure_refresh(window.flip, clock)
        if require_vsync and not refresh.vsync:
            raise ExperimentError(NO_VSYNC)
        if not _reach_recorder(outlet, host, clock):
            return "stopped"
        host.log("display", refresh_hz=refresh.rate_hz, vsync=refresh.vsync, size=window.size_px)

        def send(marker: Marker, time_s: float) -> None:
            if marker.code:
                trigger_box.send(marker.code)
            outlet.push(marker, time_s)

        def poll() -> None:
            window.poll()
            if host.should_stop():
                raise Stopped
            if buttons and buttons.unplugged:
                raise ExperimentError(
                    "The button box was unplugged. Plug it in and run the same command to go on."
                )

        participant = AutomaticParticipant if automatic else Participant
        player = Player(
            schedule,
            settings,
            triggers,
            window=window,
            refresh=refresh,
            participant=participant(settings, window.presses, poll, clock),
            send=send,
            host=HoldsForTriggers(host, trigger_box),
            clock=clock,
            banner=banner,
            validator=validator,
        )
        return player.play(first_screen)


def _reach_recorder(outlet: MarkerOutlet, host: Host, clock: Clock) -> bool:
    """False if told to stop first. That the outlet has a listener says little: anyone may be it."""
    n_before, deadline_s = host.n_markers_recorded(), clock.now_s() + RECORDER_TIMEOUT_S
    while host.n_markers_recorded() == n_before:
        if host.should_stop():
            return False
        if clock.now_s() > deadline_s:
            raise ExperimentError(
                f"The recorder did not get the markers within {RECORDER_TIMEOUT_S} s, so nothing "
                "was shown. Check that no firewall blocks Python, and run it again."
            )
        outlet.push(Marker("start", UNSCHEDULED), clock.now_s())
        clock.sleep(0.2)
    return True


class HoldsForTriggers:
    """Words shown while the trigger cable is out could never be found in another program's EEG."""

    def __init__(self, host: Host, box: TriggerBox) -> None:
        self._host, self._box = host, box
        self._failure: str | None = None

    def log(self, kind: str, /, **fields: Any) -> None:
        self._host.log(kind, **fields)

    def should_hold(self) -> bool:
        if (failure := self._box.failure) != self._failure:
            message = failure or self._failure
            self.log("alarm", name="trigger_box", message=message, active=bool(failure))
            if failure:
                logging.getLogger(__name__).warning(failure)
            self._failure = failure
        return bool(failure) or self._host.should_hold()

    def should_stop(self) -> bool:
        return self._host.should_stop()

    def n_markers_recorded(self) -> int:
        return self._host.n_markers_recorded()
