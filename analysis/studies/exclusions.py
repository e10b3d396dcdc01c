"""Who counts: the rules on purpose, answers, lost epochs and the person's own review."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .job import Job
from .source import Source

PURPOSES = ("real", "pilot", "simulated")
"""Only the first of these that has any data is analysed."""
CHANCE_ALPHA = 0.05


@dataclass(frozen=True)
class Comprehension:
    n_correct: int
    n_answers: int
    p_guessing: float
    """The chance that pure guesses do at least as well."""

    @classmethod
    def of(cls, answers: Sequence[tuple[bool, float]]) -> "Comprehension":
        chances = np.ones(1)
        for _, chance in answers:
            chances = np.convolve(chances, [1 - chance, chance])
        n_correct = sum(correct for correct, _ in answers)
        return cls(n_correct, len(answers), float(chances[n_correct:].sum()))

    @property
    def percent(self) -> float:
        return 100 * self.n_correct / self.n_answers if self.n_answers else np.nan

    @property
    def may_be_guessing(self) -> bool:
        return self.n_answers > 0 and self.p_guessing >= CHANCE_ALPHA


def analysed_purpose(sources: Sequence[Source]) -> str:
    usable = [source for source in sources if not source.problem] or sources
    return min((source.purpose for source in usable), key=(*PURPOSES, "").index)


def analysed_sources(sources: Sequence[Source]) -> list[Source]:
    """Those of the analysed purpose, and those too damaged to say theirs."""
    purpose = analysed_purpose(sources)
    return [source for source in sources if source.purpose in (purpose, "")]


def comprehension_by_person(job: Job, sources: Sequence[Source]) -> dict[str, Comprehension]:
    """Over all of a person's visits, less those that review.toml leaves out."""
    answers: dict[str, list[tuple[bool, float]]] = {source.participant: [] for source in sources}
    for source in sources:
        if not job.review.of(source.name).exclude:
            answers[source.participant] += source.answers
    return {person: Comprehension.of(own) for person, own in answers.items()}


def reason_before_cleaning(job: Job, source: Source, answers: Comprehension) -> str:
    """Why a visit is left out, or ""."""
    overrides = job.review.of(source.name)
    if overrides.exclude:
        return "review.toml" + ("" if overrides.exclude is True else f": {overrides.exclude}")
    if source.problem:
        return source.problem
    limit = job.analysis.min_correct_percent
    if answers.percent <= limit and not overrides.include:
        return (
            f"{answers.n_correct} of {answers.n_answers} answers were correct "
            f"({answers.percent:.0f}%); more than {limit:g}% are needed."
        )
    return ""


def reason_after_cleaning(job: Job, name: str, n_kept: int, n_trials: int) -> str:
    limit = 0 if job.review.of(name).include else job.analysis.min_kept_percent
    if n_kept and 100 * n_kept >= limit * n_trials:
        return ""
    return f"Only {n_kept} of {n_trials} epochs survived cleaning" + (
        f"; {limit:g}% are needed." if limit else "."
    )
