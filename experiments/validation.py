"""How far the tracker's gaze lies from the targets that the participant looked at."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..hardware.eyes import px_per_deg
from .schedule import Screen
from .settings import ExperimentSettings

SETTLING_SHARE = 0.5
"""The first part of a target's time goes to finding it."""
MIN_TRACKED_SHARE = 0.25
MAX_UNTRACKED_TARGETS = 1


def validation_fields(
    shown: Sequence[tuple[float, Screen]],
    times_s: NDArray,
    gaze_px: NDArray,
    size_px: Sequence[int],
    settings: ExperimentSettings,
) -> dict[str, Any]:
    """The log's `validation` entry, from each target's onset and (n, 2) gaze, NaN where lost."""
    display = settings.display
    scale = px_per_deg(size_px[0], display.screen_width_cm, display.distance_cm)
    targets_px = np.array([screen.place for _, screen in shown]) * size_px
    looks_px = np.full(targets_px.shape, np.nan)
    for look_px, (onset_s, screen) in zip(looks_px, shown, strict=True):
        shares = (times_s - onset_s) / screen.expected_s()
        own_px = gaze_px[(shares >= SETTLING_SHARE) & (shares < 1), :2]
        tracked_px = own_px[np.isfinite(own_px).all(axis=1)]
        if len(tracked_px) > MIN_TRACKED_SHARE * len(own_px):
            look_px[:] = np.median(tracked_px, axis=0)
    errors_deg = np.hypot(*(looks_px - targets_px).T) / scale
    known_deg = errors_deg[np.isfinite(errors_deg)]
    n_untracked = len(shown) - len(known_deg)
    mean_deg = round(float(known_deg.mean()), 3) if len(known_deg) else None
    is_close = mean_deg is not None and mean_deg <= settings.natural.max_error_deg
    fields = {
        "mean_deg": mean_deg,
        "max_deg": round(float(known_deg.max()), 3) if len(known_deg) else None,
        "n_untracked": n_untracked,
        "passed": is_close and n_untracked <= MAX_UNTRACKED_TARGETS,
        "targets_px": targets_px.round(1).tolist(),
        "gaze_px": [own.round(1).tolist() if np.isfinite(own).all() else None for own in looks_px],
    }
    return fields | {"summary": _summary(fields)}


def _summary(fields: dict[str, Any]) -> str:
    if fields["mean_deg"] is None:
        return "Validation: the tracker saw no eye."
    lost = f", {fields['n_untracked']} targets not tracked" * bool(fields["n_untracked"])
    return (
        f"Validation{'' if fields['passed'] else ' failed'}: {fields['mean_deg']:.2f}° off on "
        f"average, {fields['max_deg']:.2f}° at worst{lost}."
    )
