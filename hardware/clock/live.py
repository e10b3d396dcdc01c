"""Dates each block as it arrives. Reading a recording refits the clock with hindsight."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from ..stream import Block
from .arrivals import MIN_EVIDENCE_S, MIN_LOSS_S, fit_arrivals

_HISTORY_S = 120.0
_MAX_REFIT_INTERVAL_S = 30.0
_MIN_RATE_SPAN_S = 4.0
_SUSPECT = 18.0


class LiveClock:
    """Follows the floor under the arrival times. Its memory and its cost a block are bounded."""

    def __init__(self, rate_hz: float, latency_s: float = 0.0) -> None:
        self.rate_hz = rate_hz
        self.latency_s = latency_s
        self.true_rate_hz = rate_hz
        self.n_gaps = 0
        self.n_lost = 0
        """Samples missing so far, by counters, reconnections and the clock."""
        self.gap_before = False
        """Whether the latest block follows a gap. A hidden loss takes about a second to show."""
        self._history: deque[tuple[int, float]] = deque()
        self._count = -1
        self._anchor = (0, 0.0)
        self._last_time_s = -np.inf
        self._refit_at_s = self._on_time_at_s = self._patience_s = 0.0
        self._jitter_s = self._least_late_s = 0.0
        self._n_late = 0

    def date(self, block: Block) -> NDArray[np.float64]:
        """Each sample's LSL time: the device's own if it gives one, less the latency."""
        n_samples = len(block.samples)
        self.gap_before = False
        if not n_samples:
            return np.zeros(0)
        seen_s = block.arrival_s if block.times_s is None else float(block.times_s[-1])
        if block.new_segment and self._history:
            first_s = seen_s - (n_samples - 1) / self.true_rate_hz
            self._note_gap(round((first_s - self._floor_s(self._count + 1)) * self.true_rate_hz))
            self._history.clear()
        elif block.n_lost_before:
            self._note_gap(block.n_lost_before)
        self._count += block.n_lost_before + n_samples
        self._observe(seen_s)
        if block.times_s is not None:
            return block.times_s - self.latency_s
        steps_s = np.arange(1, n_samples + 1) / self.true_rate_hz
        times_s = steps_s + (self._floor_s(self._count) - steps_s[-1])
        if times_s[0] <= self._last_time_s:
            # The earlier blocks were dated late. Catch up without ever running backwards.
            times_s = np.maximum(times_s, self._last_time_s + steps_s / 10)
        self._last_time_s = times_s[-1]
        return times_s - self.latency_s

    def _floor_s(self, count: int) -> float:
        return self._anchor[1] + (count - self._anchor[0]) / self.true_rate_hz

    def _note_gap(self, n_lost: int) -> None:
        self.gap_before = True
        self.n_gaps += 1
        self.n_lost += max(n_lost, 0)

    def _observe(self, seen_s: float) -> None:
        late_s = seen_s - self._floor_s(self._count) if self._history else 0.0
        if not self._history:
            self._refit_at_s = seen_s + 1
        self._history.append((self._count, seen_s))
        while (self._count - self._history[0][0]) / self.rate_hz > _HISTORY_S:
            self._history.popleft()
        if late_s <= 0:
            self._anchor = (self._count, seen_s)
        if late_s < MIN_LOSS_S:
            self._on_time_at_s, self._patience_s = seen_s, 1.2 * MIN_EVIDENCE_S
            self._n_late = 0
        else:
            self._least_late_s = min(self._least_late_s, late_s) if self._n_late else late_s
            self._n_late += 1
        # A refit is costly, so it waits for more lateness than jitter often brings.
        is_suspect = (self._n_late - 1) * self._least_late_s > _SUSPECT * self._jitter_s
        if is_suspect and seen_s - self._on_time_at_s > self._patience_s:
            self._patience_s = 1.3 * (seen_s - self._on_time_at_s)
            self._patience_s = min(self._patience_s, seen_s - self._on_time_at_s + 2)
            self._refit(seen_s)
        elif seen_s >= self._refit_at_s:
            self._refit(seen_s)

    def _refit(self, now_s: float) -> None:
        counts, seen_s = np.array(self._history, float).T
        first = counts[0]
        fit = fit_arrivals(counts - first, seen_s, self.rate_hz)
        for start, before, after in zip(fit.starts[1:], fit.runs, fit.runs[1:], strict=False):
            count = counts[start] - first
            self._note_gap(
                round(float(after.time_at(count) - before.time_at(count)) / fit.period_s)
            )
        for _ in range(fit.starts[-1]):
            self._history.popleft()
        span_s = (counts[-1] - first) / self.rate_hz
        if span_s >= _MIN_RATE_SPAN_S:
            self.true_rate_hz = 1 / fit.period_s
        run = fit.runs[-1]
        since = slice(fit.starts[-1], None)
        self._jitter_s = float(np.median(seen_s[since] - run.time_at(counts[since] - first)))
        self._anchor = (round(first + run.counts[-1]), float(run.times_s[-1]))
        self._refit_at_s = now_s + min(max(span_s / 4, 1), _MAX_REFIT_INTERVAL_S)
