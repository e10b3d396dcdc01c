"""Joins EEG that another program recorded to a run's markers, by the triggers that both hold."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..clock.matching import Match, find_matches
from ..clock.pulses import Pulses
from ..errors import HardwareError
from ..markers import Marker
from ..settings import AmplifierSettings
from ..status import trigger_channel
from .joining import Imported, Stretch, write_imports
from .recording import Recording
from .triggers import read_triggers
from .visits import Part, Visit

_CODE = re.compile(r"(?:stimulus/)?(?:s|stim|trig|trigger|trigger#|event)?[ _/]*(\d{1,3})(?:\.0)?")
_MIN_PAIRED_SHARE = 0.7
_NEW_EPOCH_BIT = 1 << 16


def import_recording(
    visit: Visit,
    recording: Recording,
    settings: AmplifierSettings,
    on_progress: Callable[[int], object] = lambda n_samples: None,
) -> list[Imported]:
    """Write a new file for each part of the visit that the recording holds."""
    if not any(len(_coded_markers(part)[0]) for part in visit.parts):
        raise HardwareError(
            f"The run of participant {visit.participant} sent no triggers, so no file can be "
            "joined to it. Set box and port under [triggers] before the next run."
        )
    samples, codes = read_triggers(recording, eight_bits=True)
    written = None
    if not len(samples):
        samples, codes = written = _written_triggers(recording)
    if not len(samples):
        raise HardwareError(f"{recording.path} holds no triggers. Check the trigger cable.")
    stretches = [
        stretch
        for start, stop in pairwise([0, *_pauses(recording), recording.n_samples])
        for stretch in _match_stretch(visit, recording, start, stop, samples, codes)
    ]
    if not stretches:
        raise HardwareError(
            f"The {len(samples):,} triggers in {recording.path} do not match the run of "
            f"participant {visit.participant}, session {visit.session}. Is it their file?"
        )
    by_part = [own for part in visit.parts if (own := [s for s in stretches if s.part is part])]
    for own in by_part:
        _check_is_new(own, recording)
    return write_imports(by_part, recording, settings, written, on_progress)


def _coded_markers(part: Part) -> tuple[NDArray, NDArray]:
    decoded = [(time_s, Marker.decode(text)) for time_s, text in sorted(part.markers)]
    coded = [(time_s, marker.code) for time_s, marker in decoded if marker and marker.code]
    return np.array([row[0] for row in coded]), np.array([row[1] for row in coded], int)


def _written_triggers(recording: Recording) -> tuple[NDArray, NDArray]:
    """Formats with no trigger channel list them as text, such as `Stimulus/S  7`."""
    found = [
        (round(event.sample), int(code[1]))
        for event in recording.events
        if (code := _CODE.fullmatch(event.text.strip().lower()))
        and 0 <= round(event.sample) < recording.n_samples
    ]
    samples, codes = np.array(found, int).reshape(-1, 2).T
    return samples, codes


def _pauses(recording: Recording) -> list[int]:
    """ActiView sets a status bit when saving goes on after a pause."""
    pick, pauses = trigger_channel(recording.stream), set(recording.breaks)
    if pick is not None and recording.stream.device == "biosemi":
        chunks = recording.chunks([pick])
        is_set = np.concatenate([c[:, 0].astype(np.int64) & _NEW_EPOCH_BIT > 0 for c in chunks])
        pauses.update((np.flatnonzero(is_set[1:] & ~is_set[:-1]) + 1).tolist())
    return sorted(pauses)


def _match_stretch(
    visit: Visit, recording: Recording, start: int, stop: int, samples: NDArray, codes: NDArray
) -> list[Stretch]:
    rate_hz, is_inside = recording.stream.rate_hz, (samples >= start) & (samples < stop)
    pulses, found = Pulses(samples[is_inside] / rate_hz, codes[is_inside]), []
    for part in visit.parts:
        times_s, sent = _coded_markers(part)
        matches = find_matches(times_s, sent, pulses, rate_hz)
        if len(matches) > 1:
            raise _ambiguous(recording, part, matches, times_s)
        for match in matches:
            placed = match.in_file_s(times_s) * rate_hz
            first, last = samples[is_inside][match.paired[match.paired >= 0][[0, -1]]].tolist()
            is_covered = (placed >= start) & (placed < stop)
            found.append(Stretch(part, first, last, match, is_covered))
    found = _without_rivals(found, recording)
    n_paired = sum(stretch.match.n_paired for stretch in found)
    all_sent = np.concatenate([_coded_markers(part)[1] for part in visit.parts])
    # The end of one participant's file can fit the start of another's run by chance.
    if n_paired < _MIN_PAIRED_SHARE * min(len(all_sent), np.isin(pulses.codes, all_sent).sum()):
        return []
    middles = [(earlier.stop + later.start) // 2 for earlier, later in pairwise(found)]
    edges = pairwise([start, *middles, stop])
    return [replace(s, start=a, stop=b) for s, (a, b) in zip(found, edges, strict=False)]


def _without_rivals(found: list[Stretch], recording: Recording) -> list[Stretch]:
    """A resumed part repeats a text, so it also fits the pulses of the part that was cut short."""
    kept: list[Stretch] = []
    for stretch in sorted(found, key=lambda stretch: -stretch.match.score):
        rivals = [s for s in kept if s.start <= stretch.stop and stretch.start <= s.stop]
        if any(rival.match.score == stretch.match.score for rival in rivals):
            raise HardwareError(
                f"The match is ambiguous: the triggers in {recording.path} fit both "
                f"{rivals[0].part.path.name} and {stretch.part.path.name}. Nothing was imported."
            )
        if not rivals:
            kept.append(stretch)
    return sorted(kept, key=lambda stretch: stretch.start)


def _ambiguous(
    recording: Recording, part: Part, matches: list[Match], times_s: NDArray
) -> HardwareError:
    first_s, second_s = sorted(float(match.in_file_s(times_s)[0]) for match in matches[:2])
    return HardwareError(
        f"The match is ambiguous: the triggers in {recording.path} fit {part.path.name} equally "
        f"well if it began at {first_s:,.2f} s or at {second_s:,.2f} s. Nothing was imported. "
        "Use a file that includes a question, a break or the end of the run."
    )


def _check_is_new(stretches: list[Stretch], recording: Recording) -> None:
    part = stretches[0].part
    n_claims = np.sum([stretch.is_covered for stretch in stretches], axis=0)
    if n_claims.max() > 1:
        raise HardwareError(
            f"The match is ambiguous: two stretches of {recording.path} fit the same screens of "
            f"{part.path.name}. Nothing was imported."
        )
    times_s = _coded_markers(part)[0][n_claims > 0]
    for earlier in part.recordings if part.imports else []:
        for first, _, length in earlier.timeline.spans:
            first_s, last_s = earlier.timeline.time_at([first, first + length - 1])
            if ((times_s >= first_s) & (times_s <= last_s)).any():
                raise HardwareError(
                    f"This stretch of the run is imported already, as {earlier.path}."
                )
    if part.has_eeg and not n_claims.all():
        raise HardwareError(
            f"{part.path} has EEG of its own, and {recording.path} covers only some of that run. "
            "Nothing was imported."
        )
