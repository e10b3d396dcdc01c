"""The item-permutation test of similarity encoding, for participants who share items.

A prediction is a weighted sum of other items' EEG, so its covariance with the real EEG is the sum
over pairs of weight × product of the two patterns. That covariance is the test's statistic: unlike
the Spearman score, it costs one dot product a shuffle.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from ..errors import AnalysisError
from ..stats.arrays import (
    ROUNDING,
    divide,
    epoch_array,
    item_columns,
    orthonormal_basis,
    residuals,
    with_intercept,
)
from ..stats.patches import Patches
from ..stats.products import centred_products
from ..stats.shuffles import joint_orders, shuffled_pairs
from ..stats.tfce import TfceResult, tfce_shuffle_test
from .similarity import check_items, model_similarities


def encoding_test(
    eeg: Sequence[Any],
    vectors: Any,
    patches: Patches,
    adjacency: Any = None,
    *,
    confounds: Any = None,
    cells: Sequence[Hashable] | None = None,
    n_permutations: int = 1024,
    seed: int = 0,
) -> TfceResult:
    """Test whether `vectors` (n_items, n_dims) predict the items' EEG, in each patch.

    `eeg` holds each participant's (n_items, n_channels, n_times) or Epochs, all in the order of
    `vectors`. `cells` gives each item a label, such as its category, which is held constant.
    """
    data = [epoch_array(own) for own in eeg]
    if len({own.shape for own in data}) != 1:
        raise AnalysisError("Every participant needs the same items, channels and times.")
    n_items = len(data[0])
    check_items(n_items)
    similarities = model_similarities(item_columns(vectors, n_items, "vectors"))
    cells = [0] * n_items if cells is None else list(cells)
    if len(cells) != n_items:
        raise AnalysisError(f"`cells` has {len(cells)} labels for {n_items} items.")
    held = np.hstack([item_columns(confounds, n_items, "confounds"), cell_columns(cells)])
    products = np.sum([pair_products(own, patches, held) for own in data], axis=0)
    (orders,) = joint_orders([range(n_items)], [cells], n_permutations, seed)
    shuffled = shuffled_covariances(
        products, similarities, held, orders, np.ones((1, n_items), bool)
    )
    return tfce_shuffle_test(shuffled[0], adjacency)


def cell_columns(cells: Sequence[Hashable]) -> np.ndarray:
    """(n_items, n_cells): 1 where the item is in the cell."""
    return np.array([[own == cell for cell in dict.fromkeys(cells)] for own in cells], dtype=float)


def pair_products(data: np.ndarray, patches: Patches, confounds: Any = None) -> np.ndarray:
    """(n_windows, n_channel_sets, n_pairs): how alike two items of `data` are, beyond chance."""
    n_items = len(data)
    basis = orthonormal_basis(with_intercept(item_columns(confounds, n_items, "confounds")))
    if n_items - basis.shape[1] < 3:
        raise AnalysisError(f"{n_items} items are too few for {basis.shape[1] - 1} confounds.")
    data = residuals(data.astype(np.float64), basis)
    first, second = np.triu_indices(n_items, 1)
    expected = -(basis @ basis.T)[first, second]
    pairs = np.empty((*patches.shape, len(first)), np.float32)
    for out, products in zip(pairs, centred_products(data, patches), strict=True):
        variance = np.einsum("cii->c", products)[:, None] / (n_items - basis.shape[1])
        out[:] = divide(products[:, first, second], variance) - expected * (variance > 0)
    return pairs


def shuffled_covariances(
    products: np.ndarray,
    similarities: np.ndarray,
    confounds: np.ndarray,
    orders: np.ndarray,
    tested: np.ndarray,
) -> np.ndarray:
    """(n_masks, n_orders, n_windows, n_channel_sets): one participant's share of the statistic.

    Each row of `tested` masks the items to predict. Shares add up over participants, and over
    masks; two models' shares are on one scale and can be subtracted.
    """
    first, second = np.triu_indices(len(similarities), 1)
    weights = _shuffled_weights(similarities, orthonormal_basis(with_intercept(confounds)), orders)
    flat = products.reshape(-1, len(first))
    shares = []
    for mask in tested.astype(np.float32):
        counts = mask[first] + mask[second]
        used = counts > 0
        shares.append(weights[:, used] @ (flat[:, used] * counts[used]).T)
    return np.reshape(shares, (len(tested), len(orders), *products.shape[:2]))


def _shuffled_weights(
    similarities: np.ndarray, basis: np.ndarray, orders: np.ndarray
) -> np.ndarray:
    """(n_orders, n_pairs), scaled so that every order, person and model has the same variance.

    The part of the model that follows the confounds counts for nothing in the true order, so it
    is removed first: shuffled, it would widen the null.
    """
    own = residuals(residuals(similarities, basis).T, basis)
    np.fill_diagonal(own, 0)
    size = np.linalg.norm(own)
    own = divide(own, size * (size > ROUNDING * np.linalg.norm(similarities - similarities.mean())))
    # The products lack the confounds, so a shuffle loses whatever it moves onto them.
    moved = basis[np.argsort(orders, axis=1)]
    onto = own @ moved
    both = moved.transpose(0, 2, 1) @ onto
    squares = 1 - 2 * (onto**2).sum(axis=(1, 2)) + (both**2).sum(axis=(1, 2))
    squares -= np.einsum("oii->o", both) ** 2 / (len(own) - basis.shape[1])
    norms = np.sqrt(np.maximum(squares, 0)).astype(np.float32)
    return divide(shuffled_pairs(own, orders), norms[:, None])
