"""Spearman correlations of many short columns at once.

A sorting network makes the same comparisons whatever the data, so the processor's vector lanes can
each sort a column of their own. A key packs a value above a payload: first the row number, to
find the real pattern's ranks, and then those ranks, to meet the prediction's in sorted order.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

LANES = 64
# Up to here, 32-bit keys leave the values as many digits as single precision has.
MAX_ROWS_IN_32_BITS = 256


def column_spearman(real: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(n_models, n_tiles, LANES) correlations over the rows, with ties sharing their mean rank.

    `real` is (n_tiles, n_rows, LANES) and `predicted` (n_models, n_tiles, n_rows, LANES).
    """
    n_rows = real.shape[1]
    dtype = np.int32 if n_rows <= MAX_ROWS_IN_32_BITS else np.int64
    payload_bits = (2 * n_rows - 1).bit_length()
    largest = 2.0 ** min(np.iinfo(dtype).bits - 1 - payload_bits, 40) * (1 - 1e-6)
    work, scores = np.empty((7, n_rows, LANES), dtype), np.zeros((*predicted.shape[:2], LANES))
    _correlate(real, predicted, _network(n_rows), dtype(payload_bits), largest, work, scores)
    return scores


@cache
def _network(n_rows: int) -> np.ndarray:
    """The comparisons of Batcher's merge exchange (Knuth, algorithm 5.2.2 M)."""
    rows, top = np.arange(n_rows), 1 << ((n_rows - 1).bit_length() - 1)
    pairs, p = [], top
    while p:
        q, r, d = top, 0, p
        while d:
            first = rows[(rows < n_rows - d) & (rows & p == r)]
            pairs.append(np.column_stack([first, first + d]))
            q, r, d = q >> 1, p, q - p
        p >>= 1
    return np.concatenate(pairs).astype(np.uint32)


@njit(cache=True, fastmath=True, error_model="numpy")
def _sort_values(
    values: np.ndarray, network: np.ndarray, bits: Any, largest: float, work: np.ndarray
) -> None:
    """Sorts `values` with their payload into the keys; the ranks get twice each place's rank."""
    keys, ranks, payload, edge = work[0], work[1], work[2], work[3, 0]
    n_rows, whole = len(values), work.dtype.type
    scale = np.empty(LANES, values.dtype)
    for lane in range(LANES):
        scale[lane] = 1e-20
    for row in range(n_rows):
        for lane in range(LANES):
            scale[lane] = max(scale[lane], abs(values[row, lane]))
    for lane in range(LANES):
        scale[lane] = largest / scale[lane]
    for row in range(n_rows):
        for lane in range(len(edge)):
            value = whole(np.floor(values[row, lane] * scale[lane]))
            keys[row, lane] = whole(value << bits) | payload[row, lane]
    for step in range(len(network)):
        low, high = keys[network[step, 0]], keys[network[step, 1]]
        for lane in range(LANES):
            first, second = low[lane], high[lane]
            low[lane], high[lane] = min(first, second), max(first, second)
    # Twice a shared rank is the first place of its run plus the last.
    for lane in range(LANES):
        edge[lane] = ranks[0, lane] = 0
    for row in range(1, n_rows):
        for lane in range(len(edge)):
            differs = whole(keys[row, lane] ^ keys[row - 1, lane]) >> bits
            edge[lane] = whole(row) if differs else edge[lane]
            ranks[row, lane] = edge[lane]
    for lane in range(LANES):
        edge[lane] = n_rows - 1
        ranks[n_rows - 1, lane] += n_rows - 1
    for row in range(n_rows - 2, -1, -1):
        for lane in range(len(edge)):
            differs = whole(keys[row, lane] ^ keys[row + 1, lane]) >> bits
            edge[lane] = whole(row) if differs else edge[lane]
            ranks[row, lane] += edge[lane]


@njit(cache=True, fastmath=True, error_model="numpy")
def _correlate(
    real: np.ndarray,
    predicted: np.ndarray,
    network: np.ndarray,
    bits: Any,
    largest: float,
    work: np.ndarray,
    scores: np.ndarray,
) -> None:
    n_models, n_tiles, n_rows, n_lanes = predicted.shape
    keys, ranks, payload = work[0], work[1], work[2]
    own, other, both = work[4, 0], work[5, 0], work[6, 0]
    whole = work.dtype.type
    mask, middle = whole((1 << bits) - 1), whole(n_rows - 1)
    for tile in range(n_tiles):
        for row in range(n_rows):
            for lane in range(n_lanes):
                payload[row, lane] = row
        _sort_values(real[tile], network, bits, largest, work)
        for lane in range(n_lanes):
            own[lane] = 0
        for row in range(n_rows):
            for lane in range(n_lanes):
                payload[np.uint64(keys[row, lane] & mask), lane] = ranks[row, lane]
            for lane in range(n_lanes):
                own[lane] += whole(ranks[row, lane] - middle) * whole(ranks[row, lane] - middle)
        for model in range(n_models):
            _sort_values(predicted[model, tile], network, bits, largest, work)
            for lane in range(n_lanes):
                other[lane] = both[lane] = 0
            for row in range(n_rows):
                for lane in range(n_lanes):
                    rank = whole(ranks[row, lane] - middle)
                    other[lane] += rank * rank
                    both[lane] += rank * whole((keys[row, lane] & mask) - middle)
            for lane in range(n_lanes):
                if own[lane] > 0 and other[lane] > 0:
                    scores[model, tile, lane] = both[lane] / np.sqrt(1.0 * own[lane] * other[lane])
