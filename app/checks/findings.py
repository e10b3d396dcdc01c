"""What a check has to say."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

MAX_LISTED = 10


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "warning", "problem"]
    """A problem stops a run. A warning is for the experimenter to weigh."""
    text: str


def listed(names: Iterable[str]) -> str:
    """The first few different names, and how many more there are."""
    different = list(dict.fromkeys(names))
    n_more = len(different) - MAX_LISTED
    return ", ".join(different[:MAX_LISTED]) + (f" and {n_more:,} more" if n_more > 0 else "")
