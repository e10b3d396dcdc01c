"""review.toml: where a person overrules the automatic decisions."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...hardware.suggestions import suggest
from ...stimuli.tables import read_text
from ..errors import AnalysisError

REVIEW_VERSION = 1

REVIEW_TEMPLATE = f"""\
# Overrule the automatic cleaning here, then run `wordlock analyze` again. The report's section
# "Data quality" gives the names and numbers to use. To start, remove the # from the lines you need.

format_version = {REVIEW_VERSION}

# [visits.sub-01]                 # A later visit is [visits.sub-01_ses-2].
# exclude = "fell asleep"         # Leave this visit out, for this reason.
# include = true                  # Count this person despite their answers or lost epochs.
# bad_channels = ["T7"]           # Repair these as well.
# good_channels = ["Fp1"]         # Leave these as they were recorded.
# remove_components = [3]         # Remove these ICA components as well. Settle the channels
# keep_components = [1]           # first: the components are renumbered when they change.
# drop_trials = [17, 18]          # Drop these epochs as well.
# keep_trials = [40]              # Keep these, unless samples are missing from them.
# drop_texts = ["text-3"]         # Drop every epoch of these texts.
"""


class Overrides(BaseModel, frozen=True, extra="forbid"):
    """A person's decisions about one visit; REVIEW_TEMPLATE explains each."""

    exclude: str | bool = False
    include: bool = False
    bad_channels: tuple[str, ...] = ()
    good_channels: tuple[str, ...] = ()
    remove_components: tuple[int, ...] = ()
    keep_components: tuple[int, ...] = ()
    drop_trials: tuple[int, ...] = ()
    keep_trials: tuple[int, ...] = ()
    drop_texts: tuple[str | int, ...] = ()


NO_OVERRIDES = Overrides()


class Review(BaseModel, frozen=True, extra="forbid"):
    format_version: int = REVIEW_VERSION
    visits: dict[str, Overrides] = {}

    def of(self, visit: str) -> Overrides:
        found = (own for name, own in self.visits.items() if _key(name) == _key(visit))
        return next(found, NO_OVERRIDES)

    def check_names(self, visits: Sequence[str]) -> None:
        """A misspelled visit would silently go unreviewed."""
        known, typed = set(map(_key, visits)), list(map(_key, self.visits))
        for name in self.visits:
            if _key(name) not in known:
                raise AnalysisError(
                    f"review.toml: there is no visit '{name}'. {suggest(name, visits)}"
                )
            if typed.count(_key(name)) > 1:
                raise AnalysisError(f"review.toml has two tables for '{name}'. Join them.")


def _key(visit: str) -> str:
    return visit.strip().casefold().removeprefix("sub-").removesuffix("_ses-1")


def offer_review(folder: Path) -> None:
    """Puts the commented template there, unless there is a review or the folder is read-only."""
    with suppress(OSError), (folder / "review.toml").open("x", encoding="utf-8") as file:
        file.write(REVIEW_TEMPLATE)


def read_review(path: Path) -> Review:
    if not path.exists():
        return Review()
    try:
        values = tomllib.loads(read_text(path))
        if isinstance(version := values.get("format_version"), int) and version > REVIEW_VERSION:
            raise AnalysisError(f"{path} was made by a newer Wordlock. Update Wordlock to open it.")
        return Review.model_validate(values)
    except tomllib.TOMLDecodeError as error:
        raise AnalysisError(f"{path}: {error}. Put names and reasons in straight quotes.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        name, last = ".".join(map(str, problem["loc"][:3])), str(problem["loc"][-1])
        if problem["type"] != "extra_forbidden":
            advice = problem["msg"].replace("Input", "It").replace("a valid tuple", "a [list]")
        elif len(problem["loc"]) == 1:
            advice = "Each decision goes under a line such as [visits.sub-01]"
        else:
            advice = suggest(last, Overrides.model_fields).removesuffix(".")
        raise AnalysisError(f"{path}: '{name}' cannot be used. {advice}.") from None
