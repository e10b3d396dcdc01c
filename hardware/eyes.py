"""Reads an eye tracker's channels, which every maker names and scales in its own way."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .errors import HardwareError
from .stream import StreamInfo

Floats = NDArray[np.float64]

MAX_PX = 20_000
"""Trackers mark a lost eye with numbers such as -32768."""
_NOT_ON_SCREEN = re.compile(r"degree|origin|velocity|direction|normal$|cent(er|re)|3d|user|head")


def eye_samples(
    stream: StreamInfo, samples: NDArray, size_px: Sequence[int] | None = None
) -> dict[str, Floats]:
    """(n_samples, 3) x, y and pupil size of the left, right or cyclopean eye, NaN where lost.

    With `size_px`, shares of the screen become pixels. The origin is at the top left.
    """
    padded = np.column_stack([samples, np.full(len(samples), np.nan)])
    eyes = {side: padded[:, columns] for side, columns in eye_columns(stream).items()}
    for eye in eyes.values():
        x, y, pupil = eye.T
        pupil[pupil <= 0] = np.nan
        is_found = (np.abs(x) < MAX_PX) & (np.abs(y) < MAX_PX) & ((x != 0) | (y != 0))
        eye[~is_found] = np.nan
        if size_px and is_found.any() and np.median(np.abs(x[is_found])) < 2:
            eye[:, :2] *= size_px
    return eyes


def gaze_point(
    stream: StreamInfo, samples: NDArray, size_px: Sequence[int] | None = None
) -> Floats:
    """(n_samples, 3): the mean of the eyes that were tracked."""
    return mean_of_eyes(list(eye_samples(stream, samples, size_px).values()))


def mean_of_eyes(eyes: Sequence[Floats]) -> Floats:
    """A moment without one eye counts as lost, since the jump to the other looks like a saccade."""
    counts = [np.isfinite(eye[:, 0]).sum() for eye in eyes]
    tracked = [eye for eye, count in zip(eyes, counts, strict=True) if count >= 0.9 * max(counts)]
    return np.mean(tracked, axis=0)


def px_per_deg(width_px: float, screen_width_cm: float, distance_cm: float) -> float:
    """At the middle of the screen."""
    return 2 * distance_cm * math.tan(math.radians(0.5)) * width_px / screen_width_cm


def eye_columns(stream: StreamInfo) -> dict[str, list[int]]:
    """Each eye's x, y and pupil channels, with -1 for a missing pupil."""
    if "norm_pos_x" in stream.names:
        raise HardwareError(
            f"'{stream.name}' gives gaze in a scene camera's picture, not on the screen. "
            "Stream positions on the monitor, in channels called x and y."
        )
    found: dict[str, dict[str, int]] = {}
    for index, name in enumerate(stream.names):
        key = re.sub(r"_px$|[^a-z0-9]", "", name.lower())
        # Tobii numbers the axes.
        key = key.replace("displayarea0", "x").replace("displayarea1", "y")
        side = "left" if re.search(r"left|^l(x|y|p|eye)", key) else "cyclopean"
        side = "right" if re.search(r"right|^r(x|y|p|eye)", key) else side
        if "pupil" in key or "diameter" in key:
            role = "" if re.search(r"[xyz]$|valid|confidence", key) else "pupil"
        else:
            role = "" if _NOT_ON_SCREEN.search(key) else key[-1:]
        found.setdefault(side, {}).setdefault(role, index)
    shared_pupil = next((own["pupil"] for own in found.values() if "pupil" in own), -1)
    eyes = {
        side: [own["x"], own["y"], own.get("pupil", shared_pupil)]
        for side, own in found.items()
        if "x" in own and "y" in own
    }
    if len(eyes) > 1:
        eyes.pop("cyclopean", None)
    if not eyes and stream.names[:2] == ["Ch1", "Ch2"]:
        return {"cyclopean": [0, 1, -1]}
    if not eyes:
        raise HardwareError(
            f"None of the channels of '{stream.name}' ({', '.join(stream.names[:8])}) is known as "
            "a place on the screen. Call them x, y and pupil, or left_x, right_x and so on."
        )
    return eyes
