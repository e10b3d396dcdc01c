"""Exact ranks of the pairs in similarity matrices, without a comparison sort.

Each key packs a similarity above the number of its pair. Keys are dealt into buckets by value until
a bucket holds only a few, and a key's rank is then its place, corrected by comparing it with its
nearest neighbours. No step has a branch that the processor cannot predict.
"""

import numpy as np
from numba import njit

from ..errors import AnalysisError

MAX_ITEMS = 10_000
# Similarities closer than 2**-40 are equal ones that were rounded differently.
VALUE_BITS = 40
# How many neighbours on each side a key is compared with.
REACH = 4
# Up to this many keys get two to four buckets each, which fit the fastest caches.
MAX_LEAF = 8192
# More keys than that are first dealt into buckets of about this size.
COARSE_BUCKET = 256


def pair_ranks(products: np.ndarray) -> np.ndarray:
    """Rank the cosines that follow from (..., n_items, n_items) products of rows.

    Returns (..., n_pairs) float32 in the order of `np.triu_indices`, with mean 0 and variance 1.
    Ties share their mean rank, and a row of zeros has a cosine of 0 with every other.
    """
    n_items = products.shape[-1]
    ranks = PairRanker(n_items)(products.reshape(-1, n_items, n_items))
    return ranks.reshape(*products.shape[:-2], -1)


def check_size(n_items: int) -> None:
    if n_items > MAX_ITEMS:
        raise AnalysisError(
            f"RSA compares every pair of at most {MAX_ITEMS:,} items, not {n_items:,}. Check "
            "that the EEG is (..., n_items, n_features), or analyse the items in parts."
        )


class PairRanker:
    """`pair_ranks` for stack after stack. It keeps its memory, as fresh pages cost like ranking."""

    def __init__(self, n_items: int) -> None:
        check_size(n_items)
        n_pairs = n_items * (n_items - 1) // 2
        self._bits = n_pairs.bit_length()
        self._keys = np.empty((2, n_pairs), np.int64)
        self._ends = np.empty(max(4 * MAX_LEAF, 2 * n_pairs // COARSE_BUCKET) + 2, np.uint32)
        self._spans = np.empty((n_pairs // 4 + 16, 3), np.int32)
        self._ranks = np.empty((0, n_pairs), np.float32)

    def __call__(self, stack: np.ndarray) -> np.ndarray:
        """(n_maps, n_pairs), valid until the next call."""
        if len(stack) > len(self._ranks):
            self._ranks = np.empty((len(stack), self._keys.shape[1]), np.float32)
        work = self._keys, self._ends, self._spans, self._ranks
        _rank_stack(np.ascontiguousarray(stack), self._bits, *work)
        return self._ranks[: len(stack)]


@njit(cache=True, error_model="numpy")
def _rank_stack(
    stack: np.ndarray,
    bits: int,
    keys: np.ndarray,
    ends: np.ndarray,
    spans: np.ndarray,
    ranks: np.ndarray,
) -> None:
    n_items, packed = stack.shape[1], keys[0]
    inverse, scale = np.empty(n_items), float(1 << min(VALUE_BITS, 61 - bits))
    leaf = np.empty((2, MAX_LEAF + 2 * REACH), np.int64)
    for number in range(len(stack)):
        for item in range(n_items):
            power = np.float64(stack[number, item, item])
            inverse[item] = 1 / np.sqrt(power) if power > 0 else 0.0
        start = 0
        for first in range(n_items - 1):
            row, others = stack[number, first, first + 1 :], inverse[first + 1 :]
            out, factor = packed[start : start + len(row)], inverse[first]
            for index in range(len(row)):
                cosine = min(max(row[index] * others[index] * factor, -1.0), 1.0)
                out[index] = (np.int64(np.rint(cosine * scale)) << bits) | (start + index)
            start += len(row)
        _rank_keys(keys, bits, ends, spans, leaf, ranks[number])


@njit(cache=True, error_model="numpy", fastmath=True)
def _rank_keys(
    keys: np.ndarray,
    bits: int,
    ends: np.ndarray,
    spans: np.ndarray,
    leaf: np.ndarray,
    out: np.ndarray,
) -> None:
    """`spans` is the stack of buckets still to rank: start, stop, and which row of `keys`."""
    n_keys, mask = len(out), (1 << bits) - 1
    spans[0, 0], spans[0, 1], spans[0, 2], n_spans = 0, n_keys, 0, 1
    while n_spans:
        n_spans -= 1
        start, stop, side = spans[n_spans, 0], spans[n_spans, 1], spans[n_spans, 2]
        source, dealt, size = keys[side, start:stop], keys[1 - side, start:stop], stop - start
        low = high = source[0]
        for place in range(size):
            low, high = min(low, source[place]), max(high, source[place])
        low &= ~mask
        if high - low <= mask:
            for place in range(size):
                out[source[place] & mask] = start + stop - n_keys
            continue
        is_leaf, shift = size <= MAX_LEAF, bits
        while (high - low) >> shift > (4 * size if is_leaf else 2 * size // COARSE_BUCKET):
            shift += 1
        n_buckets = ((high - low) >> shift) + 1
        for bucket in range(n_buckets):
            ends[bucket] = 0
        for place in range(size):
            ends[np.uint64((source[place] - low) >> shift)] += 1
        total = 0
        for bucket in range(n_buckets):
            count, ends[bucket] = ends[bucket], total
            if count > (REACH + 1 if is_leaf else 0):
                spans[n_spans, 0], spans[n_spans, 1] = start + total, start + total + count
                spans[n_spans, 2] = 1 - side
                n_spans += 1
            total += count
        for place in range(size):
            key = source[place]
            bucket = np.uint64((key - low) >> shift)
            dealt[ends[bucket]] = key
            ends[bucket] += 1
        if is_leaf:
            # Keys of fuller buckets get a wrong rank here, and the right one in their turn.
            values, doubled = leaf[0], leaf[1]
            for edge in range(REACH):
                values[edge], values[REACH + size + edge] = (low >> bits) - 1, (high >> bits) + 1
            for place in range(size):
                values[REACH + place] = dealt[place] >> bits
            for place in range(size):
                own, balance = values[REACH + place], 0
                for other in range(2 * REACH + 1):
                    balance += (own > values[place + other]) - (own < values[place + other])
                doubled[place] = 2 * (start + place) + 1 - n_keys + balance
            for place in range(size):
                out[np.uint64(dealt[place] & mask)] = doubled[place]
    squares = 0.0
    for place in range(n_keys):
        squares += np.float64(out[place] * out[place])
    unit = np.float32(np.sqrt(n_keys / squares) if squares else 0.0)
    for place in range(n_keys):
        out[place] *= unit
