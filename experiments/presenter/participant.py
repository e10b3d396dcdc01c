"""Waiting: for a time, for a key or for an answer, always with an ear for the stop key."""

import math
from collections import deque
from collections.abc import Callable, Iterator

from ..answers import right_answer
from ..schedule import Screen
from ..settings import ExperimentSettings
from ..wording import option_keys
from .inputs import Press
from .pacing import Clock

POLL_S = 0.001
IDLE_POLL_S = 0.01
MAX_TYPED_CHARACTERS = 500
AUTOMATIC_WAIT_S = 0.3


class Stopped(Exception):
    """The stop key was pressed, the window was closed or the host asked for an end."""


class Participant:
    """The person at the keyboard."""

    def __init__(
        self,
        settings: ExperimentSettings,
        presses: deque[Press],
        poll: Callable[[], None],
        clock: Clock,
    ) -> None:
        """`poll` fills `presses`, and may raise Stopped."""
        self._settings = settings
        self._presses = presses
        self._poll = poll
        self._clock = clock

    def watch_until(self, time_s: float) -> None:
        """Lets time pass. Presses are kept: a fast reader's may come during the patch's flash."""
        while True:
            self._listen()
            left_s = time_s - self._clock.now_s()
            if left_s <= 2 * POLL_S:
                break
            self._clock.sleep(min(left_s - POLL_S, IDLE_POLL_S))
        # A sleep can overshoot, so the last moment is waited out awake.
        while self._clock.now_s() < time_s:
            pass

    def forget_presses(self) -> None:
        """What was pressed before a screen appeared does not answer it."""
        self._listen()
        self._presses.clear()

    def read(self, screen: Screen) -> float:
        """Waits until they leave a screen that has no duration, and returns when that was."""
        return self.go_on()

    def go_on(self) -> float:
        """Waits for the continue key or any button, and returns when it was pressed."""
        key = self._settings.responses.continue_key
        presses = self._next_presses(math.inf)
        return next(p.time_s for p in presses if p.kind == "button" or self._is_key(p, key))

    def answer(
        self, screen: Screen, deadline_s: float, echo: Callable[[str], None]
    ) -> tuple[str, float | None]:
        """The response and its time, or ("", None) if none came. `echo` shows what is typed."""
        question = screen.question
        assert question is not None
        if question.kind == "typed":
            return self._typed_answer(deadline_s, echo)
        keys = option_keys(self._settings, question.kind)
        for press in self._next_presses(deadline_s):
            for index, option in enumerate(question.options):
                is_button = (press.kind, press.value) == ("button", str(index))
                if is_button or self._is_key(press, keys[index]):
                    return option, press.time_s
        return "", None

    def _typed_answer(
        self, deadline_s: float, echo: Callable[[str], None]
    ) -> tuple[str, float | None]:
        typed = ""
        for press in self._next_presses(deadline_s):
            if self._is_key(press, "enter") and typed.strip():
                return typed.strip(), press.time_s
            if press.kind != "text":
                continue
            if press.value == "\b":
                typed = typed[:-1]
            elif press.value.isprintable():
                typed = (typed + press.value)[:MAX_TYPED_CHARACTERS]
            echo(typed)
        return typed.strip(), None

    def _next_presses(self, deadline_s: float) -> Iterator[Press]:
        while True:
            self._listen()
            if self._presses:
                yield self._presses.popleft()
            elif self._clock.now_s() >= deadline_s:
                return
            else:
                self._clock.sleep(POLL_S)

    def _listen(self) -> None:
        self._poll()
        stop_key = self._settings.responses.stop_key
        # The button box's thread may append meanwhile, hence the copy.
        if any(p.kind == "close" or self._is_key(p, stop_key) for p in self._presses.copy()):
            raise Stopped

    @staticmethod
    def _is_key(press: Press, name: str) -> bool:
        return press.kind == "key" and press.value == name


class AutomaticParticipant(Participant):
    """Goes on after a moment and answers rightly, for the demo."""

    def read(self, screen: Screen) -> float:
        self.watch_until(self._clock.now_s() + screen.expected_s() * bool(screen.words))
        return self.go_on()

    def go_on(self) -> float:
        self.watch_until(self._clock.now_s() + AUTOMATIC_WAIT_S)
        return self._clock.now_s()

    def answer(
        self, screen: Screen, deadline_s: float, echo: Callable[[str], None]
    ) -> tuple[str, float | None]:
        return right_answer(screen), self.go_on()
