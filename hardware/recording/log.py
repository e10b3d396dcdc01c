"""The log of one of Wordlock's recordings: the session, answers, notes and alarms."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import HardwareError
from . import xdf
from .index import Index


class LogEntry(NamedTuple):
    time_s: float
    kind: str
    fields: dict[str, Any]


def is_ours(index: Index) -> bool:
    """Whether Wordlock wrote the file. Raises if a later release did, in a later format."""
    version = index.header.findtext("wordlock/format", "")
    if version.isdecimal() and int(version[:9]) > xdf.FORMAT_VERSION:
        raise HardwareError(
            f"{index.path} comes from a newer Wordlock. Update this one to read it."
        )
    log = index.streams.get(xdf.LOG_ID)
    return bool(version) or bool(log and log.name == xdf.LOG_NAME)


def timed_texts(index: Index, stream_id: int) -> list[tuple[float, str]]:
    stream = index.streams.get(stream_id)
    rows = stream.texts if stream else []
    return [(time_s, text) for _, time_s, text in rows if xdf.is_time(time_s)]


def log_of(index: Index) -> list[LogEntry]:
    entries = []
    for time_s, text in timed_texts(index, xdf.LOG_ID) if is_ours(index) else []:
        try:
            entry = json.loads(text)
            entries.append(LogEntry(time_s, str(entry["kind"]), dict(entry["fields"])))
        except (ValueError, KeyError, TypeError):
            index.damage.n_skipped_bytes += len(text)
    return entries


def session_of(log: Iterable[LogEntry]) -> dict[str, Any]:
    return next((entry.fields for entry in log if entry.kind == "session"), {})
