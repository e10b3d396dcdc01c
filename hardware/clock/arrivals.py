"""Dates samples by when their packets arrived, for devices that give no usable time.

A packet can be late but never early, so the true clock is the floor under the arrival times.
A delay comes back to that floor. A loss that the device hides raises it for good.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .timeline import Run

Floats = NDArray[np.float64]

MIN_LOSS_S = 0.003
"""A smaller rise of the floor cannot be told from a change in the computer's load."""
MIN_EVIDENCE_S = 0.5
_RATE_ERROR = 2e-3  # how far a crystal may be from its nominal rate
_USUAL_RATE_ERROR = 1e-4
_RATE_WANDER = 2e-5  # how far it strays from its own mean, as it warms
_HORIZON_S = 60.0
_SURPRISE = 25.0  # in median jitters: jitter alone passes for a loss once in 2**25 packets
_FLOOR_PRECISION_S = 5e-5
_TICK_S = 0.016  # the longest by which a computer's scheduler shifts arrivals
_NEARBY_S = 3.0


@dataclass(frozen=True)
class ArrivalFit:
    starts: list[int]
    """The first packet of each run. Samples are missing before every run but the first."""
    first_sure: list[int]
    """Each run's first packet that ends after the loss for certain. The ones before it sat in a
    queue, and may have been sent on either side of the loss."""
    runs: list[Run]
    period_s: float


def fit_arrivals(counts: Floats, arrivals_s: Floats, rate_hz: float) -> ArrivalFit:
    """Fit one connection's packets. `counts` numbers each packet's last sample, from 0."""
    elapsed_s = counts / rate_hz
    delays_s = arrivals_s - arrivals_s[0] - elapsed_s
    # A packet with the next one on its heels sat in a queue, and says nothing of the floor.
    telling = np.append(np.diff(arrivals_s) > np.diff(elapsed_s) / 2, True)
    drift, starts = 0.0, [0]
    for allowance in (_RATE_ERROR, _RATE_WANDER):
        starts = _find_rises(elapsed_s, delays_s - drift * elapsed_s, telling, allowance, rate_hz)
        drift = _floor_slope(elapsed_s[telling], delays_s[telling], np.cumsum(telling), starts)
    delays_s = delays_s - drift * elapsed_s
    period_s = (1 + drift) / rate_hz
    runs = []
    for start, stop in pairwise([*starts, len(counts)]):
        knots = start + _floor_knots(
            elapsed_s[start:stop], delays_s[start:stop], telling[start:stop]
        )
        runs.append(Run(counts[knots], arrivals_s[knots], period_s))
    first_sure = [start + int(telling[start:].argmax()) for start in starts]
    return ArrivalFit(starts, first_sure, runs, period_s)


def lowest_ahead(values: Floats) -> Floats:
    """Each value's minimum with all that follow it."""
    return np.minimum.accumulate(values[::-1])[::-1]


def _find_rises(
    elapsed_s: Floats,
    delays_s: Floats,
    telling: NDArray[np.bool_],
    allowance: float,
    rate_hz: float,
) -> list[int]:
    """0, and each packet from which the floor stays higher than jitter can explain."""
    tilted_s = delays_s + allowance * elapsed_s
    floor_s = lowest_ahead(tilted_s)
    rises_s = np.diff(floor_s) - allowance * np.diff(elapsed_s)
    candidates = np.flatnonzero(rises_s > max(MIN_LOSS_S, 0.75 / rate_hz)) + 1
    if not len(candidates):
        return [0]
    usual_jitter_s = float(np.median((tilted_s - floor_s)[telling]))
    starts = [len(delays_s)]
    for start in candidates[::-1].tolist():
        rise_s = rises_s[start - 1]
        horizon = np.searchsorted(elapsed_s, elapsed_s[start] + min(_HORIZON_S, rise_s / allowance))
        after = slice(start, min(starts[-1], max(int(horizon), start + 16)))
        levels_s = delays_s[after][telling[after]]
        span_s = elapsed_s[after.stop - 1] - elapsed_s[start]
        # The briefer the evidence, the larger the rise must be.
        if len(levels_s) < 2 or span_s < MIN_EVIDENCE_S or rise_s < MIN_LOSS_S + 0.005 / span_s:
            continue
        if rise_s < _TICK_S and _usual_rise_s(elapsed_s, delays_s, start) < rise_s / 2:
            continue
        levels_s = levels_s - levels_s.min()
        jitter_s = max(usual_jitter_s, float(np.median(levels_s)), 1e-6)
        n_independent = min(len(levels_s) - 1, 50 * span_s)
        is_draining = levels_s[: len(levels_s) // 2].min() > (
            MIN_LOSS_S + 4 * usual_jitter_s + allowance * span_s
        )
        if n_independent * rise_s / jitter_s > _SURPRISE and not is_draining:
            starts.append(start)
    return [0, *starts[:0:-1]]


