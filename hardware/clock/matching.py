"""Finds a run's markers among another program's triggers, when the two share no clock."""

from dataclasses import dataclass

import numpy as np

from .arrivals import Floats
from .pulses import Codes, Pulses

MIN_PAIRS = 8
_TOLERANCE_S = 0.025
_MAX_RATE_ERROR = 1e-3
_MAX_SEEDS = 200
_MAX_ANCHORS = 24
_FIRST_REACH_S = 10.0
_MIN_LEAD = 2
_MAX_STRAY_SHARE = 0.02
_MIN_LANDMARK_SHARE = 0.6


@dataclass(frozen=True)
class Match:
    """A straight line from the markers' clock to the file's."""

    paired: Codes
    """Each marker's pulse, or -1."""
    marker_s: float
    pulse_s: float
    slope: float
    n_stray: int
    """Pulses within the run that have one of its codes and no marker."""
    landmark_share: float
    """How many of the markers and pulses with the rarer codes found each other."""

    @property
    def n_paired(self) -> int:
        return int(np.count_nonzero(self.paired >= 0))

    @property
    def score(self) -> int:
        return self.n_paired - 2 * self.n_stray

    @property
    def is_credible(self) -> bool:
        """Another participant's file fits one text perfectly, but not what comes around it."""
        return (
            self.n_paired >= MIN_PAIRS
            and self.n_stray <= 1 + _MAX_STRAY_SHARE * self.n_paired
            and self.landmark_share >= _MIN_LANDMARK_SHARE
        )

    def in_file_s(self, marker_s: Floats) -> Floats:
        return self.pulse_s + self.slope * (marker_s - self.marker_s)

    def on_run_clock_s(self, file_s: Floats) -> Floats:
        return self.marker_s + (file_s - self.pulse_s) / self.slope


def find_matches(times_s: Floats, codes: Codes, pulses: Pulses, rate_hz: float) -> list[Match]:
    """The credible alignments that are as good as the best. More than one is an ambiguity."""
    is_ours = np.isin(pulses.codes, codes)
    tolerance_s, matches = _TOLERANCE_S + 1 / rate_hz, []
    for marker, pulse in _seeds(times_s, codes, pulses.times_s[is_ours], pulses.codes[is_ours]):
        pulse = int(np.flatnonzero(is_ours)[pulse])
        if not any(match.paired[marker] == pulse for match in matches):
            matches.append(_grow(times_s, codes, pulses, is_ours, marker, pulse, tolerance_s))
    matches = sorted((m for m in matches if m.is_credible), key=lambda match: -match.score)
    return matches[:1] + [
        match
        for match in matches[1:]
        if match.score > matches[0].score - _MIN_LEAD
        and not ((match.paired == matches[0].paired) & (match.paired >= 0)).any()
    ]


def _seeds(
    times_s: Floats, codes: Codes, pulses_s: Floats, pulse_codes: Codes
) -> list[tuple[int, int]]:
    """Pairs to start from: the pulses whose code and preceding pause fit the fewest markers."""
    spacing_s = 1e6
    marker_keys = codes[1:] * spacing_s + np.diff(times_s)
    pulse_keys = pulse_codes[1:] * spacing_s + np.diff(pulses_s)
    order = np.argsort(marker_keys, kind="stable")
    slack_s = _TOLERANCE_S + _MAX_RATE_ERROR * np.diff(pulses_s)
    low, high = (np.searchsorted(marker_keys[order], pulse_keys + s) for s in (-slack_s, slack_s))
    anchors = np.random.default_rng(0).permutation(np.flatnonzero(high > low))
    anchors = anchors[np.argsort((high - low)[anchors], kind="stable")]
    # A file may hold the same stretch twice, so a marker's every twin is tried with it.
    seeds: dict[tuple[int, int], None] = {}
    for anchor in anchors[:_MAX_ANCHORS].tolist():
        twins = np.flatnonzero(np.abs(pulse_keys - pulse_keys[anchor]) <= slack_s[anchor]).tolist()
        markers = np.sort(order[low[anchor] : high[anchor]]).tolist()
        seeds |= dict.fromkeys((marker + 1, anchor + 1) for marker in markers)
        seeds |= dict.fromkeys((markers[0] + 1, twin + 1) for twin in twins)
        if len(seeds) >= _MAX_SEEDS:
            break
    return list(seeds)


def _grow(
    times_s: Floats,
    codes: Codes,
    pulses: Pulses,
    is_ours: np.ndarray,
    marker: int,
    pulse: int,
    tolerance_s: float,
) -> Match:
    """Pair the markers ever further from one seed, refitting the line each time."""
    marker_s, pulse_s, slope, span_s = times_s[marker], pulses.times_s[pulse], 1.0, 0.0
    distances_s, reach_s = np.abs(times_s - marker_s), _FIRST_REACH_S
    while reach_s < 6 * max(distances_s.max(), _FIRST_REACH_S):
        near_s, near_codes = times_s[distances_s < reach_s], codes[distances_s < reach_s]
        doubt = min(_MAX_RATE_ERROR, tolerance_s / 2 / max(span_s, 1e-9))
        slack_s = tolerance_s + doubt * np.abs(near_s - marker_s)
        paired = pulses.nearest(pulse_s + slope * (near_s - marker_s), near_codes, slack_s)
        x_s, y_s = near_s[paired >= 0], pulses.times_s[paired[paired >= 0]]
        if len(x_s):
            marker_s, pulse_s, span_s = x_s.mean(), y_s.mean(), np.ptp(x_s)
        if len(x_s) and span_s > _FIRST_REACH_S:
            slope = np.dot(x_s - marker_s, y_s - pulse_s) / np.sum((x_s - marker_s) ** 2)
            slope = float(np.clip(slope, 1 - _MAX_RATE_ERROR, 1 + _MAX_RATE_ERROR))
        reach_s *= 3
    expected_s = pulse_s + slope * (times_s - marker_s)
    paired = pulses.nearest(expected_s, codes, tolerance_s)
    is_stray = is_ours & (pulses.times_s > expected_s[0]) & (pulses.times_s < expected_s[-1])
    is_stray[paired[paired >= 0]] = False
    commonest, (first_s, last_s) = np.bincount(codes).argmax(), pulses.times_s[is_ours][[0, -1]]
    is_due = (expected_s > first_s - tolerance_s) & (expected_s < last_s + tolerance_s)
    found = paired[is_due & (codes != commonest)] >= 0
    n_landmarks = len(found) + np.count_nonzero(pulses.codes[is_stray] != commonest)
    share = np.count_nonzero(found) / n_landmarks if n_landmarks else 1.0
    return Match(paired, float(marker_s), float(pulse_s), slope, int(is_stray.sum()), share)
