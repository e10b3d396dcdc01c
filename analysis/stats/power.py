"""Power of a TFCE test for many group sizes, from the statistics of a few simulated people.

The tests' statistics are sums over people, and shuffling a person's noise gives a fresh draw of it.
So a simulated study is a sum of maps that were each computed once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import divide
from .enhancement import enhance, neighbour_graph

N_STUDIES = 400
N_NULL_STUDIES = 1600
STEP = 0.2


@dataclass(frozen=True)
class Pool:
    """Arrays are (n_people, n_orders, n_times, n_channels), with the true order first."""

    noise: np.ndarray
    """Each person's share of the statistic without the effect."""
    gain: np.ndarray
    """What the effect adds to that. Under a shuffle it widens the null, as in the real test."""
    adjacency: Any
    tail: int
    sign_flips: bool = False
    """Whether the test is a t-test over people by sign flips, and not one of shuffled items."""


def power_curve(pool: Pool, sizes: Sequence[int], alphas: Sequence[float], seed: int) -> np.ndarray:
    """(n_alphas, n_sizes): the share of simulated studies with any significant point."""
    rng = np.random.default_rng(seed)
    n_people, n_orders, n_times, n_channels = pool.noise.shape
    graph = neighbour_graph(n_times, n_channels, pool.adjacency)
    noise = (pool.noise - pool.noise.mean(axis=1, keepdims=True)).reshape(n_people * n_orders, -1)
    gain = pool.gain.reshape(len(pool.gain), n_orders, -1)
    orders = np.r_[np.zeros(N_STUDIES, int), rng.integers(1, n_orders, size=N_NULL_STUDIES)]
    total, squares = np.zeros((2, len(orders), noise.shape[1]), np.float32)
    power = np.zeros((len(alphas), len(sizes)))
    for size in range(1, max(sizes) + 1):
        maps = noise[rng.integers(len(noise), size=len(orders))]
        maps += gain[rng.integers(len(gain), size=len(orders)), orders]
        total += maps
        if pool.sign_flips:
            squares += maps**2
        if size not in sizes:
            continue
        if pool.sign_flips:
            spread = np.sqrt(np.maximum(size * squares - total**2, 0) / max(size - 1, 1))
            heights = divide(total, spread)
        else:
            null = total[N_STUDIES:]
            heights = divide(total - null.mean(axis=0), null.std(axis=0))
        largest = np.abs(enhance(heights, graph, STEP, pool.tail)).max(axis=1)
        p = (largest[N_STUDIES:] >= largest[:N_STUDIES, None]).mean(axis=1)
        if pool.sign_flips:
            # A few people have only so many flips.
            p = np.maximum(p, (1 if pool.tail else 2) / 2**size)
        power[:, list(sizes).index(size)] = [(p < alpha).mean() for alpha in alphas]
    return power
