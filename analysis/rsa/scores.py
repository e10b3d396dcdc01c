"""RSA scores as published: Spearman of EEG Pearson similarities with model cosine similarities.

These are descriptions. On running text they are not 0 without an effect, so significance comes
from `calibrated.rsa_test`.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numba import njit
from scipy.spatial.distance import pdist

from ..errors import AnalysisError
from ..stats.arrays import (
    ROUNDING,
    check_patterns,
    divide,
    epoch_array,
    item_columns,
    model_vectors,
    orthonormal_basis,
    pattern_array,
    residuals,
    unit_rows,
)
from ..stats.patches import Patches, check_features
from ..stats.products import centred_products
from .ranks import PairRanker, check_size, pair_ranks

MIN_ITEMS = 3
BATCH_VALUES = 250_000
# With more items than this, no swap of two nearly equal similarities can show in a score.
MAX_ITEMS_IN_DOUBLE = 150
CROWDED = 0.9


def rsa_scores(eeg: Any, vectors: Any, *, nuisance: Any = None) -> np.ndarray:
    """One score for each leading index of `eeg` (..., n_items, n_features).

    `vectors` is (n_items, n_dims). MNE Epochs give one score for each time. `nuisance` is
    partialled out of both sides: one number an item, a table of such columns, or a list of models.
    """
    return rsa_model_scores(eeg, [vectors], nuisance=nuisance)[0]


def rsa_model_scores(eeg: Any, models: Iterable[Any], *, nuisance: Any = None) -> np.ndarray:
    """(n_models, ...): `rsa_scores` for several models or layers, ranking the EEG only once."""
    patterns = pattern_array(eeg, MIN_ITEMS)
    leading, (n_items, n_features) = patterns.shape[:-2], patterns.shape[-2:]
    vectors = (model_vectors(model, patterns) for model in models)
    ranked = RankedModels(vectors, n_items, _nuisance_models(nuisance, n_items))
    check_patterns(patterns)
    stack = patterns.reshape(-1, n_items, n_features)
    size = max(1, BATCH_VALUES // (n_items * max(n_items, n_features)))
    batches = (pearson_products(stack[at : at + size]) for at in range(0, len(stack), size))
    return ranked.score(batches).reshape(-1, *leading)


def _nuisance_models(nuisance: Any, n_items: int) -> Sequence[Any]:
    """Each column of a table is a model, as it is for `rsa_test`."""
    if isinstance(nuisance, list | tuple) and not any(map(np.isscalar, nuisance)):
        return nuisance
    return list(item_columns(nuisance, n_items, "nuisance").T)


def rsa_patch_scores(
    eeg: Any, models: "Iterable[Any] | RankedModels", patches: Patches
) -> np.ndarray:
    """(n_models, n_windows, n_channel_sets) for `eeg` (n_items, n_channels, n_times) or Epochs.

    A pattern is all the channels and samples of a patch: a grid of windows and channel groups, or
    a searchlight. Pass `RankedModels` to partial out nuisance models, or to reuse the ranks.
    """
    data = epoch_array(eeg)
    ranked = models if isinstance(models, RankedModels) else RankedModels(models, len(data))
    if len(data) <= MAX_ITEMS_IN_DOUBLE and patches.shape[1] > 1:
        batches = centred_products(data, patches)
    else:
        batches = (pearson_products(pattern[None]) for pattern in patches.patterns(data))
    return ranked.score(batches).reshape(-1, *patches.shape)


class RankedModels:
    """Models' ranked similarities, with the nuisance models partialled out."""

    def __init__(self, models: Iterable[Any], n_items: int, nuisance: Sequence[Any] = ()) -> None:
        check_size(n_items)
        if n_items < MIN_ITEMS:
            raise AnalysisError(f"RSA needs at least {MIN_ITEMS} items, not {n_items}.")
        ranks = np.array([model_ranks(item_columns(m, n_items, "vectors")) for m in models])
        if not len(ranks) or not ranks.any(axis=1).all():
            raise AnalysisError("RSA needs a model in which some items are more alike than others.")
        held = [model_ranks(item_columns(model, n_items, "nuisance")) for model in nuisance]
        self._n_items, (self._n_models, n_pairs) = n_items, ranks.shape
        if held:
            basis = orthonormal_basis(np.array(held).T).astype(np.float32)
            ranks = residuals(ranks.T, basis).T
            ranks[ranks.std(axis=1) < 1e-4] = 0
            ranks = np.vstack([ranks, basis.T])
        self._rows = np.ascontiguousarray(unit_rows(ranks.astype(np.float64), centre=False))
        self._rows = (self._rows / np.sqrt(n_pairs)).astype(np.float32)

    def score(self, batches: Iterable[np.ndarray]) -> np.ndarray:
        """(n_models, n_maps) from batches of the EEG patterns' products."""
        scores, rank = [], PairRanker(self._n_items)
        for products in batches:
            if products.shape[1] != self._n_items:
                raise AnalysisError("The EEG and the models have different numbers of items.")
            scores.append(_long_products(self._rows, rank(products)))
        plain, held = np.split(np.concatenate(scores, axis=1), [self._n_models])
        left = 1 - (held**2).sum(axis=0)
        return divide(plain, np.sqrt(np.where(left > ROUNDING, left, 0)))


