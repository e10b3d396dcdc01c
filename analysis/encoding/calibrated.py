"""Item-permutation tests of encoding, for participants who share items.

A held-out prediction is a weighted sum of other items' EEG, so its covariance with the real EEG is
the sum over pairs of weight × product of the two patterns. Shuffling the model's items only moves
the weights, and so every shuffle is a full refit at the price of one dot product.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import AnalysisError
from ..stats.arrays import divide, item_columns, orthonormal_basis, residuals, with_intercept
from ..stats.patches import Patches
from ..stats.shared_words import SharedWords
from ..stats.shuffles import joint_orders, shuffled_pairs, shuffled_products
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


@dataclass(frozen=True)
class ItemEvidence:
    """One participant's share of `similarity_test`."""

    products: np.ndarray
    """(n_windows, n_channel_sets, n_pairs), from `pair_products`."""
    items: Sequence[Hashable]
    """Ids, the same for whoever shares the item."""
    cells: Sequence[Hashable]
    """Items trade places only within a cell. Give a participant's own items cells of their own."""


def pair_products(data: np.ndarray, patches: Patches, confounds: Any = None) -> np.ndarray:
    """How alike each pair of items is in `data` (n_items, n_channels, n_times), beyond chance."""
    n_items = len(data)
    basis = orthonormal_basis(with_intercept(item_columns(confounds, n_items, "confounds")))
    data = residuals(data.astype(np.float64), basis)
    first, second = np.triu_indices(n_items, 1)
    expected = -(basis @ basis.T)[first, second]
    member = patches.membership(data.shape[1])
    pairs = np.empty((*patches.shape, len(first)), np.float32)
    for out, window, products in zip(pairs, patches.windows, patches.products(data), strict=True):
        # Like the score, a correlation, they ignore what all of a patch's features share.
        sums = member @ data[:, :, window].sum(axis=2).T
        sizes = member.sum(axis=1) * (window.stop - window.start)
        products -= sums[:, :, None] * (sums / sizes[:, None])[:, None, :]
        variance = np.einsum("cii->c", products)[:, None] / (n_items - basis.shape[1])
        out[:] = divide(products[:, first, second], variance) - expected * (variance > 0)
    return pairs


def similarity_test(
    evidence: Sequence[ItemEvidence],
    similarities: Sequence[np.ndarray],
    adjacency: Any = None,
    *,
    tested: Sequence[np.ndarray] | None = None,
    n_permutations: int = 1024,
    seed: int = 0,
) -> TfceResult:
    """Test similarity encoding by shuffling the model's items, alike for all who share them.

    `similarities` holds each participant's (n_items, n_items) encoding weights, and `tested` their
    masks of the items to predict (by default all). The result is (n_windows, n_channel_sets).
    """
    orders = joint_orders(
        [own.items for own in evidence], [own.cells for own in evidence], n_permutations, seed
    )
    shape = evidence[0].products.shape[:2]
    shuffled = np.zeros((n_permutations, shape[0] * shape[1]), np.float32)
    for number, own in enumerate(evidence):
        first, second = np.triu_indices(len(own.items), 1)
        mask = np.ones(len(own.items)) if tested is None else np.asarray(tested[number], float)
        counts = (mask[first] + mask[second]).astype(np.float32)
        used = counts > 0
        weights = shuffled_pairs(similarities[number], orders[number])
        # Scaled so that participants count alike, however spread out their vectors are.
        weights = divide(weights - weights[0].mean(), weights[0].std())
        products = own.products.reshape(shuffled.shape[1], -1)
        shuffled += (weights[:, used] * counts[used]) @ products[:, used].T
    return tfce_shuffle_test(shuffled.reshape(-1, *shape), adjacency)
