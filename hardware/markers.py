"""The marker that goes out when a screen appears.

The whole network can read an LSL stream, so a marker carries ids and never text that was shown.
"""

import json
from dataclasses import asdict, dataclass
from typing import get_type_hints

MARKER_VERSION = 1


@dataclass(frozen=True)
class Marker:
    kind: str
    """The kind of screen: `word`, `sentence`, `fixation`, `blank`, `question`, `message`,
    `target`; or the presenter's `start` and `end`."""
    screen: int
    """The screen's index in the schedule. It is the same when a resumed run shows it again."""
    text_id: str | None = None
    position: int | None = None
    """The word's place in its text, from 1."""
    code: int = 0
    """The hardware trigger sent with it, or 0 for none."""
    late_frames: int = 0
    """How many frames after its scheduled time the screen appeared."""
    width_px: int | None = None
    height_px: int | None = None
    """The window's size, on the screens where gaze is compared with places in it."""

    def encode(self) -> str:
        values = {key: value for key, value in asdict(self).items() if value is not None}
        return json.dumps({"wordlock": MARKER_VERSION, **values}, separators=(",", ":"))

    @classmethod
    def decode(cls, text: str) -> "Marker | None":
        """The marker in `text`, or None if another program wrote it."""
        if not text.startswith('{"wordlock":'):
            return None
        try:
            values = json.loads(text)
            marker = cls(**{name: values[name] for name in _TYPES if name in values})
        except (ValueError, TypeError, RecursionError):
            return None
        fits = (isinstance(value, _TYPES[name]) for name, value in vars(marker).items())
        return marker if all(fits) else None


_TYPES = get_type_hints(Marker)
