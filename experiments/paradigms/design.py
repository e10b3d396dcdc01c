"""What a paradigm is given, and the screens that all paradigms share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...stimuli.materials import Materials, Question, load_materials
from ...stimuli.settings import MaterialsSettings
from ..errors import ExperimentError
from ..schedule import Screen
from ..settings import ExperimentSettings
from ..wording import fill, option_keys

# Long enough for the last epoch and the filters' edge to be recorded.
GOODBYE_S = 3.0


@dataclass(frozen=True)
class Design:
    study_dir: Path
    settings: ExperimentSettings
    materials_settings: MaterialsSettings
    participant: str
    number: int
    """The participant's place in the study, from 0, for counterbalancing."""
    rng: np.random.Generator
    """Seeded by the study and the participant, so that a resumed run has the same order."""
    simulated: bool = False
    """Nobody's EEG is recorded, so sample names may stand in for a participant's own."""
    loaded: Materials | None = None

    @cached_property
    def materials(self) -> Materials:
        return self.loaded or load_materials(self.study_dir / "materials", self.materials_settings)

    def message(self, sentence: str, **values: object) -> list[Screen]:
        """A screen that waits for the continue key, or none if the sentence is empty."""
        text = fill(sentence, self.settings, **values)
        return [Screen("message", text)] if text.strip() else []

    def rest(self, done: int, total: int, every: int) -> list[Screen]:
        """A break if one is due after `done` texts or runs."""
        if every and done % every == 0 and done < total:
            return self.message(self.settings.wording.rest, done=done, total=total)
        return []

    def goodbye(self) -> list[Screen]:
        return [Screen("message", fill(self.settings.wording.goodbye, self.settings), GOODBYE_S)]

    def fixation(self, duration_ms: float, text_id: str | None = None) -> list[Screen]:
        mark = self.settings.wording.fixation
        return [Screen("fixation", mark, duration_ms / 1000, text_id=text_id)] * (duration_ms > 0)

    def blank(self, duration_ms: float, text_id: str | None = None) -> list[Screen]:
        return [Screen("blank", "", duration_ms / 1000, text_id=text_id)] * (duration_ms > 0)

    def ask(self, question: Question, private: bool = False) -> list[Screen]:
        """The screen of a question whose options are in the words and order to be shown."""
        if len(question.options) > len(option_keys(self.settings, question.kind)):
            raise ExperimentError(
                f"A question on '{question.text_id}' has {len(question.options)} options, which is "
                "more than there are keys. Add to choice_keys under [responses] in study.toml."
            )
        screen = Screen(
            "question",
            question.prompt,
            self.settings.responses.timeout_s or None,
            text_id=question.text_id,
            private=private,
            question=question,
        )
        return [screen]
