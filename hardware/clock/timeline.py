"""One axis for a recording: its samples with the gaps padded, and the LSL time of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_PADDING_S = 600.0
"""A longer gap is padded by this much only, so that a night's pause does not fill the memory."""


def interpolate(x: ArrayLike, known_x: NDArray, known_y: NDArray, slope: float) -> NDArray:
    """Like np.interp, but it carries on at `slope` beyond both ends."""
    x = np.asarray(x, float)
    return np.interp(x, known_x, known_y) + slope * (x - np.clip(x, known_x[0], known_x[-1]))


@dataclass(frozen=True)
class Run:
    """The clock over a stretch with no unknown loss: straight lines between knots."""

    counts: NDArray[np.float64]
    times_s: NDArray[np.float64]
    period_s: float

    def time_at(self, counts: ArrayLike) -> NDArray[np.float64]:
        return interpolate(counts, self.counts, self.times_s, self.period_s)


@dataclass(frozen=True)
class Piece:
    """Stored samples with nothing missing between them."""

    n_samples: int
    run: Run
    first_count: float
    """The first sample's number on the run's clock."""
    n_lost_before: int | None = None
    """What a counter showed; None leaves it to the clock."""
    n_doubtful: int = 0
    """The gap before this piece may really lie up to this many samples later."""


@dataclass(frozen=True)
class Gap:
    start: int
    """The first padded sample."""
    n_samples: int
    onset_s: float
    duration_s: float
    n_doubtful: int = 0
    """Samples after the padding that may belong before it: a packet can hide a loss inside it."""


class Timeline:
    """Joins pieces. A sample's time in seconds on this axis is its index over the nominal rate."""

    def __init__(self, pieces: Sequence[Piece], rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.gaps: list[Gap] = []
        self.spans: list[tuple[int, int, int]] = []
        """Each piece's (first sample on the axis, first stored sample, length)."""
        self.n_samples = self.n_stored = 0
        self.went_backwards = False
        samples, times_s = [np.zeros(0)], [np.zeros(0)]
        for piece in pieces:
            run, last_count = piece.run, piece.first_count + piece.n_samples - 1
            inside = run.counts[(run.counts > piece.first_count) & (run.counts < last_count)]
            counts = np.unique([piece.first_count, *inside, last_count])
            knot_times_s = run.time_at(counts)
            if self.spans:
                self._pad(piece, float(knot_times_s[0] - times_s[-1][-1]))
            self.spans.append((self.n_samples, self.n_stored, piece.n_samples))
            samples.append(counts - piece.first_count + self.n_samples)
            times_s.append(knot_times_s)
            self.n_samples += piece.n_samples
            self.n_stored += piece.n_samples
        n_steps = sum(piece.n_samples - 1 for piece in pieces)
        duration_s = sum(float(times[-1] - times[0]) for times in times_s[1:])
        self.true_rate_hz = n_steps / duration_s if duration_s > 0 else rate_hz
        self._samples = np.concatenate(samples) if pieces else np.zeros(1)
        self._times_s = np.maximum.accumulate(np.concatenate(times_s)) if pieces else np.zeros(1)

    @classmethod
    def regular(cls, n_samples: int, rate_hz: float, start_s: float = 0.0) -> "Timeline":
        run = Run(np.zeros(1), np.array([start_s]), 1 / rate_hz)
        return cls([Piece(n_samples, run, 0)] if n_samples else [], rate_hz)

    def sample_at(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """Fractional samples. A time outside the data gives a sample outside it."""
        return interpolate(times_s, self._times_s, self._samples, self.true_rate_hz)

    def time_at(self, samples: ArrayLike) -> NDArray[np.float64]:
        return interpolate(samples, self._samples, self._times_s, 1 / self.true_rate_hz)

    def padded(self, stored: ArrayLike) -> NDArray[np.int64]:
        """Where stored samples lie on the axis."""
        firsts, firsts_stored, _ = np.array(self.spans or [(0, 0, 0)], np.int64).T
        stored = np.asarray(stored, np.int64)
        return (
            stored + (firsts - firsts_stored)[np.searchsorted(firsts_stored, stored, "right") - 1]
        )

    def _pad(self, piece: Piece, step_s: float) -> None:
        self.went_backwards |= step_s < -1
        n_lost = piece.n_lost_before
        if n_lost is None:
            n_lost = max(round(step_s / piece.run.period_s) - 1, 0)
        n_padded = min(n_lost, round(MAX_PADDING_S * self.rate_hz))
        onset_s = self.n_samples / self.rate_hz
        self.gaps.append(
            Gap(self.n_samples, n_padded, onset_s, n_lost / self.rate_hz, piece.n_doubtful)
        )
        self.n_samples += n_padded
