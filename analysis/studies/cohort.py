"""Cleans every visit, sums each up for its kind of study, and decides who counts."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import mne
import pandas as pd
from numpy.typing import NDArray

from ...stimuli.materials import WORD_ID
from ..audit import Audit
from ..cleaning.cleaned import Cleaned, Removed
from ..errors import AnalysisError
from .cache import fingerprint
from .exclusions import (
    Comprehension,
    analysed_purpose,
    analysed_sources,
    comprehension_by_person,
    reason_after_cleaning,
    reason_before_cleaning,
)
from .job import Job
from .source import Source

T = TypeVar("T")
logger = logging.getLogger(__name__)

MIN_SHARED_CHANNELS = 0.6
"""A visit needs this share of the electrodes that most visits have."""


@dataclass(frozen=True)
class Account:
    """What cleaning did to one visit."""

    info: mne.Info
    times_ms: NDArray
    trials: pd.DataFrame
    removed: Removed
    audits: list[Audit]

    @property
    def n_kept(self) -> int:
        return int((self.trials["dropped"] == "").sum())


@dataclass(frozen=True)
class Record(Generic[T]):
    source: Source
    key: str
    """Changes whenever the clean epochs do."""
    account: Account
    summary: T


class CleanVisit:
    """A visit whose steps are cached, and whose EEG is loaded only when a step needs it."""

    def __init__(self, job: Job, source: Source, keep_signal: bool) -> None:
        self.name, self.participant = source.name, source.participant
        self._job, self.source, self._keep_signal = job, source, keep_signal
        self._cache = job.cache.within("visits").within(source.name)
        self._overrides = job.review.of(source.name).model_copy(update={"include": False})
        settings = job.cleaning.in_effect().model_dump_json(), self._overrides.model_dump_json()
        self.key = fingerprint(source.inputs(), settings, job.seed, keep_signal)

    @cached_property
    def cleaned(self) -> Cleaned:
        return self.step("cleaned", (), self._clean)

    def step(
        self, name: str, inputs: object, compute: Callable[[], T], outputs: Iterable[Path] = ()
    ) -> T:
        return self._cache.get(name, (self.key, inputs), compute, outputs)

    def _clean(self) -> Cleaned:
        cleaned = self.source.clean(self._job.cleaning, self._overrides, self._job.seed)
        if self._keep_signal:
            return cleaned
        return replace(cleaned, stored_uv=cleaned.epochs_uv(), continuous=None)


@dataclass(frozen=True)
class Cohort(Generic[T]):
    purpose: str
    sources: list[Source]
    """Every visit of that purpose, counted or not."""
    records: dict[str, Record[T]]
    """Those that were cleaned, by name."""
    excluded: dict[str, str]
    """The reason for each visit that does not count."""
    answers: dict[str, Comprehension]
    """By participant."""
    n_other_purposes: dict[str, int]
    epochs_files: list[Path]

    @cached_property
    def counted(self) -> list[Record[T]]:
        return [record for name, record in self.records.items() if name not in self.excluded]

    @cached_property
    def people(self) -> dict[str, list[Record[T]]]:
        people: dict[str, list[Record[T]]] = {}
        for record in self.counted:
            people.setdefault(record.source.participant, []).append(record)
        return people

    @cached_property
    def info(self) -> mne.Info:
        """The electrodes that all counted visits have."""
        first, *others = (record.account.info for record in self.counted)
        shared = set(first["ch_names"]).intersection(*(info["ch_names"] for info in others))
        if not shared:
            raise AnalysisError("No electrode is good in every visit. Exclude some in review.toml.")
        return mne.pick_info(
            first, [i for i, name in enumerate(first["ch_names"]) if name in shared]
        )

    @property
    def times_ms(self) -> NDArray:
        return self.counted[0].account.times_ms

    def picks(self, record: Record[T]) -> list[int]:
        return [record.account.info["ch_names"].index(name) for name in self.info["ch_names"]]


def gather(
    job: Job,
    sources: Sequence[Source],
    summarize: Callable[[CleanVisit], T],
    keep_signal: bool = True,
    words: pd.DataFrame | None = None,
) -> Cohort[T]:
    """`summarize` runs where the visit is cleaned, so it must be picklable, and so must its result.

    Without `keep_signal` only epochs are cached. `words` adds its columns to the saved epochs.
    """
    require_sources(job, sources)
    job.review.check_names([source.name for source in sources])
    purpose = analysed_purpose(sources)
    others = Counter(source.purpose for source in sources if source.purpose not in (purpose, ""))
    sources = analysed_sources(sources)
    answers = comprehension_by_person(job, sources)
    excluded = {s.name: reason_before_cleaning(job, s, answers[s.participant]) for s in sources}
    tasks = {
        source.name: _Task(job, source, summarize, keep_signal, words)
        for source in sources
        if not excluded[source.name]
    }
    records, failures = job.runner.run(_process, tasks, "Visits")
    excluded |= failures
    for name, record in records.items():
        account = record.account
        excluded[name] = reason_after_cleaning(job, name, account.n_kept, len(account.trials))
    excluded |= _misfits({name: r.account for name, r in records.items() if not excluded[name]})
    if all(excluded.values()):
        raise AnalysisError(nobody_counts(excluded))
    files = [tasks[name].epochs_path for name, record in records.items() if record.account.n_kept]
    excluded = {name: reason for name, reason in excluded.items() if reason}
    for name, reason in excluded.items():
        logger.warning(f"{name} is excluded: {reason}")
    return Cohort(purpose, sources, records, excluded, answers, dict(others), files)


def require_sources(job: Job, sources: Sequence[Source]) -> None:
    if not sources:
        raise AnalysisError(
            f"There are no recordings in {job.recordings_dir} yet. Record one with `wordlock run`, "
            "or try the analysis on `wordlock simulate`."
        )


def with_word_columns(trials: pd.DataFrame, words: pd.DataFrame | None) -> pd.DataFrame:
    """Each trial with its word's columns; where both have one, the trial's own stays."""
    if words is None or not set(WORD_ID) <= set(trials):
        return trials
    extra = [name for name in words if name not in trials]
    return trials.merge(words[[*WORD_ID, *extra]], "left", WORD_ID)


@dataclass(frozen=True)
class _Task:
    job: Job
    source: Source
    summarize: Callable[[CleanVisit], Any]
    keep_signal: bool
    words: pd.DataFrame | None

    @property
    def epochs_path(self) -> Path:
        return self.job.results_dir / "epochs" / f"{quote(self.source.name, safe='')}-epo.fif"


def _process(task: _Task) -> Record[Any]:
    visit, source = CleanVisit(task.job, task.source, task.keep_signal), task.source

    def describe() -> Account:
        cleaned = visit.cleaned
        audits = source.audits(cleaned)
        return Account(cleaned.info, cleaned.times_ms, cleaned.trials, cleaned.removed, audits)

    def save() -> None:
        metadata = with_word_columns(visit.cleaned.kept, task.words)
        visit.cleaned.save(task.epochs_path, metadata.assign(purpose=source.purpose))

    account = visit.step("account", (), describe)
    if not account.n_kept:
        return Record(source, visit.key, account, None)
    visit.step("epochs file", (task.words, source.purpose), save, [task.epochs_path])
    return Record(source, visit.key, account, task.summarize(visit))


def _misfits(accounts: dict[str, Account]) -> dict[str, str]:
    """The visits that cannot be averaged with most of the others."""
    if not accounts:
        return {}
    axes = {
        name: f"{own.times_ms[0]:g} to {own.times_ms[-1]:g} ms at {own.info['sfreq']:g} Hz"
        for name, own in accounts.items()
    }
    usual_axis = Counter(axes.values()).most_common(1)[0][0]
    caps = {name: frozenset(own.info["ch_names"]) for name, own in accounts.items()}
    usual_cap = Counter(caps.values()).most_common(1)[0][0]
    reasons = {}
    for name in accounts:
        if axes[name] != usual_axis:
            reasons[name] = f"Its epochs run from {axes[name]}, and most from {usual_axis}."
        elif (n_shared := len(caps[name] & usual_cap)) < MIN_SHARED_CHANNELS * len(usual_cap):
            reasons[name] = f"It has only {n_shared} of the others' {len(usual_cap)} electrodes."
    return reasons


def nobody_counts(excluded: dict[str, str]) -> str:
    names: dict[str, list[str]] = {}
    for name, reason in excluded.items():
        names.setdefault(reason, []).append(name)
    lines = [f"{', '.join(own)}: {reason}" for reason, own in list(names.items())[:10]]
    return "No visit can be analysed." + (" " if len(lines) == 1 else "\n") + "\n".join(lines)
