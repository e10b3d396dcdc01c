"""The loop that puts a schedule's screens up, one after another."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Protocol

from PIL import Image

from ...hardware.markers import Marker
from ...hardware.settings import TriggerSettings
from ..answers import answer_fields
from ..schedule import STIMULUS_KINDS, Schedule, Screen
from ..settings import ExperimentSettings
from ..wording import fill
from .pacing import Clock, Pacer, Refresh
from .page import is_placed, lay_out
from .participant import Participant, Stopped
from .pictures import picture
from .tracking import GAZE_WAIT_S, Validator
from .window import Window

Outcome = Literal["finished", "stopped"]
# The `screen` of a marker that is not in the schedule: starting, holding and resuming.
UNSCHEDULED = -1


class Host(Protocol):
    """Whoever runs the presenter. None of these may block."""

    def log(self, kind: str, /, **fields: Any) -> None: ...

    def should_hold(self) -> bool:
        """Whether the next text or trial must wait, because the amplifier is lost."""
        ...

    def should_stop(self) -> bool: ...

    def n_markers_recorded(self) -> int: ...


class Player:
    def __init__(
        self,
        schedule: Schedule,
        settings: ExperimentSettings,
        triggers: TriggerSettings,
        *,
        window: Window,
        refresh: Refresh,
        participant: Participant,
        send: Callable[[Marker, float], None],
        host: Host,
        clock: Clock,
        banner: str = "",
        validator: Validator | None = None,
    ) -> None:
        self._screens = schedule.screens
        self._markers = [schedule.marker(i, triggers) for i in range(len(schedule.screens) + 1)]
        self._last_stimulus = max(
            i for i, s in enumerate(self._screens) if s.kind in STIMULUS_KINDS
        )
        self._settings = settings
        self._window = window
        self._refresh = refresh
        self._pacer = Pacer(refresh)
        self._participant = participant
        self._send = send
        self._host = host
        self._clock = clock
        self._banner = banner
        self._validator = validator
        self._showing = 0

    def play(self, first_screen: int) -> Outcome:
        self._showing = first_screen
        try:
            if 0 < first_screen <= self._last_stimulus:
                self._wait_at_message(self._settings.wording.resume)
            for index in range(first_screen, len(self._screens)):
                self._play_screen(index, is_first=index == first_screen)
            self._window.draw(None, self._banner)
            self._participant.watch_until(self._pacer.flip_time_s())
        except Stopped:
            # Leaving the goodbye early does not make a run unfinished.
            if any(screen.kind != "message" for screen in self._screens[self._showing :]):
                self._end()
                return "stopped"
        self._end()
        self._host.log("block_done", block=self._screens[-1].block)
        self._host.log("finished")
        return "finished"

    def _play_screen(self, index: int, is_first: bool) -> None:
        screen, previous = self._screens[index], self._screens[index - 1]
        image = self._picture(screen)
        flashes = screen.kind in STIMULUS_KINDS and self._settings.display.photodiode != "none"
        self._draw(screen, image, flashes)
        self._participant.watch_until(self._pacer.flip_time_s())
        new_block = screen.block != previous.block
        if new_block and not is_first:
            self._host.log("block_done", block=previous.block)
        new_trial = previous.kind in ("question", "message") and screen.kind != "question"
        if (new_block or new_trial) and index <= self._last_stimulus and self._host.should_hold():
            self._hold()
            self._draw(screen, image, flashes)
        onset_s = self._show(self._marker(index), None if screen.question else screen.duration_s)
        self._showing = index
        if screen.words:
            self._log_boxes(index, screen.words)
        if self._validator:
            self._validator.saw(onset_s, screen)
            if screen.kind == "target" and not self._is_target(index + 1):
                self._validate(self._validator, index, onset_s + screen.expected_s())
        if flashes:
            self._darken_patch(screen, image, onset_s)
        if screen.question:
            self._take_answer(index, onset_s)
        elif screen.duration_s is None:
            pressed_s = self._participant.read(screen)
            if screen.kind in STIMULUS_KINDS:
                self._host.log("reading_time", screen=index, rt_s=pressed_s - onset_s)

    def _marker(self, index: int) -> Marker:
        if not is_placed(self._screens[index]):
            return self._markers[index]
        width_px, height_px = self._window.typesetter.size_px
        return replace(self._markers[index], width_px=width_px, height_px=height_px)

    def _log_boxes(self, index: int, words: tuple[str, ...]) -> None:
        typesetter = self._window.typesetter
        boxes_px = lay_out(words, self._settings.natural, typesetter).boxes_px.tolist()
        self._host.log("boxes", screen=index, size_px=typesetter.size_px, boxes_px=boxes_px)

    def _is_target(self, index: int) -> bool:
        return 0 <= index < len(self._screens) and self._screens[index].kind == "target"

    def _validate(self, validator: Validator, last: int, end_s: float) -> None:
        """Logs the tracker's error and, if it is too large, offers to show the targets again."""
        self._participant.watch_until(end_s)
        while not validator.has_gaze_until(end_s) and self._clock.now_s() < end_s + GAZE_WAIT_S:
            self._participant.watch_until(self._clock.now_s() + 0.02)
        fields = validator.judge(self._window.typesetter.size_px)
        self._host.log("validation", **fields)
        self._pacer.restart()
        if fields["passed"]:
            return
        self._put_up(choice := validator.choice_after(fields))
        response, _ = self._participant.answer(choice, math.inf, lambda _: None)
        if response == self._settings.wording.validate_again_label:
            first = next(index for index in range(last, -1, -1) if not self._is_target(index - 1))
            for index in range(first, last + 1):
                self._play_screen(index, is_first=True)

    def _show(self, marker: Marker, duration_s: float | None) -> float:
        self._participant.forget_presses()
        onset_s = self._window.flip()
        late_frames = self._pacer.shown(onset_s, duration_s)
        self._send(replace(marker, late_frames=late_frames) if late_frames else marker, onset_s)
        return onset_s

    def _darken_patch(self, screen: Screen, image: Image.Image | None, onset_s: float) -> None:
        """The patch goes dark within the word, so that the next one makes an edge of its own."""
        duration_s = screen.duration_s or math.inf
        flash_s = min(self._settings.display.photodiode_flash_ms / 1000, duration_s / 2)
        self._draw(screen, image)
        self._participant.watch_until(
            self._pacer.ask_at_s(onset_s + self._refresh.shown_s(flash_s))
        )
        self._window.flip()

    def _take_answer(self, index: int, onset_s: float) -> None:
        screen = self._screens[index]

        def echo(typed: str) -> None:
            self._draw(screen, self._picture(screen, typed))
            self._window.flip()

        deadline_s = onset_s + (screen.duration_s or math.inf)
        response, time_s = self._participant.answer(screen, deadline_s, echo)
        rt_s = None if time_s is None else max(0.0, time_s - onset_s)
        self._host.log("answer", **answer_fields(index, screen, response, rt_s))

    def _hold(self) -> None:
        """Waits for the amplifier, and then for the participant, who may have looked away."""
        wording = self._settings.wording
        while self._host.should_hold():
            # Any duration leaves out the hint to press a key.
            self._put_up(Screen("message", fill(wording.hold, self._settings), duration_s=1))
            while self._host.should_hold():
                self._participant.watch_until(self._clock.now_s() + 0.1)
            self._wait_at_message(wording.resume)

    def _wait_at_message(self, sentence: str) -> None:
        screen = Screen("message", fill(sentence, self._settings))
        self._put_up(screen)
        self._participant.go_on()

    def _put_up(self, screen: Screen) -> None:
        self._draw(screen, self._picture(screen))
        self._pacer.restart()
        self._show(Marker(screen.kind, UNSCHEDULED), None)

    def _end(self) -> None:
        self._window.draw(None, self._banner)
        self._send(self._markers[-1], self._window.flip())

    def _draw(self, screen: Screen, image: Image.Image | None, lit: bool = False) -> None:
        banners = (self._banner, self._settings.wording.practice_banner if screen.practice else "")
        self._window.draw(image, " | ".join(filter(str.strip, banners)), lit)

    def _picture(self, screen: Screen, typed: str = "") -> Image.Image | None:
        return picture(screen, self._settings, self._window.typesetter, typed)
