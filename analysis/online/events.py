"""Which markers get an epoch, and which condition each belongs to."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ...hardware.markers import Marker
from ...hardware.status import TriggerFinder, trigger_channel
from ...hardware.stream import StreamInfo

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Event:
    text_id: str = ""
    position: int = 0
    row: int | None = None
    """In the words' table."""
    group: str = ""
    """What it is contrasted as; "" for nothing."""
    practice: bool = False


class EventReader:
    """With a study's words, its word markers; without, any program's markers, by their text."""

    def __init__(self, words: "pd.DataFrame | None") -> None:
        self._any_marker = words is None
        self._events: dict[tuple[str, int], Event] = {}
        if words is not None:
            ids = zip(words["text_id"], words["position"], strict=True)
            practice = _flags(words, "practice")
            groups = _contrast_groups(words, practice)
            self._events = {
                (text_id, position): Event(text_id, position, row, groups[row], practice[row])
                for row, (text_id, position) in enumerate(ids)
            }

    def read(self, text: str) -> Event | None:
        marker = Marker.decode(text)
        if marker is None:
            return Event(group=text) if self._any_marker else None
        if marker.kind != "word" or marker.text_id is None or marker.position is None:
            return None
        word_id = (marker.text_id, marker.position)
        return self._events.get(word_id) or Event(*word_id)


class TriggerMarkers:
    """Turns the codes on an amplifier's trigger input into markers."""

    def __init__(self, stream: StreamInfo) -> None:
        self._finder = TriggerFinder(stream)
        self._pick = trigger_channel(stream)
        self._rate_hz = stream.rate_hz
        self._n_samples = 0

    def feed(
        self, samples: NDArray[np.floating], times_s: NDArray[np.float64]
    ) -> list[tuple[float, str]]:
        if self._pick is None:
            return []
        first, self._n_samples = self._n_samples, self._n_samples + len(samples)
        # A code that took a moment to settle may have begun in the block before.
        return [
            (times_s[max(at - first, 0)] + min(at - first, 0) / self._rate_hz, f"trigger {code}")
            for at, code in self._finder.feed(samples[:, self._pick])
        ]


def _flags(words: "pd.DataFrame", column: str) -> list[bool]:
    return words[column].eq(True).tolist() if column in words else [False] * len(words)


def _contrast_groups(words: "pd.DataFrame", practice: list[bool]) -> list[str]:
    """Each word's condition (targets alone, if there are any), or else its half by surprisal."""
    import pandas as pd

    counted = ~pd.Series(practice, index=words.index, dtype=bool)
    targets = counted & np.array(_flags(words, "target"))
    if "condition" in words:
        conditions = words["condition"].where(targets if targets.any() else counted)
        if conditions[conditions != ""].nunique() > 1:
            return conditions.fillna("").astype(str).tolist()
    if "surprisal" not in words:
        return [""] * len(words)
    surprisal = pd.to_numeric(words["surprisal"], errors="coerce").where(counted)
    middle = surprisal.median()
    return [
        "" if pd.isna(value) else "high surprisal" if value > middle else "low surprisal"
        for value in surprisal
    ]
