"""Writes a whole BIDS dataset, from a study's visits or from one recording."""

import json
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
from mne_bids import BIDSPath
from tqdm import tqdm

from ...hardware.recording.reader import open_recording
from ...hardware.recording.visits import Visit, visit_of
from ..errors import AnalysisError
from .events import Disclosure, recording_events, visit_events
from .gaze import exported_gaze
from .runs import Run, write_json, write_run, write_tsv

FIRST_DAY = datetime(1920, 1, 1, tzinfo=UTC)
"""Every participant's first recording is moved to this moment, and the later ones with it."""
MAX_AGE = 89
_GENERATOR = "Wordlock"
_DESCRIPTION = "dataset_description.json"
_PARTICIPANT_COLUMNS = {
    "age": {"Description": f"Age, with any above {MAX_AGE} given as {MAX_AGE}.", "Units": "year"},
    "sex": {"Description": "Sex, as the participant gave it."},
    "handedness": {"Description": "The preferred hand."},
    "native_language": {"Description": "The first language."},
    "purpose": {"Description": "real, pilot, or simulated: not the EEG of a person."},
}
_README = """{title}

EEG exported by Wordlock. The samples are as recorded: not filtered, resampled or re-referenced.
Lost samples are padded with a straight line, and marked BAD_gap in events.tsv.
A word is identified by its text_id and position. Each participant's dates are shifted.
Participants whose purpose is "simulated" in participants.tsv are not real people.
"""


@dataclass(frozen=True)
class ExportOptions:
    disclosure: Disclosure = field(default_factory=Disclosure)
    without_consent: bool = False
    """Include those who said that their data may not be shared."""
    replace: bool = False


@dataclass
class Exported:
    labels: dict[str, str] = field(default_factory=dict)
    """The participant's id behind each BIDS label."""
    n_runs: int = 0
    left_out: list[str] = field(default_factory=list)


def export_visits(
    visits: Sequence[Visit],
    out: Path,
    title: str,
    options: ExportOptions,
    annotations: pd.DataFrame | None = None,
) -> Exported:
    exported, people = Exported(), {}
    refused = {v.participant for v in visits if _about(v).get("consent_to_share") is False}
    # Whoever comes first keeps their id as their label.
    for visit in sorted(visits, key=lambda v: (v.purpose != "real", not v.participant.isalnum())):
        who = f"Participant {visit.participant}, session {visit.session},"
        if visit.participant in refused and not options.without_consent:
            exported.left_out.append(f"{who} did not consent to sharing (see --without-consent).")
        elif not visit.paths:
            exported.left_out.append(f"{who} has no EEG until `wordlock import` joins it.")
        elif not any(recording.n_samples for recording in visit.recordings):
            exported.left_out.append(f"{who} ended before the first sample.")
        else:
            people.setdefault((visit.participant, visit.purpose), []).append(visit)
    if not people:
        raise AnalysisError(" ".join(["There is no recording to export.", *exported.left_out]))
    has_sessions = any(visit.session != 1 for own in people.values() for visit in own)
    n_samples = sum(r.n_samples for own in people.values() for v in own for r in v.recordings)
    with _drafted(out, options.replace) as root, _progress(n_samples) as bar:
        rows = []
        for (participant, purpose), own in people.items():
            label = _free_label(participant, purpose, exported.labels)
            exported.labels[label] = participant
            rows.append(_participant_row(label, purpose, _about(own[0])))
            first = min((r.started for v in own for r in v.recordings if r.started), default=None)
            for visit in own:
                session = str(visit.session) if has_sessions else None
                path = BIDSPath(label, session, _task(visit), root=root, datatype="eeg")
                runs = list(_runs(visit, first, annotations, options.disclosure))
                for number, run in enumerate(runs, 1):
                    write_run(run, path.update(run=number if len(runs) > 1 else None), bar.update)
                exported.n_runs += len(runs)
        _describe_dataset(root, title, rows)
    return exported


def export_recording(file: Path, out: Path, options: ExportOptions) -> Exported:
    """The file's own name and header may hold a person's, so neither is passed on."""
    recording = open_recording(file)
    if visit := visit_of(recording):
        title = (visit.fields.get("settings") or {}).get("title", "EEG recording")
        return export_visits([visit], out, title, options)
    events = recording_events(recording, options.disclosure)
    with _drafted(out, options.replace) as root, _progress(recording.n_samples) as bar:
        path = BIDSPath("01", task="recording", root=root, datatype="eeg")
        started = FIRST_DAY if recording.started else None
        write_run(Run(recording, events, started, gaze=exported_gaze(recording)), path, bar.update)
        _describe_dataset(root, "EEG recording", [{"participant_id": "sub-01"}])
    return Exported({"01": "01"}, 1)


