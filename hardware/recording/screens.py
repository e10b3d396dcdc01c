"""A visit's screens and answers as tables, joined to its words by their ids."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..markers import Marker
from .log import session_of

if TYPE_CHECKING:
    from .visits import Part, Visit

WORD_ID = ["text_id", "position"]
COLUMNS = {
    "part": int,
    "sample": int,
    "onset_s": float,
    "duration_s": float,
    "kind": object,
    "screen": int,
    "block": int,
    "text_id": object,
    "position": "Int64",
    "code": int,
    "late_frames": int,
    "timed_by": object,
    "first_viewing": bool,
    "interrupted": bool,
}
ANSWER_COLUMNS = [
    "screen",
    "text_id",
    "kind",
    "response",
    "correct",
    "n_options",
    "rt_s",
    "practice",
]


def screen_table(visit: "Visit") -> pd.DataFrame:
    visit.recordings  # noqa: B018  Raises if there is no EEG to place the screens in.
    shown = [list(_screens_shown(part)) for part in visit.parts]
    _mark_viewings(shown)
    tables, number = [], 0
    for part, rows in zip(visit.parts, shown, strict=True):
        for recording in part.recordings:
            events = {(e.time_s, e.marker.screen): e for e in recording.events if e.marker}
            placed = [
                row
                | {"part": number, "sample": round(event.sample), "timed_by": event.timed_by}
                | {"onset_s": event.sample / recording.stream.rate_hz}
                for row in rows
                if (event := events.get((row["time_s"], row["screen"])))
                # An import carries all its run's markers, though it may hold a stretch of it only.
                and (not part.imports or 0 <= event.sample < recording.n_samples)
            ]
            table = pd.DataFrame(placed, columns=[*COLUMNS, "reading_time_s"]).astype(COLUMNS)
            tables.append(_with_words(table, session_of(part.log).get("words")))
            number += 1
    table = pd.concat([t for t in tables if len(t)] or tables[:1], ignore_index=True)
    return table if table["reading_time_s"].notna().any() else table.drop(columns="reading_time_s")


def answer_table(visit: "Visit") -> pd.DataFrame:
    rows = [entry.fields for entry in visit.log if entry.kind == "answer"]
    names = dict.fromkeys([*ANSWER_COLUMNS, *(name for row in rows for name in row)])
    table = pd.DataFrame(rows, columns=list(names))
    return table.assign(first_viewing=~table["screen"].duplicated())


def _screens_shown(part: "Part") -> Iterator[dict[str, Any]]:
    schedule = session_of(part.log).get("schedule") or []
    times_s = {
        e.fields.get("screen"): e.fields.get("rt_s") for e in part.log if e.kind == "reading_time"
    }
    markers = [(time_s, m) for time_s, text in sorted(part.markers) if (m := Marker.decode(text))]
    ends_s = [time_s for time_s, _ in markers[1:]] + [float("nan")]
    for (time_s, marker), end_s in zip(markers, ends_s, strict=False):
        if marker.screen >= 0 and marker.kind != "end":
            screen = schedule[marker.screen] if marker.screen < len(schedule) else {}
            yield vars(marker) | {
                "time_s": time_s,
                "duration_s": end_s - time_s,
                "block": screen.get("block", 0),
                "reading_time_s": times_s.get(marker.screen),
            }


def _mark_viewings(shown: list[list[dict[str, Any]]]) -> None:
    """A resumed run starts its last block again, so those screens are seen twice."""
    rows, seen, repeated = [row for part in shown for row in part], set(), set()
    for row in rows:
        row["first_viewing"] = row["screen"] not in seen
        seen.add(row["screen"])
        if not row["first_viewing"]:
            repeated.add(row["block"])
    for row in rows:
        row["interrupted"] = row["block"] in repeated


def _with_words(table: pd.DataFrame, words: list[dict[str, Any]] | None) -> pd.DataFrame:
    if not words:
        return table
    columns = pd.DataFrame(words).astype({"text_id": object, "position": "Int64"})
    columns = columns.drop_duplicates(WORD_ID)
    return table.merge(columns, how="left", on=WORD_ID, suffixes=("", "_materials"))
