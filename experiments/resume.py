"""Where an interrupted run goes on, and whether it is still the same run."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .errors import ExperimentError
from .schedule import Schedule

Entry = tuple[float, str, Mapping[str, Any]]
Stored = Mapping[str, Any]


def resume_screen(schedule: Schedule, log: Iterable[Entry]) -> int:
    """The first screen of the first block that a visit's log does not show to be complete.

    0 for an empty log, and `len(schedule.screens)` for a finished visit. Raises if the visit
    was begun with other materials or timings.
    """
    screens = schedule.screens
    done_blocks, answered, finished = set(), set(), False
    stored = None
    for _, kind, fields in log:
        if kind == "session":
            stored = stored or schedule.stored()
            if change := _first_change(fields, stored):
                raise ExperimentError(
                    f"The study has changed since participant {fields.get('participant', '')} "
                    f"began it: {change}. Undo the change to go on, or start again from the "
                    "beginning with another --session."
                )
        elif kind == "block_done":
            done_blocks.add(fields["block"])
        elif kind == "answer":
            answered.add(fields["screen"])
        finished |= kind == "finished"
    if finished:
        return len(screens)
    last_screens = {screen.block: index for index, screen in enumerate(screens)}
    # A crash can fall between a block's last answer and the entry that closes the block.
    done_blocks |= {block for block, index in last_screens.items() if index in answered}
    next_block = min(max(done_blocks, default=-1) + 1, screens[-1].block)
    return next(index for index, screen in enumerate(screens) if screen.block == next_block)


def _first_change(before: Stored, now: Stored) -> str:
    return (
        _changed_word(before["words"], now["words"])
        or _changed_screen(before["schedule"], now["schedule"])
        or _changed_private_text(before["schedule"][0], now["schedule"][0])
    )


def _changed_word(before: Sequence[Stored], now: Sequence[Stored]) -> str:
    """Columns that only the analysis reads, such as ratings, may change."""
    old, new = ({(w["text_id"], w["position"]): w for w in words} for words in (before, now))
    for key in {**old, **new}:
        where = f"word {key[1]} of '{key[0]}'"
        if key not in new:
            return f"{where} is no longer shown"
        if key not in old:
            return f"{where} is new"
        for column in ("word", "condition", "target"):
            if (was := old[key].get(column)) != (value := new[key].get(column)):
                what = where if column == "word" else f"the {column} of {where}"
                return f"{what} was '{was}' and is now '{value}'"
    return ""


def _changed_screen(before: Sequence[Stored], now: Sequence[Stored]) -> str:
    """Messages may be reworded, as they are when the keyboard replaces a broken button box."""
    for number, (old, new) in enumerate(zip(before, now, strict=False), start=1):
        if any(old.get(key) != new.get(key) for key in ("kind", "block", "text_id", "position")):
            return f"the order differs from screen {number}, where {_named(old)} came"
        if old["kind"] == "message":
            continue
        if (old.get("text"), old.get("question")) != (new.get("text"), new.get("question")):
            return f"{_named(old)} reads differently or has another answer"
        if old.get("duration_s") != new.get("duration_s"):
            return f"{_named(old)} lasted {_lasting(old)} and now lasts {_lasting(new)}"
    if len(before) != len(now):
        return f"it had {len(before)} screens and now has {len(now)}"
    return ""


def _changed_private_text(before: Stored, now: Stored) -> str:
    if before.get("private_check") == now.get("private_check"):
        return ""
    return "one of the participant's own names, or a name's kind, was edited"


def _named(screen: Stored) -> str:
    owner = f" of '{screen['text_id']}'" if "text_id" in screen else ""
    return f"a {screen['kind']}{owner}"


def _lasting(screen: Stored) -> str:
    return f"{1000 * screen['duration_s']:g} ms" if "duration_s" in screen else "until a key"
