"""The running RSA time course, worked out in a thread so that the traces never wait for it."""

import threading
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QTimer

from ....analysis.errors import AnalysisError
from ....analysis.online.updates import MAX_PATTERNS, Patterns
from .. import theme
from ..controls import Panel, column, label, row
from ..plots import add_curve, add_zero_lines, make_plot

MIN_WORDS = 12
_MAX_BAD_SHARE = 0.2
_POLL_MS = 250
_MAX_BUSY_SHARE = 0.05
_MAX_REST_S = 10.0


@dataclass(frozen=True)
class TimeCourse:
    n_words: int
    scores: NDArray[np.floating]


def running_rsa(patterns_uv: NDArray[np.floating], vectors: NDArray[np.floating]) -> TimeCourse:
    """One score a time for (n_words, n_times, n_channels) patterns in the order of reading.

    Neighbouring words have alike EEG and alike vectors for no reason of meaning, so their distance
    in the reading is partialled out.
    """
    from ....analysis.rsa.scores import RankedModels, pearson_products

    usable = np.isnan(patterns_uv[:, 0]).mean(axis=0) <= _MAX_BAD_SHARE
    patterns_uv = np.nan_to_num(patterns_uv[..., usable].astype(np.float32))
    order = np.arange(len(vectors), dtype=float)
    models = RankedModels([vectors], len(vectors), nuisance=[order])
    # One time at once, since compiled code holds up the drawing thread while it runs.
    products = (pearson_products(at_time[None]) for at_time in patterns_uv.swapaxes(0, 1))
    return TimeCourse(len(vectors), models.score(products)[0])


class RsaPanel(Panel):
    def __init__(self, vectors: NDArray[np.float32] | None) -> None:
        super().__init__()
        self._vectors = vectors
        self.has_model = vectors is not None
        self._patterns_uv: dict[int, NDArray[np.float16]] = {}
        self._times_ms = np.empty(0)
        self._is_stale = False
        self._worker: threading.Thread | None = None
        self._result: TimeCourse | str | None = None
        self._rest_until_s = 0.0
        self.status = label(f"From {MIN_WORDS} words on", "muted", elastic=True)
        self.plot = make_plot("ms", "Spearman ρ")
        self.plot.setRange(xRange=(-200, 1000), yRange=(-0.05, 0.1), padding=0)
        add_zero_lines(self.plot)
        self.curve = add_curve(self.plot, theme.GROUPS[2], 1.8)
        heading = row(label("RSA", "heading"), self.status, spacing=12)
        self.setLayout(column(heading, self.plot, spacing=2, margin=6))
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._attend)

    def add_patterns(self, patterns: Patterns) -> None:
        if self._vectors is None:
            return
        for word_row, pattern_uv in zip(patterns.rows, patterns.patterns_uv, strict=True):
            if np.isfinite(self._vectors[word_row]).all():
                self._patterns_uv.pop(word_row, None)
                self._patterns_uv[word_row] = pattern_uv
        self._patterns_uv = dict(list(self._patterns_uv.items())[-MAX_PATTERNS:])
        self._times_ms = 1000 * patterns.times_s
        self._is_stale = len(self._patterns_uv) >= MIN_WORDS
        if not self._timer.isActive():
            self._timer.start(_POLL_MS)

    def _attend(self) -> None:
        if self._worker and self._worker.is_alive():
            return
        result, self._result = self._result, None
        if isinstance(result, str):
            self.status.setText(result)
        elif result:
            self.status.setText(f"{result.n_words} words, not a test")
            self.curve.setData(self._times_ms, result.scores)
            reach = max(0.05, 1.1 * np.abs(np.nan_to_num(result.scores)).max())
            lowest = min(-reach / 3, 1.1 * np.nan_to_num(result.scores).min())
            self.plot.setRange(xRange=self._times_ms[[0, -1]], yRange=(lowest, reach), padding=0)
        if self._is_stale and time.monotonic() >= self._rest_until_s:
            self._is_stale = False
            self._worker = threading.Thread(
                target=self._work, args=(dict(self._patterns_uv),), name="rsa", daemon=True
            )
            self._worker.start()

    def _work(self, patterns_uv: dict[int, NDArray[np.float16]]) -> None:
        assert self._vectors is not None
        start_s = time.monotonic()
        try:
            stacked_uv = np.stack(list(patterns_uv.values()))
            self._result = running_rsa(stacked_uv, self._vectors[list(patterns_uv)])
        except AnalysisError as error:
            self._result = str(error)
        rest_s = min((time.monotonic() - start_s) / _MAX_BUSY_SHARE, _MAX_REST_S)
        self._rest_until_s = time.monotonic() + rest_s
