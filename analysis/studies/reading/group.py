"""All who count, each person's visits pooled, on the electrodes that everyone has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....stimuli.materials import WORD_ID
from ...cleaning.cleaned import in_span
from ...electrodes import adjacency, all_placed, channel_groups, positions_m
from ...erp import Bins, cancelling_groups
from ...errors import AnalysisError
from ...report.wording import span_text
from ...stats.shared_words import SharedWords
from ..cache import fingerprint
from ..cohort import Cohort
from ..job import Job
from .plan import MAX_OVERLAPPING, STEP_MS, Plan
from .reader import Reader, Subset

T = TypeVar("T")


@dataclass(frozen=True)
class Person:
    name: str
    trials: pd.DataFrame
    amplitudes_uv: pd.DataFrame
    """A row a trial, and a column for each (window, group)."""
    binned_uv: NDArray[np.float32]
    samples_uv: NDArray[np.float32] | None
    erps_uv: dict[Subset, NDArray]
    slopes_uv: NDArray | None
    ridge_r: NDArray | None

    def has(self, subset: Subset) -> NDArray[np.bool_]:
        return self.trials[subset[0]].eq(subset[1]).to_numpy()


class Group:
    def __init__(self, job: Job, plan: Plan, cohort: Cohort[Reader]) -> None:
        self.job, self.plan, self.settings = job, plan, plan.settings
        self.cohort = cohort
        self.people = [_pooled(name, cohort) for name in cohort.people]
        self.channels: list[str] = cohort.info["ch_names"]
        self.positions_m = positions_m(cohort.info) if all_placed(cohort.info) else None
        self.adjacency = adjacency(cohort.info)
        self.groups = channel_groups(cohort.info, self.settings.channel_groups)
        self.cancelling = cancelling_groups(self.people[0].binned_uv, self.groups)
        self.times_ms = cohort.times_ms
        self.bins = Bins.of(self.times_ms, STEP_MS)
        inside = np.flatnonzero(in_span(self.bins.times_ms, self.settings.test_ms))
        if len(inside) < 2:
            raise AnalysisError(
                f"[analysis] test_ms lies outside the epochs, {span_text(self.times_ms[[0, -1]])}."
            )
        self.tested = slice(inside[0], inside[-1] + 1)
        """The bins that the tests search."""
        self.tested_ms = self.bins.times_ms[self.tested]
        self.windows_ms = {
            name: span_ms
            for name, span_ms in self.settings.windows_ms.items()
            if in_span(self.bins.times_ms, span_ms).any()
        }
        self.shuffles = {"n_permutations": self.settings.n_permutations, "seed": job.seed}
        keys = [(record.source.participant, record.key) for record in cohort.counted]
        self._key = fingerprint(keys, plan.words, self.shuffles, self.settings.test_ms)

    @property
    def is_one_person(self) -> bool:
        return len(self.people) == 1

    @property
    def n(self) -> int:
        return len(self.people[0].trials) if self.is_one_person else len(self.people)

    def step(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        return self.job.cache.within("group").get(name, (self._key, inputs), compute)

    def shared(self, bins: slice) -> SharedWords:
        readers = [(own.binned_uv[:, :, bins], own.trials[WORD_ID]) for own in self.people]
        return SharedWords(self.plan.words, readers)

    def responses_uv(self, subset: Subset) -> NDArray:
        """(n, n_channels, n_samples): each person's average or, of a single person, each trial."""
        first = self.people[0]
        if self.is_one_person and first.samples_uv is not None:
            return first.samples_uv[first.has(subset)]
        return np.array([own.erps_uv[subset] for own in self.people if subset in own.erps_uv])

    def n_trials(self, subset: Subset) -> int:
        return sum(int(own.has(subset).sum()) for own in self.people)

    def over_epoch(self, significant: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """A test's (n_tested, n_channels) verdicts as (n_channels, n_bins)."""
        whole = np.zeros((len(self.channels), len(self.bins.times_ms)), bool)
        whole[:, self.tested] = significant.T
        return whole

    @cached_property
    def pace_ms(self) -> float:
        """The usual time from one word of a text to the next; infinite where that is unknown."""
        trials = self.people[0].trials
        if not {"onset_s", "position"} <= set(trials):
            return np.inf
        paces_ms = 1000 * trials["onset_s"].diff()[trials["position"].diff() == 1]
        return paces_ms[paces_ms > 0].median() if (paces_ms > 0).any() else np.inf

    @property
    def n_overlapping(self) -> int:
        """How many later words appear while a word's response is still being tested."""
        return min(max(int(self.tested_ms[-1] / self.pace_ms), 0), MAX_OVERLAPPING)


def _pooled(name: str, cohort: Cohort[Reader]) -> Person:
    records = cohort.people[name]
    readers = [record.summary for record in records]
    picks = [cohort.picks(record) for record in records]
    tables = [reader.trials.table for reader in readers]

    def own_channels(array: NDArray, rows: list[int]) -> NDArray:
        return array if rows == list(range(array.shape[-2])) else array[..., rows, :]

    def joined(arrays: Sequence[NDArray]) -> NDArray:
        arrays = list(map(own_channels, arrays, picks))
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def averaged(arrays: Sequence[NDArray | None], counts: Sequence[int]) -> NDArray | None:
        parts = [
            (own_channels(array, rows), count)
            for array, rows, count in zip(arrays, picks, counts, strict=True)
            if array is not None
        ]
        total = sum(count for _, count in parts)
        return (
            np.sum([array * (count / total) for array, count in parts], axis=0) if parts else None
        )

    erps_uv = {}
    for subset in dict.fromkeys(key for reader in readers for key in reader.trials.erps_uv):
        counts = [int(table[subset[0]].eq(subset[1]).sum()) for table in tables]
        erps_uv[subset] = averaged(
            [reader.trials.erps_uv.get(subset) for reader in readers], counts
        )
    samples = [own for reader in readers if (own := reader.trials.samples_uv) is not None]
    named = [table.assign(visit=r.source.name) for table, r in zip(tables, records, strict=True)]
    return Person(
        name,
        pd.concat(named, ignore_index=True),
        pd.concat([pd.DataFrame(own.trials.amplitudes_uv) for own in readers], ignore_index=True),
        joined([reader.trials.binned_uv for reader in readers]),
        joined(samples) if samples else None,
        erps_uv,
        averaged([reader.slopes_uv for reader in readers], list(map(len, tables))),
        averaged([reader.ridge_r for reader in readers], list(map(len, tables))),
    )
