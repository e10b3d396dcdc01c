"""A study's recordings, gathered into visits: all the files of one participant and session."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import HardwareError
from ..ordering import natural_order
from . import xdf
from .index import Index, index_xdf
from .log import LogEntry, is_ours, log_of, session_of, timed_texts

if TYPE_CHECKING:
    import pandas as pd

    from .recording import Recording

_MAX_LABEL_LENGTH = 40


@dataclass(frozen=True)
class Part:
    """One go at a run. A run that was resumed has several."""

    path: Path
    has_eeg: bool
    imports: tuple[Path, ...] = ()
    """Files that join this part's markers to EEG that another program recorded."""

    @property
    def eeg_paths(self) -> tuple[Path, ...]:
        return self.imports or ((self.path,) if self.has_eeg else ())

    @cached_property
    def index(self) -> Index:
        return index_xdf(self.path)

    @cached_property
    def log(self) -> list[LogEntry]:
        return log_of(self.index)

    @property
    def markers(self) -> list[tuple[float, str]]:
        return timed_texts(self.index, xdf.MARKERS_ID)

    @cached_property
    def recordings(self) -> list["Recording"]:
        from .ours import open_ours

        own = self.eeg_paths == (self.path,)
        return [open_ours(self.index if own else index_xdf(path)) for path in self.eeg_paths]


@dataclass(frozen=True, eq=False)
class Visit:
    participant: str
    session: int
    purpose: str
    fields: dict[str, Any]
    """The first part's `session` entry."""
    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        """Safe as a file's name."""
        return f"sub-{file_label(self.participant)}_ses-{self.session}"

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files with EEG. A run with triggers alone has none until it is imported."""
        return tuple(path for part in self.parts for path in part.eeg_paths)

    @property
    def run_paths(self) -> tuple[Path, ...]:
        return tuple(part.path for part in self.parts)

    @property
    def recordings(self) -> list["Recording"]:
        if not self.paths:
            raise HardwareError(
                f"Participant {self.participant} has markers but no EEG yet. Join the amplifier's "
                "own file to them with `wordlock import`."
            )
        return [recording for part in self.parts for recording in part.recordings]

    @property
    def log(self) -> list[LogEntry]:
        return [entry for part in self.parts for entry in part.log]

    @property
    def finished(self) -> bool:
        return any(entry.kind == "finished" for entry in self.log)

    @property
    def bad_channels(self) -> list[str]:
        """Those that the experimenter left marked as bad."""
        marks = {e.fields["name"]: e.fields.get("bad") for e in self.log if e.kind == "bad_channel"}
        return [name for name, is_bad in marks.items() if is_bad]

    def events(self) -> "pd.DataFrame":
        """A row for each scheduled screen that was shown (docs/formats.md lists the columns)."""
        from .screens import screen_table

        return screen_table(self)

    def word_events(self) -> "pd.DataFrame":
        events = self.events()
        words = events[(events["kind"] == "word") & events["position"].notna()].reset_index(
            drop=True
        )
        return words.astype({"position": int}).infer_objects()

    def answers(self) -> "pd.DataFrame":
        from .screens import answer_table

        return answer_table(self)


def file_label(participant: str) -> str:
    """Any id, as part of a file's name. Two ids may share a label: the log says whose a file is."""
    label = re.sub(r"[^\w-]+", "_", participant.removeprefix("sub-")).strip("_")
    return label[:_MAX_LABEL_LENGTH] or "unnamed"


def new_recording_path(recordings_dir: Path, participant: str, session: int) -> Path:
    """A name after all that are taken, so that a visit's parts sort in the order they were made."""
    folder = Path(recordings_dir) / f"sub-{file_label(participant)}"
    stem = f"{folder.name}_ses-{int(session)}_part-"
    taken = [re.match(r"\d+", path.name[len(stem) :]) for path in folder.glob(f"{stem}*")]
    first = max((int(number[0]) for number in taken if number), default=0) + 1
    return next(p for n in count(first) if not (p := folder / f"{stem}{n}.xdf").exists())


