"""Threshold-free cluster enhancement (Smith and Nichols, 2009) in one pass over each map.

A point scores the sum, over the thresholds h = step, 2 step, ... that it exceeds, of
sqrt(extent of its cluster at h) * h**2 * step. Points are added from the highest down and joined
by union-find, and a cluster is credited only when its extent is about to change.
"""

from typing import Any

import numpy as np
from numba import njit
from scipy import sparse

from ..errors import AnalysisError
from .arrays import finite_array

# Only scores that are the same in every participant come near it.
MAX_LEVEL = 50_000
# With a smaller step, real scores would reach that level and be cut off there.
MIN_STEP = 0.001


def neighbour_graph(n_times: int, n_channels: int, adjacency: Any) -> sparse.csr_array:
    """Links each point to the next time on its channel, and to adjacent channels at its time."""
    shape = (n_channels, n_channels)
    channels = sparse.csr_array(shape if adjacency is None else _links(adjacency, n_channels))
    links = sparse.kron(sparse.eye_array(n_times), channels.astype(float))
    links = links + sparse.kron(sparse.eye_array(n_times, k=1), sparse.eye_array(n_channels))
    graph = sparse.csr_array(links + links.T)
    graph.eliminate_zeros()
    return graph


def _links(adjacency: Any, n_channels: int) -> np.ndarray:
    if isinstance(adjacency, tuple) and adjacency and sparse.issparse(adjacency[0]):
        adjacency = adjacency[0]  # MNE returns the channels' names with it.
    shape = (n_channels, n_channels)
    if np.shape(adjacency) != shape:
        raise AnalysisError(
            f"`adjacency` must be {shape}, not {np.shape(adjacency)}: the scores' last two axes "
            "are read as times, then channels, and it links the channels alone. For channels at "
            "one time, pass scores[:, None, :]."
        )
    links = finite_array(adjacency, "adjacency")
    if (links % 1).any() or (links < 0).any():
        raise AnalysisError("`adjacency` must be 1 for neighbours and 0 for others, not distances.")
    return links > 0


def enhance(maps: np.ndarray, graph: sparse.csr_array, step: float, tail: int) -> np.ndarray:
    """Signed TFCE of (n_maps, n_points); `tail` is 1, -1, or 0 for both."""
    maps = np.ascontiguousarray(maps, dtype=np.float64)
    starts, neighbours = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    scores = np.zeros(maps.shape)
    for sign in (1.0, -1.0) if tail == 0 else (float(tail),):
        for values, out in zip(maps, scores, strict=True):
            _add_enhancement(values, sign, starts, neighbours, step, out)
    return scores


@njit(cache=True, error_model="numpy")
def _descending(values: np.ndarray, sign: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """How many thresholds each point exceeds, and the points above any, highest first."""
    levels, top = np.empty(len(values), np.int32), 0
    for point in range(len(values)):
        height = min(max(sign * values[point], 0.0), MAX_LEVEL * step)
        level = int(height / step)
        levels[point] = max(level - (level * step >= height), 0)
        top = max(top, levels[point])
    starts = np.zeros(top + 2, np.int32)
    for level in levels:
        starts[top - level + 1] += 1
    for index in range(top):
        starts[index + 1] += starts[index]
    n_above = starts[top]
    order = np.empty(len(values), np.uint32)
    for point in range(len(values)):
        order[starts[top - levels[point]]] = point
        starts[top - levels[point]] += 1
    return levels, order[:n_above]


@njit(cache=True, error_model="numpy")
def _add_enhancement(
    values: np.ndarray,
    sign: float,
    starts: np.ndarray,
    neighbours: np.ndarray,
    step: float,
    out: np.ndarray,
) -> None:
    levels, order = _descending(values, sign, step)
    n_points = len(values)
    leader = np.empty(n_points, np.uint32)
    extent = np.zeros(n_points, np.int32)
    unpaid = np.empty(n_points)  # A root's sum of h**2 * step over thresholds not yet credited.
    credit = np.zeros(n_points)  # For a point that has joined another: relative to that one.
    joins = np.empty((len(order), 2), np.uint32)
    present = np.empty(n_points + 1, np.uint32)
    n_joins = 0
    for point in order:
        level = float(levels[point])
        weight = step * step * step * level * (level + 1) * (2 * level + 1) / 6
        n_present = 0
        for link in range(starts[point], starts[point + 1]):
            # Gathered without a branch, which the processor could not predict.
            present[n_present] = neighbours[link]
            n_present += extent[neighbours[link]] > 0
        root = leader[point] = point
        extent[point], unpaid[point] = 1, weight
        for index in range(n_present):
            other = present[index]
            while leader[other] != other:
                leader[other] = leader[leader[other]]
                other = leader[other]
            if other == root:
                continue
            credit[other] += np.sqrt(extent[other]) * (unpaid[other] - weight)
            unpaid[other] = weight
            if extent[other] >= extent[root]:
                root, other = other, root
            leader[other] = root
            extent[root] += extent[other]
            credit[other] -= credit[root]
            joins[n_joins, 0], joins[n_joins, 1] = other, root
            n_joins += 1
    for point in order:
        if leader[point] == point:
            credit[point] += np.sqrt(extent[point]) * unpaid[point]
    for join in range(n_joins - 1, -1, -1):
        credit[joins[join, 0]] += credit[joins[join, 1]]
    for point in order:
        out[point] += sign * credit[point]
