"""How well lines and fixations are found in public data; WORDLOCK_TEST_DATA names its folder."""

import os
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from wordlock.analysis.gaze import lines
from wordlock.analysis.gaze.eyelink import EyeLinkFile
from wordlock.analysis.gaze.fixations import detect_fixations

from .reading_data import drift_trials

CANDIDATES = {
    "LINE_CHANGE_COST": (8, 12),
    "DRIFT_CHANGE_COST": (6, 12),
    "REREADING_COST": (2.5, 5),
}


def study_lines(folder: Path) -> None:
    trials = list(drift_trials(folder))
    n_kept = np.array([(corrected >= 0).sum() for *_, corrected in trials])

    def hits() -> np.ndarray:
        return np.array([(lines.assign_lines(*own[:3])[0] == own[3]).sum() for own in trials])

    nearest = sum((abs(y[:, None] - at[:, 2]).argmin(1) == gold).sum() for _, y, at, gold in trials)
    print(f"{n_kept.sum()} fixations. The nearest line: {nearest / n_kept.sum():.1%}")
    ours = hits()
    print(f"Wordlock: {ours.sum() / n_kept.sum():.1%}; worst {np.sort(ours / n_kept)[:2].round(2)}")
    tried = []
    for values in product(*CANDIDATES.values()):
        with patch.multiple(lines, **dict(zip(CANDIDATES, values, strict=True))):
            tried.append(hits())
    table = np.array(tried)
    chosen = (table.sum(axis=1, keepdims=True) - table).argmax(axis=0)
    held_out = table[chosen, np.arange(len(trials))].sum()
    print(f"With constants chosen on the other trials: {held_out / n_kept.sum():.1%}")


def study_fixations(paths: list[Path]) -> None:
    distances_ms = []
    for tracker in map(EyeLinkFile, paths):
        times_s, eyes = tracker.samples()
        ours = detect_fixations(times_s, eyes["right"])["onset_s"].to_numpy()
        theirs = tracker.fixations["onset_s"].to_numpy()
        theirs = theirs[np.isin(theirs.round(3), times_s.round(3))]
        distances_ms += list(1000 * abs(ours[:, None] - theirs).min(axis=0))
    print(
        f"Of the EyeLink's {len(distances_ms)} fixations, {np.less(distances_ms, 20).sum()} are "
        f"found within 20 ms; the median is {np.median(distances_ms):.0f} ms."
    )


if __name__ == "__main__":
    data = Path(os.environ["WORDLOCK_TEST_DATA"], "eyetracking")
    study_lines(data / "drift")
    study_fixations([data / "test_eyelink.asc", data / "eyetrack_reading.asc"])