def model_ranks(vectors: np.ndarray) -> np.ndarray:
    """Standardised ranks of cosines; for one number an item, of how close the numbers are."""
    if vectors.shape[1] > 1:
        return pair_ranks(vectors @ vectors.T)
    from scipy.stats import rankdata  # Slower to import than most RSAs are to run.

    ranks = rankdata(-pdist(vectors, "cityblock"))
    return (unit_rows(ranks) * np.sqrt(len(ranks))).astype(np.float32)


def pearson_products(patterns: np.ndarray) -> np.ndarray:
    """(n_maps, n_items, n_items) products of the centred rows of (n_maps, n_items, n_features)."""
    n_items, n_features = patterns.shape[1:]
    check_features(n_features)
    in_double = n_items <= MAX_ITEMS_IN_DOUBLE or _crowded(patterns)
    rows = np.empty(patterns.shape, np.float64 if in_double else np.float32)
    _centre_rows(np.ascontiguousarray(patterns), rows)
    turned = rows.transpose(0, 2, 1)
    # The symmetric product saves half the sums but mirrors slowly: it pays only for long rows.
    return rows @ (turned if n_features > 200 else np.ascontiguousarray(turned))


def _crowded(patterns: np.ndarray) -> bool:
    """Whether one pattern, such as the electrodes' offsets, puts the correlations all near 1."""
    sample = unit_rows(patterns[:, :: patterns.shape[1] // 8].astype(np.float64))
    return bool((np.median(sample @ sample.transpose(0, 2, 1), axis=(1, 2)) > CROWDED).any())


@njit(cache=True, fastmath=True)
def _centre_rows(patterns: np.ndarray, out: np.ndarray) -> None:
    """Also scales each row, so that single precision serves for volts and for teslas."""
    for number in range(len(patterns)):
        for item in range(patterns.shape[1]):
            row, centred = patterns[number, item], out[number, item]
            origin, total, squares = np.float64(row[0]), 0.0, 0.0
            for index in range(len(row)):
                total += row[index] - origin
                squares += (row[index] - origin) ** 2
            mean, scale = origin + total / len(row), 1 / np.sqrt(squares) if squares else 0.0
            for index in range(len(row)):
                centred[index] = (row[index] - mean) * scale


@njit(cache=True, fastmath=True)
def _long_products(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """`rows @ others.T`, summed in double precision."""
    products = np.empty((len(rows), len(others)))
    for second in range(len(others)):
        for first in range(len(rows)):
            total = 0.0
            for index in range(rows.shape[1]):
                total += np.float64(rows[first, index] * others[second, index])
            products[first, second] = total
    return products
