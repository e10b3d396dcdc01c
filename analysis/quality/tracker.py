"""Follows the quality of a stream's electrodes, block by block."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from ...hardware.stream import StreamInfo
from .faults import CapFault, Fault, FaultKind
from .measures import Measures, Meter, Values
from .rules import N_WINDOWS, Rules

_HOLD_WINDOWS = 4
"""A fault stays named this long after it was last seen, so that it does not flicker."""


@dataclass(frozen=True)
class Quality:
    """The state of the EEG and EOG channels at one moment. Arrays follow `names`."""

    n_samples: int
    """How many samples had been seen."""
    names: list[str]
    faults: list[Fault]
    """At most one to a channel, worst first."""
    cap_faults: list[CapFault]
    offset_uv: Values
    hum_uv: Values
    noise_uv: Values
    """RMS above 30 Hz."""


class QualityTracker:
    """Gives a verdict on the last two seconds every half second, whatever the block sizes."""

    def __init__(self, stream: StreamInfo) -> None:
        self._meter = Meter(stream.rate_hz, stream.full_scale_uv)
        self._rules = Rules(stream)
        self.names = self._rules.names
        self._window_uv = np.empty((self._meter.n_samples, len(self.names)), stream.dtype)
        self._n_filled = 0
        self._n_windows = 0
        self._windows: deque[Measures] = deque(maxlen=N_WINDOWS)
        self._last_seen: dict[tuple[str, FaultKind], tuple[int, Fault]] = {}
        self._cap_last_seen: dict[CapFault, int] = {}

    def feed(self, samples: Values) -> list[Quality]:
        """Take (n_samples, all the stream's channels); return the verdicts that fell due."""
        verdicts = []
        while len(samples) and self.names:
            n_taken = min(len(samples), len(self._window_uv) - self._n_filled)
            space = slice(self._n_filled, self._n_filled + n_taken)
            self._window_uv[space] = samples[:n_taken].take(self._rules.picks, axis=1)
            samples = samples[n_taken:]
            self._n_filled = space.stop % len(self._window_uv)
            if self._n_filled == 0:
                self._n_windows += 1
                self._windows.append(self._meter.measure(self._window_uv))
                if len(self._windows) == N_WINDOWS:
                    verdicts.append(self._judge())
        return verdicts

    def _judge(self) -> Quality:
        now, windows = self._n_windows, self._windows
        faults, cap_faults = self._rules.judge(windows)
        self._last_seen |= {(fault.channel, fault.kind): (now, fault) for fault in faults}
        self._last_seen = {
            key: seen for key, seen in self._last_seen.items() if now - seen[0] < _HOLD_WINDOWS
        }
        self._cap_last_seen |= dict.fromkeys(cap_faults, now)
        worst: dict[str, Fault] = {}
        for fault in sorted((fault for _, fault in self._last_seen.values()), key=Fault.rank):
            worst.setdefault(fault.channel, fault)
        return Quality(
            n_samples=now * len(self._window_uv),
            names=self.names,
            faults=list(worst.values()),
            cap_faults=[
                kind for kind, at in self._cap_last_seen.items() if now - at < _HOLD_WINDOWS
            ],
            offset_uv=windows[-1].offset_uv,
            hum_uv=np.mean([window.hum_uv for window in windows], axis=0),
            noise_uv=np.mean([window.fast_uv for window in windows], axis=0),
        )
