"""A schedule: every screen of one participant's run, in order, as plain data."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, get_args

import pandas as pd

from ..hardware.markers import Marker
from ..hardware.settings import TriggerSettings
from ..hardware.triggers.codes import code_for
from ..stimuli.materials import WORD_ID, Question
from .errors import ExperimentError

ScreenKind = Literal["word", "sentence", "fixation", "blank", "question", "message", "target"]
STIMULUS_KINDS = ("word", "sentence")
MAX_SCREENS = 1_000_000
# What a screen that waits for a key is guessed to take.
WAIT_GUESS_S = {"word": 0.4, "sentence": 6.0, "question": 2.0, "message": 20.0}
READY_GUESS_S = 2.0
SENTENCE_GUESS_S, WORD_GUESS_S = 0.6, 0.28


@dataclass(frozen=True)
class Screen:
    kind: ScreenKind
    text: str = ""
    duration_s: float | None = None
    """None waits for a key. On a question it is the time allowed for the answer."""
    block: int = 0
    """An interrupted run continues at the start of a block. `Schedule.of` numbers them."""
    text_id: str | None = None
    position: int | None = None
    practice: bool = False
    private: bool = False
    """The text is shown and never stored, logged or sent."""
    question: Question | None = None
    """Its options are as shown, and its answer is one of them unless it is typed."""
    words: tuple[str, ...] | None = None
    """A sentence's words, from position 1. Each one's box on the screen is recorded."""
    place: tuple[float, float] | None = None
    """Where a mark or target stands, as shares of the screen from its top left."""

    def __repr__(self) -> str:
        return f"Screen({self.stored()})"

    def expected_s(self) -> float:
        """How long it stays, with a guess if it waits for the participant."""
        if self.duration_s is None and self.words:
            return SENTENCE_GUESS_S + WORD_GUESS_S * len(self.words)
        if self.duration_s is None and self.kind == "message" and self.text_id:
            return READY_GUESS_S
        if self.duration_s is None or self.question:
            return WAIT_GUESS_S.get(self.kind, 1.0)
        return self.duration_s

    def stored(self) -> dict[str, Any]:
        """The fields that are set, as JSON's types and without anything private."""
        fields = {name: value for name, value in vars(self).items() if value is not None}
        if self.question:
            fields["question"] = asdict(self.question) | {"options": list(self.question.options)}
        fields |= {name: list(fields[name]) for name in ("words", "place") if name in fields}
        if self.private:
            fields["text"] = self.text_id or ""
            if self.question:
                fields["question"] = {"text_id": self.text_id, "kind": self.question.kind}
        return fields


