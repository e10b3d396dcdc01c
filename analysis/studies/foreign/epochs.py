"""MNE epochs files, Wordlock's own live epochs among them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import mne
import pandas as pd

from ....hardware.errors import HardwareError
from ....hardware.recording.index import index_xdf
from ....hardware.recording.log import log_of, session_of
from ....hardware.recording.visits import live_epochs_path
from ....stimuli.materials import WORD_ID
from ....stimuli.tables import find_column
from ...cleaning.cleaned import Cleaned
from ...cleaning.pipeline import clean_epochs
from ...cleaning.rejection import LIVE_ARTEFACT
from ...cleaning.review import Overrides
from ...errors import AnalysisError
from ...settings import CleaningSettings
from ..exclusions import PURPOSES
from ..source import Source, visit_name
from .events import standard_events

_ENDING = re.compile(r"[-_]epo\.fif(\.gz)?$", re.IGNORECASE)
_PARTICIPANT = re.compile(
    r"(?<![a-z])(?:sub-([^_\s]+)|(?:sub|subj|subject|participant|pp|p|s)[-_ ]?(\d+))", re.IGNORECASE
)


def is_epochs_file(path: Path) -> bool:
    return bool(_ENDING.search(path.name)) and not path.name.startswith(".")


@dataclass(frozen=True, kw_only=True, eq=False)
class EpochsVisit(Source):
    """Its `words` are the trials that count, indexed by their place in the file."""

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        epochs = mne.read_epochs(self.paths[0], preload=False)[self.words.index.to_numpy()]
        return clean_epochs(epochs, self.words, settings, overrides, seed)

    def inputs(self) -> object:
        return super().inputs(), self.words


def epochs_visits(paths: Sequence[Path], column: str | None) -> list[Source]:
    sources: list[Source] = []
    seen: set[tuple[object, ...]] = set()
    for path in paths:
        for participant, fields in _read(path, column, seen):
            earlier = sum(source.participant == participant for source in sources)
            name = visit_name(participant, earlier + 1)
            sources.append(EpochsVisit(name=name, participant=participant, paths=(path,), **fields))
    return sources


def _read(path: Path, column: str | None, seen: set) -> Iterator[tuple[str, dict]]:
    """Each participant in the file. `seen` holds the words of earlier parts of live runs."""
    stem = _ENDING.sub("", path.name)
    match = _PARTICIPANT.search(stem) or _PARTICIPANT.fullmatch(path.parent.name)
    participant = (match[1] or match[2]) if match else stem
    try:
        epochs = mne.read_epochs(path, preload=False, verbose="ERROR")
    except Exception as error:  # MNE raises many kinds on a damaged file.
        yield participant, {"purpose": "", "problem": f"{path.name} cannot be read ({error})."}
        return
    metadata = pd.DataFrame(index=range(len(epochs.events)))
    if epochs.metadata is not None:
        metadata = epochs.metadata.reset_index(drop=True).rename(columns=str)
    names = {code: name for name, code in epochs.event_id.items()}
    conditions = [names.get(code, str(code)) for code in epochs.events[:, 2]]
    events = standard_events(metadata, conditions, column, path.name).assign(dropped="")
    stamps = set(metadata.get("purpose", ())) & set(PURPOSES)
    purpose = max(stamps, key=PURPOSES.index, default="real")
    if (epochs.info["description"] or "").startswith("Wordlock live epochs"):
        for recording in path.parent.glob("*.xdf"):
            if live_epochs_path(recording) == path:
                with suppress(HardwareError):
                    purpose = session_of(log_of(index_xdf(recording))).get("purpose", purpose)
        events = events.rename(columns={"lsl_time_s": "onset_s"})
        events["dropped"] = events.pop("artifact").map({True: LIVE_ARTEFACT, False: ""})
        if set(WORD_ID) <= set(events):
            run = re.sub(r"_part-\d+", "", stem)
            ids = [(run, *word) for word in events[WORD_ID].itertuples(index=False)]
            events = events.loc[[word not in seen for word in ids]]
            seen.update(ids)
    if events.empty:
        yield participant, {"purpose": purpose, "problem": f"No epoch of {path.name} has a word."}
        return
    people = find_column(events.columns, "participant") or find_column(events.columns, "subject")
    if people and events[people].isna().any():
        raise AnalysisError(f"{path.name}: some epochs have no value in the column {people}.")
    for name, own in events.groupby(people) if people else [(participant, events)]:
        yield str(name).removeprefix("sub-"), {"purpose": purpose, "words": own}
