"""Figures of the screen: scan paths over their text, and the validation's targets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ...gaze.scan_paths import BOX, NO_WORD
from ...report.style import INK, MUTED, WIDTH_IN, colour

TITLE_IN = 0.3
MAX_PAGE_IN = 6.0
MAX_FONT_PT = 13
CHARACTER_WIDTH = 0.6
"""Of a monospaced font, as a share of its size."""
DOT_AREA_PER_MS = 0.5
PANELS_A_ROW = 4

DrawnPage = tuple[str, pd.DataFrame, pd.DataFrame]
"""A title, the words with their boxes, and the fixations."""


def draw_scan_paths(pages: Sequence[DrawnPage]) -> Figure:
    """One page under another, on one scale, with the gaze where the tracker reported it."""
    boxes = [words[BOX].to_numpy(float) for _, words, _ in pages]
    margin_px = 0.6 * np.median(boxes[0][:, 3] - boxes[0][:, 1])
    left_px = min(own[:, 0].min() for own in boxes) - margin_px
    width_px = max(own[:, 2].max() for own in boxes) + margin_px - left_px
    heights_px = np.array([np.ptp(own[:, [1, 3]]) + margin_px for own in boxes])
    in_per_px = min(WIDTH_IN / width_px, MAX_PAGE_IN / heights_px.max())
    title_px = TITLE_IN / in_per_px
    total_px = (heights_px + title_px).sum()
    figure = Figure(figsize=(WIDTH_IN, total_px * in_per_px))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(left_px, left_px + WIDTH_IN / in_per_px), ylim=(total_px, 0))
    axes.set_axis_off()
    top_px = 0.0
    for (title, words, fixations), own, height_px in zip(pages, boxes, heights_px, strict=True):
        axes.text(left_px + margin_px, top_px + title_px, title, weight="bold", color=MUTED)
        shift_px = top_px + title_px + margin_px / 2 - own[:, 1].min()
        _draw_words(axes, list(words["word"]), own + np.tile((0, shift_px), 2), 72 * in_per_px)
        # A look far from the text would land on another page.
        is_near = (fixations["y_px"] + shift_px).between(top_px, top_px + title_px + height_px)
        _draw_path(axes, fixations[is_near], shift_px)
        top_px += title_px + height_px
    return figure


def _draw_words(axes: Any, words: list[str], boxes_px: NDArray, pt_per_px: float) -> None:
    corners = boxes_px[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
    axes.add_collection(PolyCollection(list(corners), facecolors="#f5f7f9", edgecolors="white"))
    character_px = np.median((boxes_px[:, 2] - boxes_px[:, 0]) / [len(w) + 1 for w in words])
    size_pt = min(character_px * pt_per_px / CHARACTER_WIDTH, MAX_FONT_PT)
    style = {"ha": "center", "va": "center", "family": "monospace", "size": size_pt, "zorder": 4}
    forwards = 1 if len(words) < 2 or np.median(np.diff(boxes_px[:, 0])) > 0 else -1
    for word, (left, top, right, bottom) in zip(words, boxes_px, strict=True):
        # A box begins with the space before its word.
        space_px = forwards * np.clip(right - left - len(word) * character_px, 0, character_px)
        axes.text((left + right + space_px) / 2, (top + bottom) / 2, word, color=INK, **style)


def _draw_path(axes: Any, fixations: pd.DataFrame, shift_px: float) -> None:
    points_px = fixations[["x_px", "y_px"]].to_numpy(float) + np.array([0, shift_px])
    positions = fixations["position"].to_numpy()
    goes_back = np.diff(positions, prepend=0) < 0
    shades = np.where(positions == NO_WORD, MUTED, np.where(goes_back, colour(1), colour(0)))
    saccades = list(np.stack([points_px[:-1], points_px[1:]], axis=1))
    axes.add_collection(LineCollection(saccades, colors=shades[1:], linewidths=0.9, alpha=0.6))
    areas = DOT_AREA_PER_MS * fixations["duration_ms"].to_numpy(float).clip(max=1000)
    axes.scatter(*points_px.T, s=areas, c=shades, alpha=0.35, linewidths=0, zorder=3)


def draw_validations(visits: dict[str, list[dict[str, Any]]]) -> Figure:
    """A screen for each visit, with a line from each target to where the gaze was."""
    n_rows = -(-len(visits) // PANELS_A_ROW)
    figure = Figure(figsize=(WIDTH_IN, 1.65 * n_rows))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, PANELS_A_ROW), ylim=(n_rows, 0))
    axes.set_axis_off()
    for number, (name, validations) in enumerate(visits.items()):
        corner = np.array(divmod(number, PANELS_A_ROW)[::-1]) + np.array([0.04, 0.17])
        axes.text(corner[0], corner[1] - 0.04, name, weight="bold")
        frame = corner + np.array([(0, 0), (0.92, 0), (0.92, 0.79), (0, 0.79)])
        axes.fill(*frame.T, color="#f5f7f9")
        for fields in validations:
            # The first target is in the middle of the screen.
            scale = np.array([0.92, 0.79]) / (2 * np.array(fields["targets_px"][0]))
            gaze_px = [own or (np.nan, np.nan) for own in fields["gaze_px"]]
            ends = corner + scale * np.array([fields["targets_px"], gaze_px])
            shade = colour(0 if fields["passed"] else 1)
            axes.add_collection(LineCollection(list(ends.swapaxes(0, 1)), colors=shade))
            axes.plot(*ends[1].T, ".", color=shade, markersize=3)
        axes.plot(*ends[0].T, "+", color=INK, markersize=6, markeredgewidth=0.6)
    return figure
