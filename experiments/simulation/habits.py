"""Which words a simulated reader fixates, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...stimuli.tasks import TASK_SPECIFIC
from ..schedule import Schedule
from .responses import Lexicon

FIXATION_S = 0.21
FIXATION_SPREAD = 0.25
LOG_DURATION_PER_SURPRISAL_SD = 0.08
REGRESSION_CHANCE = 0.1
BLINK_CHANCE = 0.025
FATIGUE = 0.15
"""How much longer fixations are at the end of a run, whatever the task."""
# What searching for a relation changes.
SEARCH_LOG_DURATION = -0.12
SEARCH_SKIPPING_LOGIT = 0.7


@dataclass(frozen=True)
class Stop:
    position: int
    landing: float
    """From the left of the word's box, as a share of it."""
    duration_s: float
    after_blink: bool


class Habits:
    """`effect` scales the effects of surprisal and of the task, and leaves those of length."""

    def __init__(
        self, schedule: Schedule, lexicon: Lexicon, seed: Sequence[int], effect: float
    ) -> None:
        self._screens, self._lexicon, self._seed = schedule.screens, lexicon, seed
        self._effect = effect
        words = schedule.words.reindex(columns=["text_id", "task"])
        self._searched = set(words["text_id"][words["task"] == TASK_SPECIFIC])
        rng = np.random.default_rng([*seed, 3])
        self._log_pace, self._skipping = rng.normal(0, (0.08, 0.25))

    def is_searching(self, screen: int) -> bool:
        own = self._screens[screen]
        return bool(own.words) and own.text_id in self._searched

    def stops(self, screen: int) -> list[Stop]:
        """The same for a screen whenever it is asked."""
        rng = np.random.default_rng([*self._seed, 4, screen])
        words, text_id = self._screens[screen].words or (), self._screens[screen].text_id or ""
        searching = self._effect * self.is_searching(screen)
        log_pace = self._log_pace + SEARCH_LOG_DURATION * searching
        log_pace += FATIGUE * (screen / len(self._screens) - 0.5)
        stops: list[Stop] = []

        def fixate(position: int, landing: float, surprisal_sd: float = 0.0) -> None:
            log_duration = log_pace + LOG_DURATION_PER_SURPRISAL_SD * surprisal_sd
            duration_s = FIXATION_S * rng.lognormal(log_duration, FIXATION_SPREAD)
            landing = float(np.clip(rng.normal(landing, 0.08), 0.25, 0.85))
            stops.append(Stop(position, landing, duration_s, rng.random() < BLINK_CHANCE))

        for position, word in enumerate(words, start=1):
            row = self._lexicon.rows.get((text_id, position))
            surprisal_sd = 0.0 if row is None else self._effect * self._lexicon.surprisal_sd[row]
            logit = 1.6 - 0.6 * len(word) - 0.3 * surprisal_sd + self._skipping
            logit += SEARCH_SKIPPING_LOGIT * searching
            # Two words in a row are seldom skipped.
            logit -= 2 * (position - 1 - max((stop.position for stop in stops), default=0))
            if rng.logistic() < logit and len(words) > 1:
                continue
            refixates = rng.random() < 0.06 * (len(word) - 5)
            fixate(position, 0.3 if refixates else 0.5, surprisal_sd)
            if refixates:
                fixate(position, 0.8)
            if position > 1 and rng.random() < REGRESSION_CHANCE:
                fixate(max(position - int(rng.geometric(0.7)), 1), 0.5)
        return stops
