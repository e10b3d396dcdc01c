"""The item-permutation test of ridge encoding, for readers who share words.

A held-out prediction is a weighted sum of other items' EEG, so its covariance with the real EEG is
the sum over pairs of weight × product of the two patterns. Shuffling the model's items only moves
the weights, and so every shuffle is a full refit at the price of one dot product.
"""

from typing import Any

import numpy as np

from ..errors import AnalysisError
from ..stats.arrays import divide, orthonormal_basis, residuals
from ..stats.patches import Patches
from ..stats.shared_words import SharedWords
from ..stats.shuffles import shuffled_products
from ..stats.tfce import TfceResult, tfce_shuffle_test
from .ridge import FoldedRidge, grouped_folds

# The test's penalty may not depend on the EEG. This one suits a model that explains about 1%.
TEST_PENALTY = 100.0
BATCH_VALUES = 50_000_000
MAX_WORDS = 10_000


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
    n_permutations: int = 1024,
    seed: int = 0,
) -> TfceResult:
    """Test whether `vectors` predict held-out words' EEG beyond `baseline`, in each patch.

    `groups` (each word's item; by default its text) stay apart, as in `ridge_scores`.
    """
    patches.check(study.epoch_shape)
    vectors, baseline = study.columns(vectors, "vectors"), study.columns(baseline, "baseline")
    chosen = study.select([vectors, baseline], include)
    if len(chosen) > MAX_WORDS:
        raise AnalysisError(f"The encoding test takes {MAX_WORDS:,} words, not {len(chosen):,}.")
    covariates = chosen.covariates(baseline)
    own_part = residuals(
        vectors[chosen.rows], orthonormal_basis(np.hstack([chosen.drift(slow=False), covariates]))
    )
    groups = np.asarray(study.ids.get_level_values(0) if groups is None else groups)
    folds = grouped_folds(groups[chosen.rows], n_folds)
    order = np.argsort(folds, kind="stable")
    hat = FoldedRidge(own_part[order], covariates[:, :0], folds[order]).hat(TEST_PENALTY)
    weights = np.empty_like(hat)
    weights[np.ix_(order, order)] = hat + hat.T
    bases = [b.astype(np.float32) for b in chosen.bases(np.hstack([chosen.drift(), covariates]))]
    readers = [
        (reading, basis, reading.whiteners(patches.channel_sets))
        for reading, basis in zip(chosen.readings, bases, strict=True)
        if len(basis) > basis.shape[1]
    ]
    upper = np.triu(np.ones(weights.shape, dtype=bool), 1)
    # What the products would be for pure noise: removing covariates leaves them short of 0.
    expected = np.zeros(weights.shape, np.float32)
    for reading, basis, _ in readers:
        expected[np.ix_(reading.slots, reading.slots)] -= basis @ basis.T
    orders, places = chosen.orders(n_permutations, seed), list(patches)
    size = max(1, BATCH_VALUES // int(upper.sum()))
    shuffled = []
    for start in range(0, len(places), size):
        batch = places[start : start + size]
        pairs = np.empty((len(batch), upper.sum()), np.float32)
        for out, (window, number) in zip(pairs, batch, strict=True):
            products = -expected
            for reading, basis, whiteners in readers:
                pattern = reading.pattern(patches.channel_sets[number], window, whiteners[number])
                pattern = residuals(pattern, basis)
                whole = np.zeros((len(chosen), pattern.shape[1]), np.float32)
                degrees_of_freedom = len(basis) - basis.shape[1]
                whole[reading.slots] = divide(
                    pattern, np.sqrt((pattern**2).sum() / degrees_of_freedom)
                )
                products += whole @ np.ascontiguousarray(whole.T)
            out[:] = products[upper]
        shuffled.append(shuffled_products(weights, orders, pairs))
    return tfce_shuffle_test(np.hstack(shuffled).reshape(-1, *patches.shape), adjacency)