def live_epochs_path(recording_path: Path) -> Path:
    return recording_path.with_name(f"{recording_path.stem}_live-epo.fif")


def find_visits(recordings_dir: Path) -> list[Visit]:
    """In order of participant and session. `unused_files` names whatever belongs to none."""
    return _gather(Path(recordings_dir))[0]


def find_visit(
    recordings_dir: Path, participant: str, session: int, purpose: str | None = None
) -> Visit | None:
    """With no `purpose`, a real visit goes before a pilot of the same id."""
    key = (participant.removeprefix("sub-"), session)
    visits = [
        visit
        for visit in find_visits(recordings_dir)
        if (visit.participant.removeprefix("sub-"), visit.session) == key
        and purpose in (None, visit.purpose)
    ]
    return min(visits, key=lambda visit: visit.purpose != "real", default=None)


def visit_of(recording: "Recording") -> Visit | None:
    """One file as a visit of its own, if it is a run's."""
    fields = recording.session
    if "participant" not in fields:
        return None
    part = Part(recording.path, True, (recording.path,) if "imported" in fields else ())
    return Visit(*_key(fields), fields, (part,))


def unused_files(recordings_dir: Path) -> dict[Path, str]:
    """The XDF files that are part of no visit, and why."""
    return _gather(Path(recordings_dir))[1]


def _gather(folder: Path) -> tuple[list[Visit], dict[Path, str]]:
    heads: dict[tuple[str, int, str], list[tuple[Index, LogEntry]]] = defaultdict(list)
    unused: dict[Path, str] = {}
    seen: dict[tuple[object, ...], Path] = {}
    for path in sorted(folder.rglob("[!.]*.xdf"), key=lambda path: natural_order(path.stem)):
        try:
            index, entry = _head(path)
            fields = entry.fields
            key = _key(fields)
        except (HardwareError, OSError) as error:
            unused[path] = str(error)
        except (KeyError, TypeError, ValueError):
            unused[path] = f"{path} does not say whose recording it is."
        else:
            start = (
                *key,
                entry.time_s,
                index.header.findtext("datetime"),
                str(fields.get("imported")),
            )
            if seen.setdefault(start, path) == path:
                heads[key].append((index, entry))
            else:
                unused[path] = f"{path} is a copy of {seen[start].name}."
    visits = [Visit(*key, found[0][1].fields, _parts(found)) for key, found in heads.items()]
    visits.sort(key=lambda v: (natural_order(v.participant), v.session, v.purpose))
    return visits, unused


def _key(fields: dict[str, Any]) -> tuple[str, int, str]:
    session, purpose = fields.get("session", 1), fields.get("purpose", "real")
    return str(fields["participant"]), int(session), str(purpose)


def _head(path: Path) -> tuple[Index, LogEntry]:
    def has_session(index: Index) -> bool:
        log = index.streams.get(xdf.LOG_ID)
        is_foreign = bool(index.streams) and len(index.header) > 0 and not is_ours(index)
        return is_foreign or bool(log and log.texts and session_of(log_of(index)))

    index = index_xdf(path, has_session)
    entries = [entry for entry in log_of(index) if entry.kind == "session"]
    if not is_ours(index) or not entries:
        raise HardwareError(
            f"{path} was not recorded by `wordlock run`, or is damaged at its start."
        )
    return index, entries[0]


def _parts(heads: list[tuple[Index, LogEntry]]) -> tuple[Part, ...]:
    """An import copies its part's `session` entry, whose time says which part that is."""
    runs = [(index, entry) for index, entry in heads if "imported" not in entry.fields]
    imports = defaultdict(list)
    for index, entry in heads:
        if "imported" in entry.fields:
            imports[entry.time_s].append(index.path)
    parts = [
        Part(index.path, xdf.EEG_ID in index.streams, tuple(imports.pop(entry.time_s, ())))
        for index, entry in runs
    ]
    # An import is complete in itself, should its run's own file be gone.
    parts += [Part(paths[0], True, tuple(paths)) for paths in imports.values()]
    return tuple(sorted(parts, key=lambda part: natural_order(part.path.name)))
