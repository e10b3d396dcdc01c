"""Leave-two-out similarity encoding (Anderson et al. 2016), as in the Family lexicon paper.

An item's pattern is predicted as the sum of the training items' patterns, each weighted by its
similarity to that item in the model. The intercept and the confounds are fitted on the training
items alone and removed from all: any other order scores far from 0 without an effect. Prediction
and residual are both linear in the data, so every fold is a row of one matrix.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from ..errors import AnalysisError
from ..stats.arrays import (
    check_patterns,
    item_columns,
    model_vectors,
    orthonormal_basis,
    pattern_array,
    unit_rows,
    with_intercept,
)
from ..stats.patches import check_features
from .lanes import LANES, column_spearman

MIN_ITEMS = 5
MAX_ITEMS = 400
BATCH_VALUES = 250_000


def encoding_scores(
    eeg: Any, vectors: Any, confounds: Any = None, *, tested: Any = None
) -> np.ndarray:
    """One score for each leading index of `eeg` (..., n_items, n_features).

    The score is the mean Spearman correlation of predicted with real patterns over all pairs of
    held-out items. `vectors` is (n_items, n_dims), and `confounds` has a value or a row an item.
    `tested` is a mask of the items to score; all still train. MNE Epochs give a score a time.
    """
    patterns = pattern_array(eeg, MIN_ITEMS)
    n_items = patterns.shape[-2]
    check_items(n_items)
    weights = model_similarities(model_vectors(vectors, patterns))
    check_patterns(patterns)
    mask = np.ones(n_items) if tested is None else item_columns(tested, n_items, "tested")[:, 0]
    if not mask.any() or not np.isin(mask, (0, 1)).all():
        raise AnalysisError("`tested` must be True or False for each item, and True for some.")
    stack = patterns.reshape(-1, *patterns.shape[-2:])
    scores = EncodingFolds([weights], confounds).item_scores(stack)[0]
    return scores[:, mask > 0].mean(axis=1).reshape(patterns.shape[:-2])[()]


def check_items(n_items: int) -> None:
    if n_items > MAX_ITEMS:
        raise AnalysisError(
            f"Leave-two-out encoding takes at most {MAX_ITEMS} items, not {n_items:,}. "
            "Average the trials of each item, or use ridge encoding."
        )


def model_similarities(vectors: np.ndarray) -> np.ndarray:
    """Pearson correlations of the vectors; for one number an item, from 1 (equal) to -1."""
    if not np.ptp(vectors, axis=0).any():
        raise AnalysisError("Every item has the same vector, so the model predicts nothing.")
    if vectors.shape[1] == 1:
        return 1 - 2 * np.abs(vectors - vectors.T) / np.ptp(vectors)
    unit = unit_rows(vectors)
    return unit @ unit.T


class EncodingFolds:
    """The folds for some models' (n_items, n_items) similarities and one set of confounds."""

    def __init__(
        self, similarities: Sequence[np.ndarray], confounds: Any = None, held_out: Literal[1, 2] = 2
    ) -> None:
        n_items = len(similarities[0])
        check_items(n_items)
        design = orthonormal_basis(with_intercept(item_columns(confounds, n_items, "confounds")))
        if n_items - 2 <= design.shape[1]:
            raise AnalysisError(
                f"{n_items} items are too few to fit {design.shape[1] - 1} confounds in each fold."
            )
        tested, partner = np.nonzero(np.eye(n_items, dtype=bool) == (held_out == 1))
        items, self._n_folds = np.arange(n_items), len(tested)
        training = (items != tested[:, None]) & (items != partner[:, None])
        # (n_folds, n_columns, n_items): from all items' data to the fold's coefficients.
        fits = _inverses(design)[tested, partner] @ design.T * training[:, None]
        mixes = [np.eye(n_items)[tested]]
        mixes += [weights[tested] * training for weights in similarities]
        rows = np.array([mix - np.einsum("fc,fci->fi", mix @ design, fits) for mix in mixes])
        # A model that the confounds explain away predicts nothing, rather than rounding error.
        rows[np.abs(rows).max(axis=2) < 1e-9] = 0
        rows = np.pad(rows, ((0, 0), (0, -len(tested) % LANES), (0, 0)))
        tiles = rows.reshape(len(mixes), -1, LANES, n_items).transpose(0, 1, 3, 2)
        self._tiles = np.ascontiguousarray(tiles)
        self._single_tiles = self._tiles.astype(np.float32)

    def item_scores(self, patterns: Iterable[np.ndarray]) -> np.ndarray:
        """(n_models, n_patterns, n_items) for patterns of (n_items, n_features)."""
        return np.stack([self._score(pattern) for pattern in patterns], axis=1)

    def _score(self, pattern: np.ndarray) -> np.ndarray:
        n_items, n_features = pattern.shape
        check_features(n_features)
        # The folds remove the mean anyway; doing it first keeps the digits for what is left.
        centred = pattern.T - pattern.mean(axis=0, dtype=np.float64)[:, None]
        centred /= np.abs(centred).max() or 1
        # With few items or features, one swapped rank would show in the score.
        tiles = self._single_tiles if n_items * n_features >= 1000 else self._tiles
        features = np.ascontiguousarray(centred, dtype=tiles.dtype)
        size = max(1, BATCH_VALUES // (len(tiles) * n_features * LANES))
        batches = (features @ tiles[:, at : at + size] for at in range(0, tiles.shape[1], size))
        scores = np.concatenate([column_spearman(mixed[0], mixed[1:]) for mixed in batches], axis=1)
        folds = scores.reshape(len(scores), -1)[:, : self._n_folds]
        return folds.reshape(len(scores), n_items, -1).mean(axis=2)


def _inverses(design: np.ndarray) -> np.ndarray:
    """For each one or two items, the inverse covariance of an orthonormal design without them."""
    n_items, n_columns = design.shape
    first, second = np.triu_indices(n_items)
    outer = design[:, :, None] * design[:, None]
    lost = outer[first] + outer[second] * (first != second)[:, None, None]
    # A fold can hold out all the items of a category, which leaves that column empty.
    halves = np.linalg.pinv(np.eye(n_columns) - lost, 1e-10, hermitian=True)
    inverses = np.zeros((n_items, n_items, n_columns, n_columns))
    inverses[first, second] = inverses[second, first] = halves
    return inverses