@dataclass(frozen=True, eq=False)
class Schedule:
    screens: tuple[Screen, ...]
    words: pd.DataFrame
    """One row for each word that is shown. A private word's `word` is its text's id."""

    @classmethod
    def of(
        cls, blocks: Iterable[Sequence[Screen]], words: pd.DataFrame | None = None
    ) -> "Schedule":
        """Numbers the blocks, checks the screens and lists their words.

        `words` adds columns, such as `condition` and `target`, by `text_id` and `position`.
        """
        screens: list[Screen] = []
        for number, block in enumerate(filter(None, blocks)):
            if isinstance(block, Screen):
                raise ExperimentError(
                    "Each block of the paradigm must be a list of Screen objects."
                )
            for screen in block:
                if problem := _problem(screen):
                    raise ExperimentError(f"Screen {len(screens) + 1} of the paradigm {problem}.")
                screens.append(replace(screen, block=number))
            if len(screens) > MAX_SCREENS:
                raise ExperimentError(
                    f"The run has over {MAX_SCREENS:,} screens. Split it into several studies."
                )
        return cls(tuple(screens), _words_shown(screens, words))

    def stored(self) -> dict[str, Any]:
        """The `schedule` and `words` of a recording's session log."""
        screens = [screen.stored() for screen in self.screens]
        if private := sorted({screen.text for screen in self.screens if screen.private}):
            # 16 bits over all private text notice an edit and are too few to give a name away.
            screens[0]["private_check"] = hashlib.sha256(repr(private).encode()).hexdigest()[:4]
        words = json.loads(self.words.to_json(orient="records", double_precision=15) or "[]")
        return {"schedule": screens, "words": words}

    def marker(self, index: int, triggers: TriggerSettings) -> Marker:
        """What goes out when screen `index` appears; one past the last gives the `end` marker."""
        if index == len(self.screens):
            return Marker("end", index, code=code_for(triggers, "end", "", False))
        screen = self.screens[index]
        condition, target = self._roles.get((screen.text_id, screen.position), ("", False))
        if screen.words:
            condition = self._roles[screen.text_id, 1][0]
        code = code_for(triggers, screen.kind, condition, target)
        return Marker(screen.kind, index, screen.text_id, screen.position, code)

    def expected_s(self) -> float:
        return sum(screen.expected_s() for screen in self.screens)

    @property
    def has_sentences(self) -> bool:
        """Whether words are shown together, so that only gaze can say when each is read."""
        return any(screen.words for screen in self.screens)

    @cached_property
    def _roles(self) -> dict[tuple[str | None, int | None], tuple[str, bool]]:
        rows = self.words[[*WORD_ID, "condition", "target"]].itertuples(index=False)
        return {(text, position): (condition, target) for text, position, condition, target in rows}


def _problem(screen: object) -> str:
    if not isinstance(screen, Screen):
        return f"is a {type(screen).__name__}; each block must be a list of Screen objects"
    if screen.kind not in get_args(ScreenKind):
        return f"is of kind '{screen.kind}'; use one of {', '.join(get_args(ScreenKind))}"
    if screen.duration_s is not None and not 0 < screen.duration_s <= 3600:
        return f"lasts {screen.duration_s} s; give seconds up to 3600, or None to wait for a key"
    if screen.kind == "word" and not (
        isinstance(screen.text_id, str) and isinstance(screen.position, int) and screen.position > 0
    ):
        return "is a word with no id; give it a text_id (a string) and a position from 1"
    if screen.words and (screen.kind != "sentence" or screen.private or not screen.text_id):
        return "has words, so it must be a sentence with a text_id, and cannot be private"
    if screen.kind == "target" and not (screen.place and screen.duration_s):
        return "is a target; give it a place and a duration"
    if (screen.kind == "question") != (screen.question is not None):
        return "needs both kind='question' and a question, or neither"
    return ""


def _word_by_word(screens: Sequence[Screen]) -> Iterator[Screen]:
    for screen in screens:
        yield screen
        for position, word in enumerate(screen.words or (), start=1):
            yield replace(screen, kind="word", text=word, position=position, words=None)


def _words_shown(screens: Sequence[Screen], columns: pd.DataFrame | None) -> pd.DataFrame:
    shown: dict[tuple[str | None, int | None], Screen] = {}
    for screen in _word_by_word(screens):
        if screen.kind == "word":
            first = shown.setdefault((screen.text_id, screen.position), screen)
            if (first.text, first.private) != (screen.text, screen.private):
                raise ExperimentError(
                    f"The paradigm shows two different words as word {screen.position} of text "
                    f"'{screen.text_id}'. Give each word its own text_id and position."
                )
    if not shown:
        raise ExperimentError("The paradigm shows no words. Add some to the materials.")
    words = pd.DataFrame(
        [(*key, s.text_id if s.private else s.text, s.practice) for key, s in shown.items()],
        columns=[*WORD_ID, "word", "practice"],
    )
    if columns is not None:
        extra = columns.drop(columns=["word", "practice"], errors="ignore")
        words = words.merge(extra.drop_duplicates(WORD_ID), on=WORD_ID, how="left")
    for name, default in {"item": words["text_id"], "condition": "", "target": False}.items():
        words[name] = words[name].fillna(default) if name in words else default
    return words.astype({"target": bool})
