"""Scan paths: the words that were on the screen, and the fixations on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .fixations import fixation_table
from .lines import assign_lines

BOX = ["left_px", "top_px", "right_px", "bottom_px"]
MAX_MISS_HEIGHTS = 1.25
"""A fixation further than this many box heights from the middle of its line is on no word."""
MAX_OVERSHOOT_HEIGHTS = 0.5
NO_WORD = 0


@dataclass(frozen=True)
class Page:
    """One viewing of one text."""

    text_id: str
    words: Sequence[str]
    boxes_px: NDArray
    """(n_words, 4): left, top, right and bottom, in reading order."""
    fixations: pd.DataFrame
    """In order of time, as `detect_fixations` gives them, and with `position` if that is known."""
    columns: dict[str, Any]
    """What holds for the whole page, such as `task`, and `part` and `shown_s` in the EEG."""


@dataclass(frozen=True, eq=False)
class ScanPaths:
    """`viewing` numbers the pages from 0, since a text may be shown twice."""

    words: pd.DataFrame
    """`viewing`, `text_id`, `position`, `word`, the box, and the pages' own columns."""
    fixations: pd.DataFrame
    """`viewing`, `text_id`, `position` (NO_WORD if on none), times, place, the pages' columns."""

    @classmethod
    def of(cls, pages: Sequence[Page]) -> "ScanPaths":
        shared = pd.DataFrame(
            [{"viewing": n, "text_id": p.text_id, **p.columns} for n, p in enumerate(pages)],
            columns=None if pages else ["viewing", "text_id"],
        )

        def rows(counts: list[int]) -> pd.DataFrame:
            return shared.loc[np.repeat(shared.index, counts)].reset_index(drop=True)

        words = rows([len(page.words) for page in pages])
        words.insert(2, "position", words.groupby("viewing").cumcount() + 1)
        words.insert(3, "word", [word for page in pages for word in page.words])
        words[BOX] = np.vstack([np.empty((0, 4)), *(page.boxes_px for page in pages)])
        tables = [page.fixations for page in pages] or [fixation_table(np.empty((0, 5)))]
        own = pd.concat(tables, ignore_index=True)
        if "position" not in own:
            own["position"] = np.concatenate([np.empty(0, int), *map(_positions, pages)])
        fixations = pd.concat([rows([len(page.fixations) for page in pages]), own], axis=1)
        fixations.insert(2, "position", fixations.pop("position").astype(int))
        return cls(words, fixations)

    def word_rows(self) -> NDArray[np.intp]:
        """Each fixation's row in `words`, or -1."""
        firsts = np.searchsorted(self.words["viewing"], self.fixations["viewing"])
        positions = self.fixations["position"].to_numpy()
        return np.where(positions == NO_WORD, -1, firsts + positions - 1)

    def only(self, viewings: Sequence[int] | NDArray) -> "ScanPaths":
        tables = self.words, self.fixations
        return ScanPaths(*(t[t["viewing"].isin(viewings)].reset_index(drop=True) for t in tables))


def fixations_between(
    fixations: pd.DataFrame, start_s: float, end_s: float, with_ongoing: bool = False
) -> pd.DataFrame:
    """Those that began while a page was up, cut to its time, or also one that had begun before."""
    first, stop = np.searchsorted(fixations["onset_s"].to_numpy(), (start_s, end_s))
    rows = fixations.iloc[max(first - with_ongoing, 0) : stop].to_numpy(copy=True)
    ends_s = np.minimum(rows[:, 0] + rows[:, 1] / 1000, end_s)
    rows[:, 0] = np.maximum(rows[:, 0], start_s)
    rows[:, 1] = (1000 * (ends_s - rows[:, 0])).round(3)
    return fixation_table(rows[rows[:, 1] > 0])


def locate_words(x_px: NDArray, y_px: NDArray, boxes_px: NDArray) -> NDArray[np.intp]:
    """The position, from 1, of the word under each of one page's fixations, or NO_WORD."""
    left, top, right, bottom = boxes_px.T
    middles, height_px = (top + bottom) / 2, np.median(bottom - top)
    starts = np.flatnonzero(np.abs(np.diff(middles, prepend=-np.inf)) > height_px / 2)
    line_of_word = np.searchsorted(starts, np.arange(len(left)), "right") - 1
    lines_px = np.column_stack(
        [np.minimum.reduceat(left, starts), np.maximum.reduceat(right, starts), middles[starts]]
    )
    moves = np.diff(left)[np.diff(line_of_word) == 0]
    lines, misses_px = assign_lines(x_px, y_px, lines_px, right_to_left=moves.sum() < 0)
    outside_px = np.maximum(left - x_px[:, None], x_px[:, None] - right + 1e-6)
    outside_px[lines[:, None] != line_of_word] = np.inf
    is_on_text = np.abs(misses_px) <= MAX_MISS_HEIGHTS * height_px
    is_on_text &= outside_px.min(axis=1) <= MAX_OVERSHOOT_HEIGHTS * height_px
    return np.where(is_on_text, outside_px.argmin(axis=1) + 1, NO_WORD)


def _positions(page: Page) -> NDArray[np.intp]:
    x_px, y_px = (page.fixations[name].to_numpy(float) for name in ("x_px", "y_px"))
    return locate_words(x_px, y_px, page.boxes_px)
