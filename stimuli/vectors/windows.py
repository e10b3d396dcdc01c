"""The bookkeeping between a text's pieces, a model's windows and the words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..splitting import Span


@dataclass(frozen=True)
class Window:
    """The model reads the pieces `seen`, and its output is used for the pieces `kept`."""

    seen: range
    kept: range


def plan_windows(n_pieces: int, size: int, causal: bool) -> list[Window]:
    """Windows that overlap by half, with each piece kept from the one that gives it most context.

    They are laid out from the start, so a causal model's output never depends on what follows.
    """
    stride = size // 2
    margin = 0 if causal else size // 4
    windows, start, done = [], 0, 0
    while done < n_pieces:
        stop = min(start + size, n_pieces)
        kept_stop = stop if stop == n_pieces else stop - margin
        windows.append(Window(range(start, stop), range(done, kept_stop)))
        start, done = start + stride, kept_stop
    return windows


def piece_shares(text: str, offsets: Sequence[Span], spans: Sequence[Span]) -> sparse.csr_array:
    """(n_units, n_pieces): how much of each piece's characters lies in each unit.

    A piece that is only a space belongs to the unit that it introduces. Any other piece that
    lies outside the units counts for none.
    """
    starts, ends = np.array(spans, dtype=int).reshape(-1, 2).T
    piece_starts, piece_ends = np.array(offsets, dtype=int).reshape(-1, 2).T
    firsts = np.searchsorted(ends, piece_starts, side="right")
    counts = np.searchsorted(starts, piece_ends, side="left") - firsts
    for piece in np.flatnonzero(counts <= 0):
        unit = firsts[piece]
        counts[piece] = unit < len(spans) and not text[piece_starts[piece] : starts[unit]].strip()
    pieces = np.repeat(np.arange(len(counts)), counts)
    units = np.arange(len(pieces)) - np.repeat(np.cumsum(counts) - counts - firsts, counts)
    overlaps = np.minimum(ends[units], piece_ends[pieces]) - np.maximum(
        starts[units], piece_starts[pieces]
    )
    overlaps = np.maximum(overlaps, 1)
    shares = overlaps / np.bincount(pieces, overlaps)[pieces]
    shape = len(spans), len(counts)
    return sparse.csr_array((shares.astype(np.float32), (units, pieces)), shape=shape)
