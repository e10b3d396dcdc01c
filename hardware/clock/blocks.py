"""Fits a recording's clock, with hindsight, from what the recorder noted of each block."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .arrivals import Floats, fit_arrivals
from .stamps import fit_stamps
from .timeline import Piece

Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Blocks:
    arrivals_s: Floats
    n_samples: Counts
    n_lost_before: Counts
    is_new_segment: Flags
    is_timed: Flags
    """The device stamped the samples itself."""

    @classmethod
    def of(cls, arrivals_s: Floats, rows: NDArray) -> "Blocks":
        """From the Blocks stream. Where the recorder's count jumps, the file has lost blocks."""
        firsts, n_samples, n_lost, is_new, is_timed = rows.astype(np.int64).T
        is_new[1:] |= (np.diff(firsts) != n_samples[:-1]) | (np.diff(is_timed) != 0)
        if len(arrivals_s) > 2:
            # Arrivals only rise, so this changes nothing but a value spoiled on the disk.
            middle_s = np.median([arrivals_s[:-2], arrivals_s[1:-1], arrivals_s[2:]], axis=0)
            arrivals_s = np.concatenate([arrivals_s[:1], middle_s, arrivals_s[-1:]])
        return cls(arrivals_s, n_samples, n_lost, is_new > 0, is_timed > 0)

    def cut_to(self, n_samples: int, rate_hz: float) -> "Blocks":
        """The blocks of the first `n_samples`, as if the last had arrived with its kept part."""
        n_over = np.maximum(np.cumsum(self.n_samples) - n_samples, 0)
        arrivals_s = self.arrivals_s - n_over / rate_hz
        cut = replace(self, n_samples=self.n_samples - n_over, arrivals_s=arrivals_s)
        return cut._take(slice(np.count_nonzero(cut.n_samples > 0)))

    def segments(self) -> Iterator[tuple[int, "Blocks"]]:
        """Each connection's first stored sample, and its blocks."""
        edges = np.unique([0, *np.flatnonzero(self.is_new_segment), len(self.n_samples)])
        firsts = np.cumsum(self.n_samples) - self.n_samples
        for start, stop in pairwise(edges.tolist()):
            yield int(firsts[start]), self._take(slice(start, stop))

    def _take(self, which: slice) -> "Blocks":
        return Blocks(*(column[which] for column in vars(self).values()))


def pieces_by_arrival(blocks: Blocks, rate_hz: float, latency_s: float) -> list[Piece]:
    """One connection of a device that gives no time."""
    n_lost = np.append(0, blocks.n_lost_before[1:])
    counts = np.cumsum(blocks.n_samples + n_lost) - 1
    firsts, stored = counts - blocks.n_samples + 1, np.append(0, np.cumsum(blocks.n_samples))
    fit = fit_arrivals(counts.astype(float), blocks.arrivals_s - latency_s, rate_hz)
    pieces = []
    for start, stop in pairwise(sorted({*fit.starts, *np.flatnonzero(n_lost), len(counts)})):
        number = int(np.searchsorted(fit.starts, start, "right")) - 1
        piece = Piece(int(stored[stop] - stored[start]), fit.runs[number], float(firsts[start]))
        if start != fit.starts[number]:
            piece = replace(piece, n_lost_before=int(n_lost[start]))
        elif start:
            sure = min(fit.first_sure[number] + 1, stop)
            piece = replace(piece, n_doubtful=int(stored[sure] - stored[start]) - 1)
        pieces.append(piece)
    return pieces


def pieces_by_stamp(blocks: Blocks, stamps_s: Floats, rate_hz: float) -> list[Piece]:
    """One connection of a device that stamps its samples. A counter outranks the stamps."""
    firsts = np.cumsum(blocks.n_samples) - blocks.n_samples
    lossy = np.flatnonzero(blocks.n_lost_before[1:]) + 1
    n_lost = dict(zip(firsts[lossy].tolist(), blocks.n_lost_before[lossy].tolist(), strict=True))
    pieces, first = [], 0
    for piece in fit_stamps(stamps_s, rate_hz, n_lost):
        pieces.append(replace(piece, n_lost_before=n_lost.get(first)))
        first += piece.n_samples
    return pieces
