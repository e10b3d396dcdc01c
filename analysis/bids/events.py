"""The rows of events.tsv, and what they may say: nothing private, and nothing typed by default."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import ValidationError

from ...hardware.recording.recording import Recording
from ...hardware.recording.screens import WORD_ID
from ...hardware.recording.visits import Visit
from ...hardware.settings import TriggerSettings
from ...hardware.triggers.codes import codebook
from ..gaze.recorded import Tracked
from .gaze import GAZE_DESCRIPTIONS, with_fixations

DESCRIPTIONS: dict[str, dict[str, Any]] = {
    "onset": {"Description": "From the first sample, at the nominal rate.", "Units": "s"},
    "duration": {"Description": "How long the screen stayed, or the span lasts.", "Units": "s"},
    "trial_type": {
        "Description": "The kind of screen, a gaze_fixation, another program's marker, or a "
        "BAD_ span to leave out."
    },
    "value": {"Description": "The trigger code that was sent."},
    "sample": {"Description": "The onset's sample, from 0."},
    "text_id": {"Description": "The text's id. With position, it identifies a word."},
    "position": {"Description": "The word's place in its text, from 1."},
    "word": {"Description": "The word as shown. A personal name is replaced by an id."},
    "screen": {"Description": "The screen's place in the participant's schedule, from 0."},
    "block": {"Description": "The block of the schedule, from 0."},
    "late_frames": {"Description": "How many frames after its scheduled time the screen came."},
    "timed_by": {"Description": "What gave the onset: the clock, a trigger or the photodiode."},
    "first_viewing": {"Description": "False where a resumed run showed the screen again."},
    "interrupted": {"Description": "Whether the screen's block was cut short and shown again."},
    "reading_time_s": {"Description": "From a self-paced word to the key press.", "Units": "s"},
    "practice": {"Description": "Whether the word belongs to the practice."},
    "item": {"Description": "The item that the text is a version of."},
    "condition": {"Description": "The experimental condition."},
    "target": {"Description": "Whether the word is its text's target."},
    "response": {"Description": "The answer to a question. Typed answers are withheld by default."},
    "response_time": {"Description": "From the question to its answer.", "Units": "s"},
    "correct": {"Description": "Whether the answer was right."},
    "note": {"Description": "The experimenter's note."},
    **GAZE_DESCRIPTIONS,
}
_LEADING = ["onset", "duration", "trial_type", "value", "sample"]
_RESERVED = (
    *_LEADING,
    "response",
    "response_time",
    "correct",
    "note",
    "HED",
    "stim_file",
    "channel",
)
_WHOLE_NUMBERS = ("value", "sample", "position", "screen", "block", "late_frames")
_NOTE_PREFIX = "Comment/"


@dataclass(frozen=True)
class Disclosure:
    """What is exported although it may identify someone."""

    notes: bool = False
    typed_answers: bool = False


def visit_events(
    visit: Visit,
    annotations: pd.DataFrame | None,
    disclosure: Disclosure,
    gazes: Sequence[Tracked | None] = (),
) -> list[pd.DataFrame]:
    """A table for each of the visit's recordings. `annotations` adds columns by the words' ids."""
    screens = visit.events().query("kind != 'blank'")
    for part, (recording, tracked) in enumerate(zip(visit.recordings, gazes, strict=False)):
        screens = with_fixations(screens, part, recording, tracked) if tracked else screens
    if annotations is not None and "word" in screens:
        # An annotation counts only for the very word that was shown.
        keys = [*WORD_ID, "word"]
        new = annotations[[*keys, *annotations.columns.difference(screens.columns, sort=False)]]
        screens = screens.merge(new.drop_duplicates(keys), how="left", on=keys)
    screens = _without_private_ids(screens, visit)
    screens = screens.rename(columns={n: f"{n}_materials" for n in _RESERVED if n != "sample"})
    screens = screens.rename(
        columns={
            "onset_s": "onset",
            "duration_s": "duration",
            "kind": "trial_type",
            "code": "value",
        }
    )
    screens["value"] = screens["value"].mask(screens["value"] == 0)
    tables = []
    for number, recording in enumerate(visit.recordings):
        own = screens[screens["part"] == number].drop(columns="part")
        own = own.merge(_answers(recording, disclosure), how="left", on="screen")
        tables.append(_table(recording, own, _other_rows(recording, disclosure, screens=False)))
    return tables


def recording_events(recording: Recording, disclosure: Disclosure) -> pd.DataFrame:
    """For a recording that was no run of a study."""
    return _table(recording, pd.DataFrame(), _other_rows(recording, disclosure, screens=True))


def describe_columns(events: pd.DataFrame, session: dict[str, Any]) -> dict[str, Any]:
    """The content of events.json, with the codebook of the triggers as the run had them."""
    theirs = {"Description": "A column of the study's materials, or an annotation of the word."}
    columns = {name: DESCRIPTIONS.get(name, theirs) for name in events.columns}
    try:
        meanings = codebook(TriggerSettings(**session["settings"]["triggers"]))
    except (KeyError, TypeError, ValidationError):
        return columns
    if sent := sorted(events["value"].dropna().unique().tolist()):
        levels = {str(code): meanings.get(code, "not sent by the study") for code in sent}
        columns["value"] = columns["value"] | {"Levels": levels}
    return columns


def _without_private_ids(screens: pd.DataFrame, visit: Visit) -> pd.DataFrame:
    """A recording holds personal names by id, but a lab may have made the ids from the names."""
    schedules = (e.fields.get("schedule") or [] for e in visit.log if e.kind == "session")
    shown = (screen for schedule in schedules for screen in schedule)
    ids = {s.get("text_id") for s in shown if s.get("private") and s.get("kind") != "question"}
    numbered = {old: f"personal_{n}" for n, old in enumerate(sorted(ids - {None}), 1)}
    is_private = screens["text_id"].isin(numbered)
    new_ids = screens["text_id"].map(numbered)
    for name in {"text_id", "word", "item"}.intersection(screens.columns):
        screens[name] = (
            screens[name].astype(object).mask(is_private & screens[name].notna(), new_ids)
        )
    return screens


def _answers(recording: Recording, disclosure: Disclosure) -> pd.DataFrame:
    rows = [
        (
            fields["screen"],
            fields.get("response") if disclosure.typed_answers or is_chosen else None,
            fields.get("rt_s"),
            fields.get("correct"),
        )
        for _, kind, fields in recording.log
        if kind == "answer"
        for is_chosen in [fields.get("kind") != "typed" and fields.get("n_options")]
    ]
    answers = pd.DataFrame(rows, columns=["screen", "response", "response_time", "correct"])
    return answers.astype({"screen": int}).drop_duplicates("screen")


def _other_rows(
    recording: Recording, disclosure: Disclosure, screens: bool
) -> Iterable[dict[str, Any]]:
    """Other programs' markers, bare triggers, bad spans and notes; with `screens`, our markers."""
    rate_hz = recording.stream.rate_hz
    for event in recording.events:
        row = {"onset": event.sample / rate_hz, "duration": event.duration_s}
        if marker := event.marker:
            if screens:
                ids = {"text_id": marker.text_id, "position": marker.position}
                yield row | {"trial_type": marker.kind, "value": marker.code or None} | ids
        elif event.text.startswith(_NOTE_PREFIX) and not disclosure.notes:
            yield row | {"trial_type": "Comment"}
        elif not event.is_bad_span:
            code = (
                int(event.text) if event.timed_by == "trigger" and event.text.isdecimal() else None
            )
            yield row | {"trial_type": event.text.strip() or "marker", "value": code}
    for start, stop, text in recording.bad_spans:
        yield {"onset": start / rate_hz, "duration": (stop - start) / rate_hz, "trial_type": text}
    for time_s, kind, fields in recording.log if disclosure.notes else []:
        if kind == "note":
            onset_s = float(recording.timeline.sample_at(time_s)) / rate_hz
            yield {"onset": onset_s, "duration": 0.0, "trial_type": kind, kind: fields.get("text")}


def _table(recording: Recording, screens: pd.DataFrame, others: Iterable[dict]) -> pd.DataFrame:
    parts = [part.dropna(axis=1, how="all") for part in (screens, pd.DataFrame(list(others)))]
    table = pd.concat([part.astype(object) for part in parts], ignore_index=True)
    first = [*_LEADING, *(name for name in (*WORD_ID, "word") if name in table)]
    table = table.reindex(columns=[*first, *table.columns.difference(first, sort=False)])
    table = table.astype({"onset": float, "duration": float})
    table["sample"] = (table["onset"] * recording.stream.rate_hz).round()
    table = table.astype({name: "Int64" for name in _WHOLE_NUMBERS if name in table})
    table[["onset", "duration"]] = table[["onset", "duration"]].fillna(0).round(7)
    return table.sort_values("onset", kind="stable", ignore_index=True)
