"""Continuous recordings: those of a BIDS folder, or one file with its own markers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ....hardware.errors import HardwareError
from ....hardware.recording.reader import open_recording
from ....hardware.recording.recording import Recording
from ....stimuli.errors import StimulusError
from ....stimuli.tables import as_numbers, read_table
from ...audit import Audit, audit_recording
from ...cleaning.cleaned import Cleaned
from ...cleaning.parts import Part
from ...cleaning.pipeline import clean
from ...cleaning.review import Overrides
from ...electrodes import positions_m
from ...errors import AnalysisError
from ...report.wording import listed
from ...settings import CleaningSettings
from ..exclusions import PURPOSES
from ..source import Source, visit_name
from .events import standard_events

BIDS_SUFFIXES = (".vhdr", ".edf", ".bdf", ".set")
NOT_EVENTS = ("bad", "edge", "boundary", "new segment")
TEXT_COLUMNS = ("text_id", "word", "item", "condition", "trial_type")


@dataclass(frozen=True, kw_only=True, eq=False)
class ContinuousVisit(Source):
    """Its `words` are its events, with `onset_s` and `part`, an index into `files`."""

    files: tuple[Path, ...] = ()
    bad_spans: tuple[tuple[int, float, float], ...] = ()
    """The part, onset and duration in seconds of what the events mark as bad."""
    is_bids: bool = False

    @cached_property
    def _recordings(self) -> list[Recording]:
        return [open_recording(path) for path in self.files]

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        parts, marked_bad = [], []
        for number, recording in enumerate(self._recordings):
            spans_s = [span[1:] for span in self.bad_spans if span[0] == number]
            part = Part.of(recording, self.words[self.words["part"] == number], spans_s)
            if self.is_bids:
                part, bads = _as_bids_describes(part, recording.path)
                marked_bad += bads
            parts.append(part)
        return clean(parts, settings, overrides, marked_bad, seed)

    def audits(self, cleaned: Cleaned) -> list[Audit]:
        return [audit_recording(recording, cleaned.quality) for recording in self._recordings]

    def inputs(self) -> object:
        return super().inputs(), self.words, self.bad_spans


def single_recording(path: Path, column: str | None) -> list[Source]:
    """Each marker's text is its condition."""
    recording = open_recording(path)
    if recording.session.get("words"):
        raise AnalysisError(f"{path.name} belongs to a study. Give `wordlock analyze` its folder.")
    found = [e for e in recording.events if not e.text.lower().startswith(NOT_EVENTS)]
    frame = pd.DataFrame(index=range(len(found)))
    events = standard_events(frame, [event.text for event in found], column, path.name)
    onsets_s = [event.sample / recording.stream.rate_hz for event in found]
    return [
        ContinuousVisit(
            name=visit_name(path.stem, None),
            participant=path.stem,
            purpose=recording.session.get("purpose", "real"),
            paths=tuple(sorted(p for p in path.parent.iterdir() if p.stem == path.stem)),
            files=(path,),
            words=events.assign(onset_s=onsets_s, part=0),
        )
    ]


def bids_visits(root: Path, column: str | None, task: str | None) -> list[Source]:
    """A visit is all runs of one subject and session."""
    import mne_bids

    files = sorted(p for p in root.glob("sub-*/**/eeg/sub-*_eeg.*") if p.suffix in BIDS_SUFFIXES)
    described = [mne_bids.get_bids_path_from_fname(path, check=False) for path in files]
    tasks = sorted({own.task or "" for own in described})
    if not files:
        raise AnalysisError(
            f"{root} has no EEG: no sub-*/eeg/*_eeg file of {listed(BIDS_SUFFIXES)}."
        )
    if task not in tasks and (task or len(tasks) > 1):
        raise AnalysisError(f"The tasks of {root} are {listed(tasks)}. Choose one with --task.")
    runs: dict[tuple[str, str | None], dict[Path, Path | None]] = {}
    for path, own in zip(files, described, strict=True):
        if task in (None, own.task):
            events = own.find_matching_sidecar("events", ".tsv", on_error="ignore")
            runs.setdefault((own.subject, own.session), {})[path] = events and Path(events)
    return [_bids_visit(root, *key, own, column) for key, own in runs.items()]


