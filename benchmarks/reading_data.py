"""The public eye-tracking samples, in the form that the tests and the benchmarks need."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wordlock.analysis.gaze.scan_paths import Page

CHARACTER_PX = 16
"""Of Courier New in the passages of Carr et al. (2022)."""


def sideeye_pages(folder: Path) -> list[Page]:
    """SideEye's sample, with each region as one word and each character one pixel wide."""
    rows = [line.split() for line in (folder / "sample.cnt").read_text().splitlines()]
    edges = {(row[0], row[1]): np.array(row[3:], float) for row in rows if row}
    pages = []
    for line in (folder / "sample1.DA1").read_text().splitlines():
        _, condition, item, *rest = line.split()
        x, y, start_ms, end_ms = np.array(rest[5:], float).reshape(-1, 4).T
        own = edges[item, condition]
        ones = np.ones(len(own) - 1)
        # SideEye counts all that follows the last region as part of it.
        boxes = np.column_stack([own[:-1], -ones / 2, [*own[1:-1], 1000], ones / 2])
        fixations = pd.DataFrame(
            {"onset_s": start_ms / 1000, "duration_ms": end_ms - start_ms, "x_px": x, "y_px": y}
        ).assign(pupil=np.nan)
        pages.append(Page(item, ["region"] * len(boxes), boxes, fixations, {}))
    return pages


def drift_trials(folder: Path) -> Iterator[tuple[NDArray, NDArray, NDArray, NDArray]]:
    """Raw x and y, the lines, and the corrected line of each fixation (-1 if it was discarded)."""
    passages, raw, gold = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("passages", "sample", "gold")
    )
    for name, trial in raw.items():
        block = passages[trial["passage_id"]]["__TextBlock__"]
        (left, baseline), spacing = block["position"], block["line_height"]
        # The middle of a line lies 6 pixels above its baseline.
        lines = np.array(
            [
                (left, left + CHARACTER_PX * len(text), baseline - 6 + spacing * number)
                for number, text in enumerate(block["text"])
            ]
        )
        x, y = np.array([(f["x"], f["y"]) for f in trial["fixations"]["__FixationSequence__"]]).T
        corrected = [
            -1 if f.get("discarded") else round((f["y"] - lines[0, 2]) / spacing)
            for f in gold[name]["fixations"]["__FixationSequence__"]
        ]
        yield x.astype(float), y.astype(float), lines, np.array(corrected)
