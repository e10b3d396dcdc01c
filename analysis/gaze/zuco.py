"""Reads the result files of ZuCo 1.0 (MATLAB v7) and 2.0 (v7.3)."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...stimuli.tasks import NORMAL, TASK_SPECIFIC
from ..errors import AnalysisError
from .fixations import fixation_table
from .scan_paths import Page

RATE_HZ = 500.0
_REMOVED = "1 8 14 17 21 25 32 48 49 56 63 68 73 81 88 94 99 107 113 119 125 126 127 128"
CHANNELS = (*(f"E{n}" for n in range(1, 129) if str(n) not in _REMOVED.split()), "Cz")
_NAME = re.compile(r"results[_ ]?([a-z0-9]+)_(SR|NR|TSR)\b", re.IGNORECASE)
# Most of a file's fields are stored bands, which lack delta and are computed again.
_IGNORED = [
    f"{measure}_{band}{half}{variant}"
    for measure in ("mean", "FFD", "GD", "GPT", "TRT", "SFD")
    for band in "tabg"
    for half in "12"
    for variant in ("", "_diff", "_sec", "_diff_sec")
]


@dataclass(frozen=True)
class Sentence:
    page: Page
    """A fixation's `onset_s` counts from the start of `eeg_uv`, and is NaN if it was rejected."""
    eeg_uv: NDArray[np.float32]
    """(105, n_samples), already preprocessed by the authors; empty if there is none."""


def is_zuco_file(path: Path) -> bool:
    return path.suffix.lower() == ".mat" and bool(_NAME.match(path.name))


def participant_and_task(path: Path) -> tuple[str, str]:
    if not (match := _NAME.match(path.name)):
        raise AnalysisError(
            f"{path.name} does not say whose reading of which task it is. Keep ZuCo's own name "
            "for the file, such as resultsZAB_NR.mat."
        )
    return match[1].upper(), match[2].upper()


def read_zuco(path: Path) -> list[Sentence]:
    """The sentences that have words. A text's id is its task and its number, as in NR_12."""
    from pymatreader import read_mat

    task = participant_and_task(path)[1]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            content = read_mat(path, ["sentenceData"], _IGNORED)
    except Exception as error:  # SciPy and h5py raise many kinds on a damaged file.
        raise AnalysisError(f"{path.name} cannot be read as a MATLAB file ({error}).") from error
    try:
        sentences = _records(content["sentenceData"])
        found = [_sentence(own, f"{task}_{n}", task) for n, own in enumerate(sentences, start=1)]
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise AnalysisError(
            f"{path.name} is not laid out as ZuCo's results are ({type(error).__name__}: {error})."
        ) from error
    return [sentence for sentence in found if sentence]


def _records(struct: Any) -> list[dict[str, Any]]:
    """A struct array comes as a dict of lists, but as a plain dict if it has one element."""
    if isinstance(struct, list):
        return [own for own in struct if isinstance(own, dict)]
    if not isinstance(struct, dict):
        return []
    if isinstance(struct["content"], str):
        return [struct]
    count = len(struct["content"])
    columns = {name: list(own) for name, own in struct.items() if np.iterable(own)}
    return [
        {name: own[index] for name, own in columns.items() if len(own) == count}
        for index in range(count)
    ]


def _sentence(fields: dict[str, Any], text_id: str, task: str) -> Sentence | None:
    words = _records(fields["word"])
    if not words:
        return None
    eeg_uv = _matrix(fields.get("rawData"))
    if len(eeg_uv) != len(CHANNELS):
        eeg_uv = np.empty((len(CHANNELS), 0))
    rows = [row for n, word in enumerate(words, start=1) for row in _fixations(word, n, eeg_uv)]
    rows = np.array(sorted(rows, key=lambda row: row[0])).reshape(-1, 7)
    fixations = fixation_table(rows[:, 2:]).assign(position=rows[:, 1].astype(int))
    boxes_px = _matrix(fields.get("wordbounds"))
    if boxes_px.shape != (len(words), 4):
        boxes_px = (
            boxes_px.T if boxes_px.shape == (4, len(words)) else np.full((len(words), 4), np.nan)
        )
    texts = [str(word["content"]) for word in words]
    columns = {"task": TASK_SPECIFIC if task == "TSR" else NORMAL}
    return Sentence(Page(text_id, texts, boxes_px, fixations, columns), eeg_uv.astype(np.float32))


def _fixations(word: dict[str, Any], position: int, eeg_uv: NDArray) -> Iterator[list[float]]:
    """Each one's number in the sentence, position, onset, duration, x, y and pupil size."""
    numbers = _matrix(word["fixPositions"]).ravel()
    gazes, segments = _cells(word.get("rawET")), _cells(word.get("rawEEG"))
    for index, number in enumerate(numbers[np.isfinite(numbers)]):
        gaze, segment = (
            own[index] if index < len(own) else _matrix(None) for own in (gazes, segments)
        )
        # Durations are counted in samples, whatever unit a release stores its measures in.
        n_samples = max(gaze.shape[1], segment.shape[1])
        duration_ms = 1000 * n_samples / RATE_HZ if n_samples > 1 else np.nan
        place = gaze[1:4].mean(axis=1) if len(gaze) >= 4 else np.full(3, np.nan)
        yield [number, position, _onset_s(segment, eeg_uv), duration_ms, *place]


def _onset_s(segment_uv: NDArray, eeg_uv: NDArray) -> float:
    """The files give no onsets, but a fixation's EEG is a stretch of its sentence's."""
    if len(segment_uv) != len(eeg_uv) or not segment_uv.size:
        return np.nan
    for start in np.flatnonzero(np.abs(eeg_uv[0] - segment_uv[0, 0]) < 1e-3):
        if np.allclose(eeg_uv[:, start], segment_uv[:, 0], rtol=0, atol=1e-3):
            return start / RATE_HZ
    return np.nan


def _cells(value: Any) -> list[NDArray]:
    """A cell array with one element comes as that element."""
    is_one = (
        not isinstance(value, list) and np.asarray(value).dtype != object and np.ndim(value) < 3
    )
    return [_matrix(own) for own in ([value] if is_one or value is None else value)]


def _matrix(value: Any) -> NDArray:
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return np.empty((0, 0)) if value is None else np.atleast_2d(np.asarray(value, float))
