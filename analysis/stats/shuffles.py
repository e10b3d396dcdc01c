"""Rearrangements of items for permutation tests. Row 0 is always the true order."""

from collections.abc import Hashable, Sequence

import numpy as np
from numba import njit

from ..errors import AnalysisError

MAX_PERMUTATIONS = 100_000
BATCH_ORDERS = 256
BATCH_PAIRS = 2048


def check_count(n_permutations: int) -> None:
    if (
        not isinstance(n_permutations, int | np.integer)
        or not 2 <= n_permutations <= MAX_PERMUTATIONS
    ):
        raise AnalysisError(
            f"`n_permutations` must be an integer from 2 to {MAX_PERMUTATIONS:,}, "
            f"not {n_permutations!r}."
        )


def free_orders(n_items: int, n_permutations: int, seed: int | np.random.Generator) -> np.ndarray:
    """(n_permutations, n_items): any item may take any place."""
    check_count(n_permutations)
    orders = np.tile(np.arange(n_items), (n_permutations, 1))
    orders[1:] = np.random.default_rng(seed).permuted(orders[1:], axis=1)
    return orders


def rotated_orders(
    text_sizes: np.ndarray, items: np.ndarray, n_permutations: int, seed: int
) -> np.ndarray:
    """(n_permutations, n_words): each text turns like a ring, so neighbours stay neighbours.

    Texts with the same number in `items` turn by the same angle.
    """
    check_count(n_permutations)
    turns = np.random.default_rng(seed).random((n_permutations, items.max() + 1))
    shifts = (turns[:, items] * text_sizes).astype(int)
    shifts[0] = 0
    texts = np.repeat(np.arange(len(text_sizes)), text_sizes)
    starts = (np.cumsum(text_sizes) - text_sizes)[texts]
    return starts + (np.arange(len(texts)) - starts + shifts[:, texts]) % text_sizes[texts]


def grouped_orders(
    groups: np.ndarray, cells: np.ndarray, n_permutations: int, seed: int
) -> np.ndarray:
    """(n_permutations, n_items): groups of one size and cell trade places, and are mixed within."""
    members: dict[tuple[int, int], list[int]] = {}
    for index, key in enumerate(zip(cells, groups, strict=True)):
        members.setdefault(key, []).append(index)
    alike: dict[tuple[int, int], list[list[int]]] = {}
    for (cell, _), own in members.items():
        alike.setdefault((cell, len(own)), []).append(own)
    check_count(n_permutations)
    rng, orders = np.random.default_rng(seed), np.empty((n_permutations, len(groups)), int)
    for places in map(np.array, alike.values()):
        moved = places[free_orders(len(places), n_permutations, rng)]
        moved[1:] = rng.permuted(moved[1:], axis=2)
        orders[:, places] = moved
    return orders


def joint_orders(
    items: Sequence[Sequence[Hashable]],
    cells: Sequence[Sequence[Hashable]],
    n_permutations: int,
    seed: int,
) -> list[np.ndarray]:
    """For each participant (n_permutations, n_items): items trade places within their cell.

    An item with the same id and cell in several participants moves alike in all of them. Where its
    new place belongs to an item that a participant lacks, it moves on along the same cycle.
    """
    numbers: dict[tuple[Hashable, Hashable], int] = {}
    owned = [
        np.array([numbers.setdefault(key, len(numbers)) for key in zip(*own, strict=True)])
        for own in zip(cells, items, strict=True)
    ]
    members: dict[Hashable, list[int]] = {}
    for (cell, _), number in numbers.items():
        members.setdefault(cell, []).append(number)
    rng = np.random.default_rng(seed)
    moves = np.empty((n_permutations, len(numbers)), dtype=int)
    for member in members.values():
        moves[:, member] = np.array(member)[free_orders(len(member), n_permutations, rng)]
    orders = []
    for own in owned:
        places = np.full(len(numbers), -1)
        places[own] = np.arange(len(own))
        landed = moves[:, own]
        while (lacking := places[landed] < 0).any():
            landed = np.where(lacking, np.take_along_axis(moves, landed, axis=1), landed)
        orders.append(places[landed])
    return orders


def shuffled_pairs(matrix: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """(n_orders, n_pairs) float32: the upper triangle of `matrix` with its items in each order."""
    n_orders, n_items = orders.shape
    pairs = np.empty((n_orders, n_items * (n_items - 1) // 2), np.float32)
    _gather_pairs(np.ascontiguousarray(matrix, np.float32), _compact(orders), 0, pairs)
    return pairs


def shuffled_products(matrix: np.ndarray, orders: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(n_orders, n_maps): `shuffled_pairs` times `pairs` (n_maps, n_pairs), a part at a time."""
    matrix, n_items = np.ascontiguousarray(matrix, np.float32), orders.shape[1]
    buffer = np.empty((BATCH_ORDERS, max(BATCH_PAIRS, n_items)), np.float32)
    products = np.zeros((len(orders), len(pairs)))
    for at in range(0, len(orders), BATCH_ORDERS):
        batch, first, start = _compact(orders[at : at + BATCH_ORDERS]), 0, 0
        while start < pairs.shape[1]:
            first, size = _gather_pairs(matrix, batch, first, buffer)
            part = buffer[: len(batch), :size] @ pairs[:, start : start + size].T
            products[at : at + len(batch)] += part
            start += size
    return products


def _compact(orders: np.ndarray) -> np.ndarray:
    """Pairs are only ever taken of far fewer than 65,536 items."""
    return np.ascontiguousarray(orders, np.uint16)


@njit(cache=True)
def _gather_pairs(
    matrix: np.ndarray, orders: np.ndarray, first: int, pairs: np.ndarray
) -> tuple[int, int]:
    """As many rows of the triangle as fit, from `first`. Returns the next row and the size."""
    n_orders, n_items = orders.shape
    size = 0
    while first < n_items - 1 and size + n_items - 1 - first <= pairs.shape[1]:
        for number in range(n_orders):
            row, later = matrix[orders[number, first]], orders[number, first + 1 :]
            out = pairs[number, size : size + len(later)]
            for index in range(len(later)):
                out[index] = row[later[index]]
        size += n_items - 1 - first
        first += 1
    return first, size