def _bids_visit(
    root: Path, subject: str, session: str | None, runs: dict[Path, Path | None], column: str | None
) -> Source:
    folder = next(iter(runs)).parent
    known = {
        "name": visit_name(subject, session),
        "participant": subject,
        "paths": tuple(sorted(filter(Path.is_file, folder.iterdir()))),
        "purpose": _stamp([root / "participants.tsv", *folder.parent.glob("*_scans.tsv")], subject),
    }
    files, tables, spans = [], [], []
    for path, events_path in runs.items():
        if events_path is None:
            continue
        try:
            frame = _read_events(events_path, column)
        except (StimulusError, HardwareError) as error:
            return ContinuousVisit(**known, problem=str(error))
        names = frame.get("trial_type", frame.get("value", pd.Series("", index=frame.index)))
        names = names.fillna("").astype(str)
        is_bad = names.str.lower().str.startswith(NOT_EVENTS)
        durations_s = frame.get("duration", pd.Series(0.0, index=frame.index))[is_bad].fillna(0)
        spans += [
            (len(files), *span) for span in zip(frame["onset"][is_bad], durations_s, strict=True)
        ]
        events = standard_events(frame[~is_bad], list(names[~is_bad]), column, events_path.name)
        if len(events):
            events = events.drop(columns="onset_s", errors="ignore").rename(
                columns={"onset": "onset_s"}
            )
            tables.append(events.assign(part=len(files)))
            files.append(path)
        else:
            spans = [span for span in spans if span[0] < len(files)]
    if not files:
        return ContinuousVisit(**known, problem="It has no events to cut epochs at.")
    words = pd.concat(tables, ignore_index=True)
    return ContinuousVisit(
        **known, files=tuple(files), words=words, bad_spans=tuple(spans), is_bids=True
    )


def _read_events(path: Path, column: str | None) -> pd.DataFrame:
    cells = read_table(path, required=["onset"]).replace("n/a", "")
    for name in cells:
        is_text = name in TEXT_COLUMNS or name.casefold() == (column or "").casefold()
        if name in ("onset", "duration"):
            cells[name] = pd.to_numeric(cells[name], errors="coerce")
        elif not is_text and name != "value" and (numbers := as_numbers(cells[name])) is not None:
            cells[name] = numbers
    return cells.dropna(subset="onset")


def _stamp(tables: Iterable[Path], subject: str) -> str:
    """What an export of Wordlock's says the data are; other people's are taken as real."""
    stamps = set()
    for path in filter(Path.is_file, tables):
        rows = pd.read_csv(
            path, sep="\t", dtype=str, encoding_errors="replace", on_bad_lines="skip"
        )
        if "participant_id" in rows:
            rows = rows[rows["participant_id"] == f"sub-{subject}"]
        stamps |= set(rows.get("purpose", ())) & set(PURPOSES)
    return max(stamps, key=PURPOSES.index, default="real")


def _as_bids_describes(part: Part, path: Path) -> tuple[Part, list[str]]:
    """The channels' types and positions from the sidecars, and the channels marked as bad."""
    import mne_bids

    info = mne_bids.read_raw_bids(mne_bids.get_bids_path_from_fname(path), verbose="ERROR").info
    kinds = dict(zip(info["ch_names"], info.get_channel_types(), strict=True))
    places = dict(zip(info["ch_names"], positions_m(info), strict=True))
    channels = []
    for channel in part.stream.channels:
        kind, place = kinds.get(channel.name, "eeg"), places.get(channel.name, [np.nan])
        if kind != "eeg" and channel.kind != "stim":
            channel = replace(channel, kind="eog" if kind == "eog" else "misc")
        if np.isfinite(place).all():
            channel = replace(channel, position_m=tuple(place))
        channels.append(channel)
    return replace(part, stream=replace(part.stream, channels=tuple(channels))), info["bads"]
