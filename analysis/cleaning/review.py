"""review.toml: where a person overrules the automatic decisions."""

from pydantic import BaseModel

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
