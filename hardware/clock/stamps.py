"""Smooths the time that a device or a program stamped on each sample, without hiding a loss."""

from bisect import bisect, insort
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from .arrivals import Floats, lowest_ahead
from .timeline import Piece, Run

_RATE_WANDER = 2e-3  # stamps made in software stray far more than a crystal does
_RESET_S = 1.0
_PRECISION_S = 1e-4


def fit_stamps(stamps_s: Floats, rate_hz: float, breaks: Iterable[int] = ()) -> list[Piece]:
    """The stretches with no loss. `breaks` are samples before which one is already known."""
    if not len(stamps_s):
        return []
    resets = np.flatnonzero(np.diff(stamps_s) < -_RESET_S - 1 / rate_hz) + 1
    # Stamps that catch up after a stall also fall back, but never below where they were.
    reach = max(round(10 * rate_hz), 1)
    resets = [k for k in resets.tolist() if stamps_s[k] < stamps_s[max(k - reach, 0) : k].min()]
    period_s = _usual_period_s(stamps_s, rate_hz)
    pieces = []
    for start, stop in pairwise(sorted({0, *breaks, *resets, len(stamps_s)})):
        delays_s = stamps_s[start:stop] - stamps_s[start] - period_s * np.arange(stop - start)
        for first, end in pairwise(_find_losses(delays_s, period_s)):
            run = _smooth(delays_s[first:end], stamps_s[start] + first * period_s, period_s)
            pieces.append(Piece(end - first, run, 0))
    return pieces


def _usual_period_s(stamps_s: Floats, rate_hz: float) -> float:
    """Measured over a second, to see through jitter, unless single steps are steadier."""
    candidates = []
    for lag in {1, max(min(round(rate_hz), len(stamps_s) // 4), 1)}:
        periods_s = np.diff(stamps_s[::lag][:200_000]) / lag
        if len(periods_s):
            low, median, high = np.percentile(periods_s, [25, 50, 75])
            is_nominal = abs(median * rate_hz - 1) < _RATE_WANDER
            if median > 0 and (lag > 1 or is_nominal):
                candidates.append((not is_nominal, high - low if lag > 1 else np.inf, median))
    return float(min(candidates)[2]) if candidates else 1 / rate_hz


def _find_losses(delays_s: Floats, period_s: float) -> list[int]:
    """Both ends, and each sample at which the stamps step forward and stay there."""
    tilted_s = np.linspace(0, _RATE_WANDER * period_s * (len(delays_s) - 1), len(delays_s))
    tilted_s += delays_s
    candidates = np.flatnonzero(np.diff(lowest_ahead(tilted_s)) > period_s / 2) + 1
    steps_s = delays_s[candidates] - delays_s[candidates - 1]
    width = max(round(1 / period_s), 8)
    edges = [0, len(delays_s)]
    for sample in candidates[np.argsort(-steps_s)].tolist():
        place = bisect(edges, sample)
        before_s = delays_s[max(edges[place - 1], sample - width) : sample]
        after_s = delays_s[sample : min(edges[place], sample + width)]
        rise_s = np.median(after_s) - np.median(before_s)
        jitter_s = max(np.median(np.abs(side - np.median(side))) for side in (before_s, after_s))
        # A handful of samples can all be late together, so they need a much larger step.
        needed_s = 4 * jitter_s * (1 if min(len(before_s), len(after_s)) > width / 2 else 5)
        step_s = delays_s[sample] - delays_s[sample - 1]
        if min(rise_s, 2 * step_s) > max(0.6 * period_s, needed_s):
            insort(edges, sample)
    return edges


def _smooth(delays_s: Floats, origin_s: float, period_s: float) -> Run:
    """Knots at the median of each stretch. Noisier stamps get longer stretches."""
    width = max(round(1 / period_s), 1)
    n_seconds = len(delays_s) // width
    if n_seconds > 3:
        medians_s = np.median(delays_s[: n_seconds * width].reshape(n_seconds, width), axis=1)
        width *= _best_average(medians_s)
    edges = np.linspace(0, len(delays_s), max(len(delays_s) // width, 1) + 1).astype(int)
    counts = (edges[:-1] + edges[1:] - 1) / 2
    levels_s = np.array([np.median(delays_s[start:stop]) for start, stop in pairwise(edges)])
    return Run(counts, origin_s + counts * period_s + levels_s, period_s)


def _best_average(medians_s: Floats) -> int:
    """How many seconds to pool. That steadies jitter, but blurs a clock that really wanders."""
    best, least_s = 1, np.inf
    for n_pooled in (n for n in (1, 2, 4, 8, 16) if 4 * n <= len(medians_s)):
        pooled_s = medians_s[: len(medians_s) // n_pooled * n_pooled].reshape(-1, n_pooled)
        roughness_s = np.median(np.abs(np.diff(pooled_s.mean(axis=1), 2)))
        if roughness_s < least_s:
            best, least_s = n_pooled, roughness_s
        if roughness_s < _PRECISION_S:
            break
    return best
