"""Permutation tests over time and channels, corrected by the largest TFCE score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..errors import AnalysisError
from .arrays import divide, epoch_array, finite_array, good_channels, item_columns, unit_rows
from .enhancement import MIN_STEP, enhance, neighbour_graph
from .shuffles import check_count, free_orders

BATCH_POINTS = 500_000


@dataclass(frozen=True)
class TfceResult:
    """Each array has the shape of one participant's scores."""

    t: np.ndarray
    """The statistic before enhancement: t, or z against the shuffles."""
    tfce: np.ndarray
    p: np.ndarray
    """Corrected for all the points tested together."""
    n_permutations: int
    """The arrangements compared, the observed one among them: p is never below 1 / this."""


def tfce_test(
    scores: Any,
    adjacency: Any = None,
    n_permutations: int = 1024,
    seed: int = 0,
    *,
    tail: int = 1,
    step: float = 0.2,
) -> TfceResult:
    """Test `scores` (n_subjects, n_times[, n_channels]) against 0 by flipping subjects' signs.

    `scores` may be a list with an MNE Evoked for each subject. `adjacency` is between channels;
    without it, clusters form over time alone. `tail` is 1 (above 0), -1 (below) or 0 (either).
    All flips are used when there are no more than `n_permutations`. Subjects must be independent:
    where they share the items that a model is scored on, use a test that shuffles those items.
    """
    scores = _stack(scores, "scores", "n_subjects", minimum=2)
    n_subjects = len(scores)
    check_count(n_permutations)
    if 2**n_subjects <= n_permutations:
        flipped = np.arange(2**n_subjects)[:, None] >> np.arange(n_subjects) & 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(n_permutations, n_subjects))
        flipped[0] = 0
    # The sum of squares survives flipping, so t follows from one product for all flips.
    signs = (1 - 2 * flipped) / np.sqrt(n_subjects)
    unit = unit_rows(scores.reshape(n_subjects, -1).T.astype(np.float64), centre=False).T
    maps = (_t_values(batch @ unit, n_subjects - 1) for batch in _batches(signs, unit.shape[1]))
    return _compare(maps, scores.shape[1:], _graph(scores.shape[1:], adjacency), step, tail)


def tfce_trials_test(
    data: Any,
    values: Any,
    adjacency: Any = None,
    n_permutations: int = 1024,
    seed: int = 0,
    *,
    tail: int = 0,
    step: float = 0.2,
) -> TfceResult:
    """Test whether one participant's `data` (n_trials, n_times[, n_channels]) follows `values`.

    True and False compare two conditions (the two-sample t, True minus False). The trials must be
    exchangeable, as in a randomised design; words of running text need `word_effect_test`.
    """
    data = _stack(data, "data", "n_trials", minimum=4)
    predictor = unit_rows(item_columns(values, len(data), "values")[:, 0])
    if not predictor.any():
        raise AnalysisError("`values` is the same in every trial, so there is nothing to compare.")
    unit = unit_rows(data.reshape(len(data), -1).T).T
    shuffled = predictor[free_orders(len(data), n_permutations, seed)].astype(unit.dtype)
    maps = (_t_values(batch @ unit, len(data) - 2) for batch in _batches(shuffled, unit.shape[1]))
    return _compare(maps, data.shape[1:], _graph(data.shape[1:], adjacency), step, tail)


def tfce_shuffle_test(
    shuffled: np.ndarray,
    adjacency: Any = None,
    *,
    tail: int = 1,
    step: float = 0.2,
    connected: bool = True,
) -> TfceResult:
    """Test row 0 of `shuffled` (n_permutations, ..., n_times, n_channels) against the other rows.

    Those hold the same group statistic with the items shuffled. Any middle axes (models, layers)
    are corrected for together. Without `connected` no clusters form, as suits a grid of windows.
    """
    shape = shuffled.shape[1:]
    flat = shuffled.reshape(len(shuffled), -1)
    mean, spread = flat.mean(axis=0), flat.std(axis=0)
    spread[spread <= 1e-5 * np.abs(mean)] = 0
    maps = (divide(batch - mean, spread) for batch in _batches(flat, flat.shape[1]))
    if connected:
        copies = sparse.eye_array(int(np.prod(shape[:-2])))
        graph = sparse.csr_array(sparse.kron(copies, _graph(shape[-2:], adjacency)))
        graph.eliminate_zeros()
    else:
        graph = sparse.csr_array((flat.shape[1], flat.shape[1]))
    return _compare(maps, shape, graph, step, tail)


def _stack(values: Any, name: str, first_axis: str, minimum: int) -> np.ndarray:
    if hasattr(values, "get_data"):
        values = epoch_array(values).transpose(0, 2, 1)
    elif isinstance(values, list | tuple) and all(hasattr(one, "nave") for one in values):
        values = _evoked_rows(values)
    array = finite_array(values, name)
    if array.ndim not in (2, 3) or len(array) < minimum:
        raise AnalysisError(
            f"`{name}` must be ({first_axis}, n_times) or ({first_axis}, n_times, n_channels) "
            f"with {first_axis} at least {minimum}, not {array.shape}."
        )
    return array


def _evoked_rows(evokeds: Sequence[Any]) -> list[np.ndarray]:
    """(n_times, n_channels) for each."""
    names = [[one.ch_names[pick] for pick in good_channels(one.info)] for one in evokeds]
    for index, one in enumerate(evokeds):
        if names[index] != names[0] or not np.array_equal(one.times, evokeds[0].times):
            raise AnalysisError(
                f"Evoked {index} differs from the first in its good channels or its times. "
                "Use interpolate_bads() and mne.equalize_channels(), and the same time span."
            )
    return [one.get_data(names[0]).T for one in evokeds]


def _graph(shape: tuple[int, ...], adjacency: Any) -> sparse.csr_array:
    return neighbour_graph(shape[0], shape[1] if len(shape) > 1 else 1, adjacency)


def _batches(rows: np.ndarray, n_points: int) -> Iterable[np.ndarray]:
    size = max(1, BATCH_POINTS // n_points)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def _t_values(cosines: np.ndarray, degrees_of_freedom: int) -> np.ndarray:
    return cosines * np.sqrt(degrees_of_freedom / np.maximum(1 - cosines**2, 1e-12))


def _compare(
    batches: Iterable[np.ndarray],
    shape: tuple[int, ...],
    graph: sparse.csr_array,
    step: float,
    tail: int,
) -> TfceResult:
    """The first map is the observed one."""
    if tail not in (-1, 0, 1) or not step >= MIN_STEP:
        raise AnalysisError(
            f"`tail` must be 1, -1 or 0 and `step` at least {MIN_STEP}, not {tail} and {step}."
        )
    observed, largest = [], []
    for maps in batches:
        enhanced = enhance(maps, graph, step, tail)
        observed = observed or [maps[0].copy(), enhanced[0].copy()]
        largest.append(np.maximum(enhanced.max(axis=1), -enhanced.min(axis=1)))
    t, tfce = (values.reshape(shape) for values in observed)
    null = np.sort(np.concatenate(largest))
    # Equal scores that were summed in another order must still count as equal.
    n_below = np.searchsorted(null, np.abs(tfce) * (1 - 1e-9))
    return TfceResult(t, tfce, (len(null) - n_below) / len(null), len(null))
