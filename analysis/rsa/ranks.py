"""Exact ranks of the pairs in similarity matrices, from one sort of integers.

Each key packs a similarity above the number of its pair, so a plain vectorised sort does the work
of an indirect one.
"""

import numpy as np
from numba import njit

from ..errors import AnalysisError

MAX_ITEMS = 10_000
# Similarities closer than 2**-40 are equal ones that were rounded differently.
VALUE_BITS = 40


def pair_ranks(products: np.ndarray) -> np.ndarray:
    """Rank the cosines that follow from (..., n_items, n_items) products of rows.

    Returns (..., n_pairs) float32 in the order of `np.triu_indices`, with mean 0 and variance 1.
    Ties share their mean rank, and a row of zeros has a cosine of 0 with every other.
    """
    n_items = products.shape[-1]
    check_size(n_items)
    n_pairs = n_items * (n_items - 1) // 2
    stack = np.ascontiguousarray(products).reshape(-1, n_items, n_items)
    index_bits = n_pairs.bit_length()
    keys = np.empty((len(stack), n_pairs), np.int64)
    _pack(stack, index_bits, 2.0 ** min(VALUE_BITS, 62 - index_bits), keys)
    keys.sort(axis=1)
    ranks = np.empty(keys.shape, np.float32)
    _unpack(keys, index_bits, ranks)
    return ranks.reshape(*products.shape[:-2], n_pairs)


def check_size(n_items: int) -> None:
    if n_items > MAX_ITEMS:
        raise AnalysisError(
            f"RSA compares every pair of at most {MAX_ITEMS:,} items, not {n_items:,}. Check "
            "that the EEG is (..., n_items, n_features), or analyse the items in parts."
        )


@njit(cache=True)
def _pack(stack: np.ndarray, index_bits: int, scale: float, keys: np.ndarray) -> None:
    n_items = stack.shape[1]
    inverse = np.empty(n_items)
    for number in range(len(stack)):
        for item in range(n_items):
            power = np.float64(stack[number, item, item])
            inverse[item] = 1 / np.sqrt(power) if power > 0 else 0.0
        start = 0
        for first in range(n_items - 1):
            row, others = stack[number, first, first + 1 :], inverse[first + 1 :]
            out = keys[number, start : start + len(row)]
            factor = inverse[first] * scale
            for index in range(len(row)):
                value = np.int64(np.rint(row[index] * others[index] * factor))
                out[index] = (value << index_bits) | (start + index)
            start += len(row)


@njit(cache=True)
def _unpack(keys: np.ndarray, index_bits: int, ranks: np.ndarray) -> None:
    n_pairs = keys.shape[1]
    mask = (1 << index_bits) - 1
    for number in range(len(keys)):
        row, out = keys[number], ranks[number]
        squares = (float(n_pairs) ** 3 - n_pairs) / 12
        spread = np.sqrt(squares / n_pairs)
        middle, unit = (n_pairs - 1) / 2, 1 / spread
        for place in range(n_pairs):
            out[np.uint64(row[place] & mask)] = (place - middle) * unit
        start = 0
        while start < n_pairs - 1:
            stop = start + 1
            while stop < n_pairs and row[stop] >> index_bits == row[start] >> index_bits:
                stop += 1
            if stop - start > 1:
                squares -= (float(stop - start) ** 3 - (stop - start)) / 12
                for place in range(start, stop):
                    out[row[place] & mask] = ((start + stop - 1) / 2 - middle) * unit
            start = stop
        stretch = np.float32(spread / np.sqrt(squares / n_pairs) if squares > 0 else 1.0)
        if stretch != 1:
            for place in range(n_pairs):
                out[place] *= stretch