def _usual_rise_s(elapsed_s: Floats, delays_s: Floats, start: int) -> float:
    """A loss delays every packet. The floor alone also rises when a few stop being lucky."""
    low, high = np.searchsorted(elapsed_s, elapsed_s[start] + np.array([-_NEARBY_S, _NEARBY_S]))
    before_s, after_s = delays_s[min(low, start - 1) : start], delays_s[start:high]
    return float(np.percentile(after_s, 25) - np.percentile(before_s, 25))


def _floor_slope(
    elapsed_s: Floats, delays_s: Floats, n_telling: NDArray[np.int_], starts: list[int]
) -> float:
    """The one slope whose lines, one under each run, lie closest to the arrivals."""
    edges = np.unique([0, *(n_telling[start - 1] for start in starts[1:]), len(elapsed_s)])
    runs = [(elapsed_s[a:b], delays_s[a:b]) for a, b in pairwise(edges) if b - a > 2]
    if not runs or max(x[-1] - x[0] for x, _ in runs) < 1:
        return 0.0
    runs = [(x - x.mean(), y) for x, y in runs]
    slope = _closest_slope(runs, 0.0)
    distance_s = _distance_s(runs, slope)
    jitter_s = distance_s / sum(len(x) for x, _ in runs)
    # A few jittery packets fit slopes that no crystal has, so the nominal rate gets a say.
    modest = _closest_slope(runs, jitter_s / _USUAL_RATE_ERROR)
    return modest if _distance_s(runs, modest) - distance_s < _SURPRISE * jitter_s else slope


def _distance_s(runs: list[tuple[Floats, Floats]], slope: float) -> float:
    return float(sum(y.sum() - len(x) * (y - slope * x).min() for x, y in runs))


def _closest_slope(runs: list[tuple[Floats, Floats]], penalty: float) -> float:
    """Minimises the distance plus `penalty` times the size of the slope. Each `x` is centred."""

    # That sum is convex in the slope. Its gradient says which way to go, and the tangents at the
    # two ends cross at the next guess, which is exact after a few steps.
    def tangent(slope: float) -> tuple[float, float]:
        touching = [(len(x), x[k], y[k]) for x, y in runs for k in [np.argmin(y - slope * x)]]
        gradient = sum(n * x for n, x, _ in touching) + (penalty if slope > 0 else -penalty)
        return gradient, -sum(n * y for n, _, y in touching)

    low, high, slope = tangent(-0.999), tangent(100.0), 0.0
    for _ in range(60):
        if not low[0] < 0 < high[0]:
            break
        slope = (low[1] - high[1]) / (high[0] - low[0])
        middle = tangent(slope)
        if middle in (low, high):
            break
        low, high = (middle, high) if middle[0] < 0 else (low, middle)
    return float(slope)


def _floor_knots(elapsed_s: Floats, delays_s: Floats, telling: NDArray[np.bool_]) -> NDArray:
    """The earliest packet of each stretch that is long enough to touch the floor."""
    packets = np.flatnonzero(telling) if telling.any() else np.arange(len(delays_s))
    above_s = delays_s[packets] - lowest_ahead(delays_s + _RATE_WANDER * elapsed_s)[packets]
    jitter_s = np.median(above_s + _RATE_WANDER * elapsed_s[packets])
    n_stretches = min(np.ptp(elapsed_s) / 20, len(packets) / max(jitter_s / _FLOOR_PRECISION_S, 8))
    stretches = np.array_split(packets, max(int(n_stretches), 1))
    knots = np.array([stretch[np.argmin(delays_s[stretch])] for stretch in stretches])
    # A stretch that was late throughout stands higher than any crystal could wander.
    levels_s, tilt_s = delays_s[knots], _RATE_WANDER * elapsed_s[knots]
    from_ahead_s = lowest_ahead(levels_s + tilt_s) - tilt_s
    from_behind_s = np.minimum.accumulate(levels_s - tilt_s) + tilt_s
    return knots[levels_s <= np.minimum(from_ahead_s, from_behind_s) + 1e-6]
