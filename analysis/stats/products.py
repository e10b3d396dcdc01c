"""Products of items' patterns in overlapping patches, which share nearly all of their sums."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from .patches import Patches, check_features

# Sliding a window by more samples than this is slower than starting afresh.
MAX_SLIDE = 3


def centred_products(data: np.ndarray, patches: Patches) -> Iterator[np.ndarray]:
    """For each window, (n_channel_sets, n_items, n_items) products of the centred patterns.

    `data` is (n_items, n_channels, n_times). Each array is valid until the next is asked for.
    """
    patches.check(data.shape)
    if patches.shape[1] == 1:
        for pattern in patches.patterns(data):
            check_features(pattern.shape[1])
            rows = pattern - pattern.mean(axis=1, keepdims=True, dtype=np.float64)
            yield (rows @ rows.T)[None]
        return
    n_items, n_channels, _ = data.shape
    samples = np.array(data.transpose(1, 2, 0), dtype=np.float64, order="C")
    # An offset for each item changes no correlation, and would cost digits below.
    samples -= samples.mean(axis=(0, 1))
    edges = np.cumsum([0, *map(len, patches.channel_sets)])
    members = np.concatenate(patches.channel_sets).astype(np.int64)
    each, sums = np.empty((n_channels, n_items, n_items)), np.empty((n_channels, n_items))
    products = np.zeros((patches.shape[1], n_items, n_items))
    last = None
    for window in patches.windows:
        n_samples = window.stop - window.start
        check_features(np.diff(edges).min() * n_samples)
        step = window.start - last.start if last else 0
        if last and 0 < step <= MAX_SLIDE < n_samples and window.stop - last.stop == step:
            _slide(samples, last.start, last.stop, step, each, sums)
        else:
            part = samples[:, window]
            np.matmul(part.transpose(0, 2, 1).copy(), part, out=each)
            part.sum(axis=1, out=sums)
        _sum_sets(each, sums, edges, members, n_samples, products)
        last = window
        yield products


@njit(cache=True, fastmath=True)
def _slide(
    samples: np.ndarray, start: int, stop: int, step: int, each: np.ndarray, sums: np.ndarray
) -> None:
    n_channels, n_items = sums.shape
    for channel in range(n_channels):
        for offset in range(step):
            old, new = samples[channel, start + offset], samples[channel, stop + offset]
            for first in range(n_items):
                row, added, removed = each[channel, first], new[first], old[first]
                sums[channel, first] += added - removed
                for second in range(n_items):
                    row[second] += added * new[second] - removed * old[second]


@njit(cache=True, fastmath=True)
def _sum_sets(
    each: np.ndarray,
    sums: np.ndarray,
    edges: np.ndarray,
    members: np.ndarray,
    n_samples: int,
    products: np.ndarray,
) -> None:
    n_channels, n_items = sums.shape
    flat, total = each.reshape(n_channels, -1), np.empty(n_items)
    for number in range(len(products)):
        channels = members[edges[number] : edges[number + 1]]
        for item in range(n_items):
            total[item] = 0
        for channel in channels:
            for item in range(n_items):
                total[item] += sums[channel, item]
        for first in range(n_items):
            row, mean = products[number, first], total[first] / (len(channels) * n_samples)
            for second in range(n_items):
                row[second] = -mean * total[second]
        out = products[number].reshape(-1)
        for channel in channels:
            own = flat[channel]
            for index in range(len(out)):
                out[index] += own[index]
