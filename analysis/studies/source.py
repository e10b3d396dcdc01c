"""One visit's data, wherever they come from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..audit import Audit
from ..cleaning.cleaned import Cleaned
from ..cleaning.review import Overrides
from ..settings import CleaningSettings
from .cache import file_stamps


def visit_name(participant: str, session: int | str | None) -> str:
    later = "" if session in (None, 1, "1") else f"_ses-{session}"
    return f"sub-{participant.removeprefix('sub-')}{later}"


@dataclass(frozen=True, kw_only=True, eq=False)
class Source(ABC):
    name: str
    """As the report and review.toml call the visit."""
    participant: str
    paths: tuple[Path, ...]
    purpose: str = "real"
    words: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The words as they were shown."""
    answers: tuple[tuple[bool, float], ...] = ()
    """Whether each scored answer was right, and the chance of guessing it."""
    notes: tuple[tuple[float, str, str], ...] = ()
    """The minutes into the visit, the kind and the text of what was noted during it."""
    problem: str = ""
    """Why it cannot be analysed."""

    @abstractmethod
    def clean(self, settings: CleaningSettings, overrides: Overrides, seed: int) -> Cleaned: ...

    def audits(self, cleaned: Cleaned) -> list[Audit]:
        """Loss and timing, for each continuous file."""
        return []

    def inputs(self) -> object:
        """Changes whenever `clean` would give something else under the same settings."""
        return type(self).__name__, file_stamps(self.paths)
