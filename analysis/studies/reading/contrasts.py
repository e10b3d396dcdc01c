"""Tests of one condition against another, within people, between people or across trials."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats

from ...errors import AnalysisError
from ...report.findings import holm
from ...stats.tfce import TfceResult, tfce_test, tfce_trials_test
from .group import Group, Person
from .reader import Subset

Design = Literal["within participants", "between participants", "across trials"]
MIN_UNITS = 2


@dataclass(frozen=True)
class Contrast:
    first: str
    second: str
    design: Design
    n: int
    difference_uv: NDArray
    """(n_tested, n_channels)."""
    test: TfceResult
    windows: pd.DataFrame

    @property
    def label(self) -> str:
        return f"{self.first} − {self.second}"


def compare_conditions(group: Group, first: str, second: str) -> Contrast:
    subsets: tuple[Subset, Subset] = ("compared", first), ("compared", second)
    people = [own for own in group.people if all(own.has(subset).any() for subset in subsets)]
    design: Design = "across trials" if len(people) == 1 else "within participants"
    if not people:
        design, people = "between participants", group.people

    def units(values_of: Callable[[Person], NDArray]) -> list[NDArray]:
        """For each condition, the values that are independent of each other."""
        if design == "across trials":
            return [_by_text(people[0], subset, values_of(people[0])) for subset in subsets]
        return [
            np.array(
                [values_of(p)[p.has(subset)].mean(axis=0) for p in people if p.has(subset).any()]
            )
            for subset in subsets
        ]

    ones, others = units(lambda own: own.binned_uv[:, :, group.tested].transpose(0, 2, 1))
    if min(len(ones), len(others)) < MIN_UNITS:
        raise AnalysisError(
            f"{first} and {second} were not compared: a test needs {MIN_UNITS} participants, "
            "texts or trials in each."
        )
    paired = design == "within participants"
    if paired:
        n, test = len(ones), tfce_test(ones - others, group.adjacency, **group.shuffles, tail=0)
    else:
        n = len(ones) + len(others)
        is_first = np.arange(n) < len(ones)
        test = tfce_trials_test(np.r_[ones, others], is_first, group.adjacency, **group.shuffles)
    columns = [
        key for key in people[0].amplitudes_uv if all(key in p.amplitudes_uv for p in people)
    ]
    ones_uv, others_uv = units(lambda own: own.amplitudes_uv[columns].to_numpy(float))
    windows = _window_tests(ones_uv, others_uv, paired)
    windows.insert(0, "window", [window for window, _ in columns])
    windows.insert(1, "electrodes", [electrodes for _, electrodes in columns])
    windows["p"] = windows.groupby("window")["p_uncorrected"].transform(holm)
    return Contrast(
        first, second, design, n, ones.mean(axis=0) - others.mean(axis=0), test, windows
    )


def _by_text(person: Person, subset: Subset, values: NDArray) -> NDArray:
    """Words of one text share its drift, so where texts carry the conditions each counts once."""
    inside, trials = person.has(subset), person.trials
    if "text_id" not in trials:
        return values[inside]
    compared = trials[trials["compared"] != ""].groupby("text_id")
    if compared["compared"].nunique().max() > 1 or compared["position"].nunique().max() == 1:
        return values[inside]
    texts = trials["text_id"].to_numpy()
    return np.array(
        [values[inside & (texts == text)].mean(axis=0) for text in pd.unique(texts[inside])]
    )


def _window_tests(ones_uv: NDArray, others_uv: NDArray, paired: bool) -> pd.DataFrame:
    if paired:
        result = stats.ttest_rel(ones_uv, others_uv)
    else:
        result = stats.ttest_ind(ones_uv, others_uv, equal_var=False)
    low_uv, high_uv = result.confidence_interval()
    return pd.DataFrame(
        {
            "difference_uv": ones_uv.mean(axis=0) - others_uv.mean(axis=0),
            "ci95_low": low_uv,
            "ci95_high": high_uv,
            "t": result.statistic,
            "df": result.df,
            "p_uncorrected": result.pvalue,
        }
    )
