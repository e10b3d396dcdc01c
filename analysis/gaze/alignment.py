"""Puts an EyeLink's times on an EEG recording's, by the triggers that both received."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...hardware.clock.matching import MIN_PAIRS, Match, find_matches
from ...hardware.clock.pulses import Pulses
from ...hardware.recording.events import Event
from ...hardware.recording.recording import Recording
from ..errors import AnalysisError
from .eyelink import EyeLinkFile
from .scan_paths import ScanPaths

_TRACKER_RATE_HZ = 250
"""The slowest at which an EyeLink reads its port."""


@dataclass(frozen=True)
class Alignment:
    match: Match
    max_error_ms: float

    def eeg_s(self, tracker_s: ArrayLike) -> NDArray:
        """Seconds from the first EEG sample, at the nominal rate."""
        return self.match.on_run_clock_s(np.asarray(tracker_s, float))

    def moved(self, paths: ScanPaths) -> ScanPaths:
        tables = (
            table.assign(**{n: self.eeg_s(table[n]) for n in ("onset_s", "shown_s") if n in table})
            for table in (paths.words, paths.fixations)
        )
        return ScanPaths(*(table.assign(part=0) for table in tables))

    def __str__(self) -> str:
        return f"Aligned by {self.match.n_paired} triggers, to within {self.max_error_ms:.1f} ms."


def align(tracker: EyeLinkFile, recording: Recording) -> Alignment:
    rate_hz = recording.stream.rate_hz
    events = [(e.sample / rate_hz, code) for e in recording.events if (code := _code(e))]
    eeg_s, eeg_codes = np.array(events).reshape(-1, 2).T
    # The port's own times are better than those of messages.
    for source in sorted(tracker.triggers, key=lambda name: name != "INPUT"):
        tracker_s, codes = np.array(sorted(tracker.triggers[source])).T
        # The tracker hears nothing between its recordings, so it is the EEG that may have more.
        shared = np.isin(eeg_codes, codes)
        if min(shared.sum(), len(codes)) < MIN_PAIRS:
            continue
        pulses, times_s = Pulses(tracker_s, codes.astype(int)), eeg_s[shared]
        slowest_hz = min(rate_hz, _TRACKER_RATE_HZ)
        matches = find_matches(times_s, eeg_codes[shared].astype(int), pulses, slowest_hz)
        if len(matches) == 1:
            match = matches[0]
            is_paired = match.paired >= 0
            errors_s = match.on_run_clock_s(tracker_s[match.paired[is_paired]]) - times_s[is_paired]
            return Alignment(match, 1000 * float(np.abs(errors_s).max()))
    raise AnalysisError(
        f"{tracker.path.name} cannot be aligned to {recording.path.name}: they need at least "
        f"{MIN_PAIRS} triggers with the same codes and intervals, which fit in one way only. "
        "Check that both files are of the same run."
    )


def _code(event: Event) -> int:
    if event.marker:
        return event.marker.code
    number = re.fullmatch(r"\D*?(\d{1,5})", event.text.strip())
    return int(number[1]) if number else 0
