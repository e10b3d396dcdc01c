"""The item-permutation test of ridge encoding, for readers who share words.

A held-out prediction is a weighted sum of other items' EEG, so its covariance with the real EEG is
the sum over pairs of weight × product of the two patterns. Shuffling the model's items only moves
the weights, and so every shuffle is a full refit at the price of one dot product.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..stats.arrays import divide, orthonormal_basis, residuals
from ..stats.patches import Patches
from ..stats.shared_words import MAX_TEXT_WORDS, MIN_WORDS, Selection, SharedWords
from ..stats.shuffles import shuffled_products
from ..stats.tfce import TfceResult, tfce_shuffle_test
from .ridge import FoldedRidge, grouped_folds

# The test's penalty may not depend on the EEG. This one suits a model that explains about 1%.
TEST_PENALTY = 100.0
BATCH_VALUES = 50_000_000


def ridge_test(
    study: SharedWords,
    vectors: Any,
    patches: Patches,
    adjacency: Any = None,
    *,
    groups: Any = None,
    baseline: Any = None,
    include: Any = None,
    n_folds: int = 5,
    block_words: int = MAX_TEXT_WORDS,
    n_permutations: int = 1024,
    seed: int = 0,
) -> TfceResult:
    """Test whether `vectors` predict held-out words' EEG beyond `baseline`, in each patch.

    `groups` (by default each word's item or text) stay apart, as in `ridge_scores`. A
    regression is fitted for each run of texts of up to `block_words`, and their evidence is summed:
    time grows with it, and so does power.
    """
    patches.check(study.epoch_shape)
    vectors, baseline = study.columns(vectors, "vectors"), study.columns(baseline, "baseline")
    chosen = study.select([vectors, baseline], include)
    covariates = chosen.covariates(baseline)
    own_part = residuals(
        vectors[chosen.rows], orthonormal_basis(np.hstack([chosen.drift(slow=False), covariates]))
    )
    groups = np.asarray(study.items if groups is None else groups)
    orders = chosen.orders(n_permutations, seed)
    whiteners = [reading.whiteners(patches.channel_sets) for reading in chosen.readings]
    shuffled = np.zeros((n_permutations, len(patches)))
    for span, block in chosen.blocks(block_words):
        if len(block) >= MIN_WORDS:
            folds = _folds(block, groups[block.rows], n_folds)
            weights = _weights(_apart(own_part[span], block, covariates[span], folds), folds)
            batches = _pattern_products(block, covariates[span], patches, whiteners)
            own_orders = orders[:, span] - span.start
            shuffled += np.hstack([shuffled_products(weights, own_orders, b) for b in batches])
    return tfce_shuffle_test(shuffled.reshape(-1, *patches.shape), adjacency)


def _folds(block: Selection, groups: np.ndarray, n_folds: int) -> np.ndarray:
    if block.running and (groups == groups[0]).all():
        # Cut by position, so that the variants of one text are cut alike.
        places = block.positions - block.positions.min()
        groups = places * n_folds // (places.max() + 1)
    return grouped_folds(groups, n_folds)


def _apart(
    vectors: np.ndarray, block: Selection, covariates: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """`vectors` without the covariates in each fold.

    Removing covariates from all words at once leaves the folds slightly opposed. That happens to
    drifting EEG as well, and the two would pass for a prediction.
    """
    if not block.running:
        return vectors
    removed = residuals(covariates, orthonormal_basis(block.drift()))
    vectors = vectors.copy()
    for fold in np.unique(folds):
        own = folds == fold
        vectors[own] = residuals(vectors[own], orthonormal_basis(removed[own]))
    return vectors


def _weights(vectors: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """(n_words, n_words): how much the two words of a pair count in each other's prediction."""
    order = np.argsort(folds, kind="stable")
    hat = FoldedRidge(vectors[order], vectors[:, :0], folds[order]).hat(TEST_PENALTY)
    weights = np.empty_like(hat)
    weights[np.ix_(order, order)] = hat + hat.T
    return weights


def _pattern_products(
    block: Selection, covariates: np.ndarray, patches: Patches, whiteners: list[list[np.ndarray]]
) -> Iterator[np.ndarray]:
    """(n_patches, n_pairs), summed over readers, for a batch of patches at a time."""
    bases = [b.astype(np.float32) for b in block.bases(np.hstack([block.drift(), covariates]))]
    readers = [
        (reading, basis, own)
        for reading, basis, own in zip(block.readings, bases, whiteners, strict=True)
        if len(basis) > basis.shape[1]
    ]
    upper = np.triu(np.ones((len(block), len(block)), dtype=bool), 1)
    # What the products would be for pure noise: removing covariates leaves them short of 0.
    expected = np.zeros(upper.shape, np.float32)
    for reading, basis, _ in readers:
        expected[np.ix_(reading.slots, reading.slots)] -= basis @ basis.T
    places, size = list(patches), max(1, BATCH_VALUES // int(upper.sum()))
    for start in range(0, len(places), size):
        batch = places[start : start + size]
        pairs = np.empty((len(batch), upper.sum()), np.float32)
        for out, (window, number) in zip(pairs, batch, strict=True):
            products = -expected
            for reading, basis, own in readers:
                pattern = reading.pattern(patches.channel_sets[number], window, own[number])
                pattern = residuals(pattern, basis)
                whole = np.zeros((len(block), pattern.shape[1]), np.float32)
                degrees_of_freedom = len(basis) - basis.shape[1]
                whole[reading.slots] = divide(
                    pattern, np.sqrt((pattern**2).sum() / degrees_of_freedom)
                )
                products += whole @ np.ascontiguousarray(whole.T)
            out[:] = products[upper]
        yield pairs