def _runs(
    visit: Visit, first: datetime | None, annotations: pd.DataFrame | None, disclosure: Disclosure
) -> Iterator[Run]:
    gazes = [exported_gaze(recording) for recording in visit.recordings]
    tables = visit_events(visit, annotations, disclosure, gazes)
    for recording, events, gaze in zip(visit.recordings, tables, gazes, strict=True):
        started = FIRST_DAY + (recording.started - first) if recording.started and first else None
        if recording.n_samples:
            yield Run(recording, events, started, tuple(visit.bad_channels), gaze)


def _about(visit: Visit) -> dict[str, Any]:
    return visit.fields.get("about") or {}


def _label(text: str) -> str:
    """BIDS allows only letters and digits."""
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", text))[:40]


def _task(visit: Visit) -> str:
    """A lab's own paradigm is named "file.py:function", and that path stays private."""
    return _label(str(visit.fields.get("paradigm", "")).rpartition(":")[2]) or "reading"


def _free_label(participant: str, purpose: str, taken: Iterable[str]) -> str:
    label, taken = _label(participant.removeprefix("sub-")) or "x", {t.lower() for t in taken}
    if label.lower() in taken and purpose != "real":
        label += _label(purpose)
    choices = [label, *(f"{label}x{number}" for number in range(2, len(taken) + 3))]
    return next(choice for choice in choices if choice.lower() not in taken)


def _participant_row(label: str, purpose: str, about: dict[str, Any]) -> dict[str, Any]:
    row = {name: about.get(name) for name in _PARTICIPANT_COLUMNS} | {"purpose": purpose}
    row["age"] = min(row["age"], MAX_AGE) if isinstance(row["age"], int | float) else None
    return {"participant_id": f"sub-{label}", **row}


def _describe_dataset(root: Path, title: str, participants: list[dict[str, Any]]) -> None:
    table = pd.DataFrame(participants, dtype=object).dropna(axis="columns", how="all")
    write_tsv(root / "participants.tsv", table.sort_values("participant_id"))
    write_json(root / "participants.json", {n: _PARTICIPANT_COLUMNS[n] for n in table.columns[1:]})
    description = json.loads((root / _DESCRIPTION).read_text("utf-8"))
    generators = [{"Name": _GENERATOR, "Version": version("wordlock")}]
    description |= {"Name": title, "GeneratedBy": generators + description.get("GeneratedBy", [])}
    write_json(root / _DESCRIPTION, description)
    (root / "README").write_text(_README.format(title=title), "utf-8")


def _progress(n_samples: int) -> tqdm:
    return tqdm(total=n_samples, unit=" samples", unit_scale=True, leave=False, disable=None)


@contextmanager
def _drafted(out: Path, replace: bool) -> Iterator[Path]:
    """A folder to write in. Its content reaches `out` only once it is whole."""
    _check_destination(out, replace)
    is_new, draft = not out.exists(), out / f".partial-{uuid4().hex[:8]}"
    draft.mkdir(parents=True)
    try:
        yield draft
        for earlier in out.glob("sub-*/"):
            shutil.rmtree(earlier)
        for entry in list(draft.iterdir()):
            # Labs add their authors and their own account to these two.
            if not (entry.name in ("README", _DESCRIPTION) and (out / entry.name).exists()):
                entry.replace(out / entry.name)
    finally:
        shutil.rmtree(draft)
        if is_new and not any(out.iterdir()):
            out.rmdir()


def _check_destination(out: Path, replace: bool) -> None:
    if out.is_file():
        raise AnalysisError(f"{out} is a file. Name a new folder for the export.")
    if not out.is_dir() or not any(out.glob("[!.]*")):
        return
    generators = []
    with suppress(OSError, ValueError, LookupError, TypeError):
        generators = [
            g["Name"] for g in json.loads((out / _DESCRIPTION).read_bytes())["GeneratedBy"]
        ]
    if _GENERATOR not in generators:
        raise AnalysisError(f"{out} is not empty. Name a new folder for the export.")
    if not replace:
        raise AnalysisError(f"{out} holds an earlier export. Add --replace, or name a new folder.")
