"""Random samples of stories or questions, and the uncertainty of a mean score over them."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

N_RESAMPLES = 2000

Case = TypeVar("Case")


def draw_sample(cases: Sequence[Case], count: int, seed: int) -> list[Case]:
    """`count` of the cases, or all if there are fewer."""
    return [cases[index] for index in np.random.default_rng(seed).permutation(len(cases))[:count]]


def bootstrap_mean(values: np.ndarray, groups: np.ndarray | None = None) -> tuple[float, float]:
    """A seeded 95% percentile interval. Values of one group are resampled together."""
    labels = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(labels, values), np.bincount(labels)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(N_RESAMPLES))
    low, high = np.percentile([sums[draw].sum() / sizes[draw].sum() for draw in draws], [2.5, 97.5])
    return float(low), float(high)
