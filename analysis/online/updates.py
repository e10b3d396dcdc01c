"""What the online thread publishes, besides `Quality`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

ALL_EPOCHS = ""
"""The name of the group that every kept epoch belongs to."""
MAX_PATTERNS = 600
"""The running RSA uses this many of the latest words, as its cost grows with their square."""


@dataclass(frozen=True)
class Average:
    n_epochs: int
    mean_uv: NDArray[np.float32]
    """(n_channels, n_times); NaN for a channel that has never been good."""
    error_uv: NDArray[np.float32]
    """The standard error; NaN before a channel's second epoch."""


@dataclass(frozen=True)
class Averages:
    """The running ERPs. Each replaces the one before."""

    names: list[str]
    times_s: NDArray[np.float64]
    groups: dict[str, Average]
    """`ALL_EPOCHS` first, then the conditions. Empty until an epoch has been kept."""
    n_kept: int
    n_rejected: int
    """For an artifact or a gap."""


@dataclass(frozen=True)
class Patterns:
    """More words for the running RSA."""

    rows: list[int]
    """Rows of the words' table. A word that is seen again replaces its earlier pattern."""
    times_s: NDArray[np.float64]
    patterns_uv: NDArray[np.float16]
    """(n_words, n_times, n_channels) of the scalp channels; NaN where one was bad."""


@dataclass(frozen=True)
class BlinkRate:
    per_minute: float | None
    """None without a good channel near the eyes."""


@dataclass(frozen=True)
class OnlineFailure:
    """The live results have stopped. The recording has not."""

    message: str
