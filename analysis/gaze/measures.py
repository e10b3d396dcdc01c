"""Reading measures for each word, computed for all pages at once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .scan_paths import ScanPaths

MEASURES = {
    "n_fixations": "Fixations",
    "ffd_ms": "First fixation duration",
    "sfd_ms": "Single fixation duration",
    "gd_ms": "Gaze duration",
    "gpt_ms": "Go-past time",
    "trt_ms": "Total reading time",
    "mean_fixation_ms": "Mean fixation duration",
    "pupil": "Pupil size",
    "skipped": "Skipped",
}


def reading_measures(paths: ScanPaths) -> pd.DataFrame:
    """The words, with MEASURES. Fixations on no word are passed over.

    A page on which no word was fixated has no measures: the tracker failed, nothing was skipped.
    """
    rows = paths.word_rows()
    on_word, viewings = rows >= 0, paths.fixations["viewing"].to_numpy()
    durations_ms, pupils = (
        paths.fixations[name].to_numpy(float)[on_word] for name in ("duration_ms", "pupil")
    )
    measures = pd.DataFrame(
        word_measures(rows[on_word], durations_ms, pupils, len(paths.words)), paths.words.index
    ).astype({"n_fixations": "Int64", "skipped": "boolean"})
    was_read = np.isin(paths.words["viewing"].to_numpy(), viewings[on_word])
    if not was_read.all():
        measures.loc[~was_read] = np.nan
    return pd.concat([paths.words, measures], axis=1)


def word_measures(
    rows: NDArray[np.intp], durations_ms: NDArray, pupils: NDArray, n_words: int
) -> dict[str, NDArray]:
    """`rows` numbers the fixated words in reading order, and goes on counting from page to page."""
    furthest = np.maximum.accumulate(rows)
    is_entry = np.diff(furthest, prepend=-1) > 0
    in_first_pass = first_pass(rows)

    def total(words: NDArray, values: NDArray | None = None) -> NDArray:
        return np.bincount(words, values, n_words)

    def ratio(above: NDArray, below: NDArray) -> NDArray:
        return above / np.where(below > 0, below, np.nan)

    n_fixations, trt_ms = total(rows), total(rows, durations_ms)
    n_first = total(rows[in_first_pass])
    unless_skipped = np.where(n_first > 0, 1, np.nan)
    ffd_ms = total(rows[is_entry], durations_ms[is_entry]) * unless_skipped
    has_pupil = np.isfinite(pupils)
    return {
        "n_fixations": n_fixations,
        "ffd_ms": ffd_ms,
        "sfd_ms": np.where(n_first == 1, ffd_ms, np.nan),
        "gd_ms": total(rows[in_first_pass], durations_ms[in_first_pass]) * unless_skipped,
        "gpt_ms": total(furthest, durations_ms) * unless_skipped,
        "trt_ms": trt_ms,
        "mean_fixation_ms": ratio(trt_ms, n_fixations),
        "pupil": ratio(total(rows[has_pupil], pupils[has_pupil]), total(rows[has_pupil])),
        "skipped": n_first == 0,
    }


def first_pass(rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The fixations of a word's first unbroken run, if no later word was fixated before it."""
    is_new_run = np.diff(rows, prepend=-1) != 0
    is_entry = np.diff(np.maximum.accumulate(rows), prepend=-1) > 0
    return is_entry[is_new_run][np.cumsum(is_new_run) - 1]
