"""A study's own recordings, as sources for the analysis."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mne
import pandas as pd

from ...hardware.errors import HardwareError
from ...hardware.recording.visits import Visit, find_visits, live_epochs_path
from ...stimuli.materials import WORD_ID
from ..audit import Audit, audit_recording
from ..cleaning.cleaned import Cleaned
from ..cleaning.parts import Part
from ..cleaning.pipeline import clean, clean_epochs
from ..cleaning.rejection import LIVE_ARTEFACT
from ..cleaning.review import Overrides
from ..errors import AnalysisError
from ..settings import CleaningSettings
from .job import Job
from .source import Source, visit_name

Events = Callable[[Visit], pd.DataFrame]
"""A visit's events to analyse: `part`, `onset_s`, `text_id`, `position` and any other columns."""


def first_viewings(visit: Visit) -> pd.DataFrame:
    events = visit.word_events()
    counted = events["first_viewing"] & ~events["practice"].eq(True)
    return events.loc[counted, ["part", "onset_s", *WORD_ID]]


@dataclass(frozen=True, kw_only=True, eq=False)
class RecordedVisit(Source):
    visit: Visit
    events: Events

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        events = self.events(self.visit)
        parts = [
            Part.of(recording, events[events["part"] == number])
            for number, recording in enumerate(self.visit.recordings)
        ]
        return clean(parts, settings, overrides, list(self.visit.bad_channels), seed)

    def audits(self, cleaned: Cleaned) -> list[Audit]:
        return [audit_recording(own, cleaned.quality) for own in self.visit.recordings]

    def inputs(self) -> object:
        return super().inputs(), self.events


@dataclass(frozen=True, kw_only=True, eq=False)
class LiveVisit(RecordedVisit):
    """The epochs that the online thread saved, in place of the raw recording."""

    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned:
        files = [mne.read_epochs(path) for path in self.paths if path.suffix == ".fif"]
        bads = sorted({name for epochs in files for name in epochs.info["bads"]})
        for epochs in files:
            epochs.info["bads"] = bads
        epochs = mne.concatenate_epochs(files)
        trials = epochs.metadata.reset_index(drop=True)
        # A resumed run shows a text again from its start, so a word's first epochs are the ones.
        n_viewings = self.events(self.visit).groupby(WORD_ID).size().rename("n_viewings")
        limits = trials.join(n_viewings, on=WORD_ID)["n_viewings"]
        counted = (trials.groupby(WORD_ID).cumcount() < limits).to_numpy()
        dropped = trials["artifact"].map({True: LIVE_ARTEFACT, False: ""})
        trials = trials[WORD_ID].assign(onset_s=trials["lsl_time_s"], dropped=dropped)[counted]
        return clean_epochs(epochs[counted], trials, settings, overrides, seed)


def recorded_visits(job: Job, events: Events = first_viewings) -> list[Source]:
    """`events` must be picklable: a module's function, or a partial of one."""
    return [_source(job, visit, events) for visit in find_visits(job.recordings_dir)]


def _source(job: Job, visit: Visit, events: Events) -> Source:
    paths = tuple(dict.fromkeys([*visit.run_paths, *visit.paths]))
    name = visit_name(visit.participant, visit.session)
    known: dict[str, Any] = {
        "name": name,
        "participant": visit.participant,
        "purpose": visit.purpose,
    }
    try:
        known |= {
            "words": pd.DataFrame(visit.fields.get("words", [])),
            "answers": _scored_answers(visit),
            "notes": tuple(_notes(visit)),
        }
        if job.cleaning.live_epochs:
            paths += _live_epochs_files(visit)
            return LiveVisit(**known, paths=paths, visit=visit, events=events)
    except (HardwareError, AnalysisError, OSError) as error:
        known["problem"] = str(error)
    return RecordedVisit(**known, paths=paths, visit=visit, events=events)


def _live_epochs_files(visit: Visit) -> tuple[Path, ...]:
    files = map(live_epochs_path, visit.run_paths)
    if found := tuple(filter(Path.exists, files)):
        return found
    raise AnalysisError("It has no live epochs. Set live_epochs = false in [cleaning].")


def _scored_answers(visit: Visit) -> tuple[tuple[bool, float], ...]:
    return tuple(
        (bool(answer["correct"]), 1 / answer["n_options"] if answer["n_options"] else 0.0)
        for answer in visit.answers().to_dict("records")
        if answer["first_viewing"] and not answer["practice"] and not pd.isna(answer["correct"])
    )


def _notes(visit: Visit) -> Iterator[tuple[float, str, str]]:
    minute, start_s, n_starts = 0.0, 0.0, 0
    for time_s, kind, fields in visit.log:
        if kind == "session":
            # The clock may have started afresh, so the time between parts is not counted.
            start_s, n_starts = time_s - 60 * minute, n_starts + 1
        minute = round((time_s - start_s) / 60, 1)
        if kind == "session" and n_starts > 1:
            yield minute, "resumed", "The run was resumed. Only first viewings count."
        elif kind == "bad_channel":
            verdict = "bad" if fields.get("bad") else "good again"
            yield minute, "mark", f"{fields.get('name')} was marked as {verdict}."
        elif kind == "note":
            yield minute, kind, str(fields.get("text", ""))
        elif kind == "alarm" and fields.get("active"):
            yield minute, kind, str(fields.get("message", ""))
    if not visit.finished:
        yield minute, "unfinished", "The run was not finished. What was recorded is analysed."


def check_materials(job: Job, sources: list[Source], words: pd.DataFrame) -> None:
    """Refuses texts that differ from those shown, since vectors would then meet the wrong EEG."""
    texts = words.groupby("text_id", sort=False)["word"].agg(list).to_dict()
    is_built_in = ":" not in job.paradigm
    for source in sources:
        if source.problem or source.words.empty or job.review.of(source.name).exclude:
            continue
        shown = source.words[~source.words["practice"].eq(True)]
        for text_id, own in shown.groupby("text_id", sort=False):
            now = dict(enumerate(texts.get(text_id, []), 1))
            then = dict(zip(own["position"], own["word"], strict=True))
            places = sorted({*then, *now}) if is_built_in else sorted(then) * bool(now)
            if (at := next((at for at in places if now.get(at) != then.get(at)), None)) is None:
                continue
            was, is_now = (repr(side[at]) if at in side else "absent" for side in (then, now))
            change = f"word {at} was {was} and is now {is_now}" if now else "it is no longer there"
            raise AnalysisError(
                f"The materials differ from those that {source.name} saw: in the text '{text_id}', "
                f"{change}. Put the text back as it was, or exclude the visit in review.toml."
            )
