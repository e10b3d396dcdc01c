"""What travels over the private link.

A console sends `Watch`. It then gets a `Welcome`, the online thread's snapshot and the last few
seconds of samples, followed by new `Samples`, `Markers`, `Gaze`, online updates, `Health` and
`RunState`. A console that froze for too long gets a new `Welcome`, and starts afresh from it.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...hardware.stream import StreamInfo

if TYPE_CHECKING:
    import pandas as pd

    from ...analysis.online.settings import OnlineSettings

Phase = Literal["setup", "running", "paused", "interrupted", "stopping", "ended"]
"""`setup` comes before recording, and `interrupted` follows a crash of the presenter."""

Outcome = Literal["finished", "stopped", "failed"]


@dataclass(frozen=True)
class Watch:
    """To acquisition: send me the data."""


@dataclass(frozen=True)
class Command:
    """To acquisition, from a console."""

    action: Literal["start", "pause", "continue", "stop"]


@dataclass(frozen=True)
class Log:
    """To acquisition: record this, as `Log("note", {"text": ...})` or
    `Log("bad_channel", {"name": ..., "bad": True})`. Entries made during set-up are kept too."""

    kind: str
    fields: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Supervising:
    """To acquisition: I am the one who starts a presenter whenever the run needs one."""


@dataclass(frozen=True)
class Presenting:
    """To acquisition: I am the presenter. If my link drops before `Presented`, I crashed."""


@dataclass(frozen=True)
class Presented:
    """To acquisition: the presenter has closed its window. A failure interrupts the run."""

    outcome: Outcome
    error: str = ""


@dataclass(frozen=True)
class Scene:
    """What a console shows besides the signal. The defaults suit `wordlock monitor`."""

    title: str
    online: "OnlineSettings"
    mains_hz: float = 50.0
    purpose: Literal["real", "pilot", "simulated"] = "real"
    controllable: bool = False
    """Whether there is a run to start, pause and stop."""
    words: "pd.DataFrame | None" = None
    """`text_id`, `position`, `word`, `condition` and so on; personal words appear as their ids."""
    vectors: NDArray[np.float32] | None = None
    """The study's model: a row for each row of `words`, NaN where it lacks the word."""
    marker_stream: str | None = None
    """The name of the LSL stream that markers are taken from."""
    has_word_epochs: bool = True
    """False where whole sentences are shown, whose events are found only in the analysis."""


@dataclass(frozen=True)
class Welcome:
    scene: Scene
    stream: StreamInfo | None
    """None when another program records the EEG."""


@dataclass(frozen=True)
class Samples:
    first_index: int
    """Counted from the first sample received; a jump means that this console fell behind."""
    samples: NDArray[np.floating]
    """(n_samples, n_channels), unfiltered."""
    times_s: NDArray[np.float64]
    """On the LSL clock."""
    after_gap: bool = False
    """The amplifier lost samples just before these."""


@dataclass(frozen=True)
class Gaze:
    samples: NDArray[np.floating]
    times_s: NDArray[np.float64]


@dataclass(frozen=True)
class Markers:
    markers: list[tuple[float, str]]
    """(LSL time, text); `Marker.decode` reads ours."""


@dataclass(frozen=True)
class RunState:
    """From acquisition to everyone, on connecting and whenever it changes."""

    phase: Phase = "setup"
    hold_reason: str = ""
    """Why presentation waits at the next boundary: a pause, or a lost amplifier."""
    presenting: bool = False
    supervised: bool = False
    n_markers: int = 0
    screen: int = 0
    n_screens: int = 0
    text_id: str = ""
    position: int = 0
    word: str = ""
    time_left_s: float = 0.0
    n_answered: int = 0
    n_correct: int = 0
    bad_channels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    outcome: Outcome | None = None
    error: str = ""
