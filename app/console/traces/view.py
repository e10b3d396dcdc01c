"""The widget that shows a sweep, with channel names, word onsets and gaps around it."""

from typing import NamedTuple, cast

import numpy as np
from PyQt6.QtCore import QPointF, QRect, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from .. import theme
from ..controls import font
from ..plots import translucent
from .history import History, Onset, read_all
from .sweep import ERASED_COLUMNS, Sweep, lay_out_rows

_GUTTER = 64
_WORD_LINE = 15
_AXIS = 16
_MIN_NAME_PIXELS = 8
_MAX_WORD_WIDTH = 140
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Highlight(NamedTuple):
    color: str
    sign: str = ""
    """Stands before the channel's name."""
    is_confined: bool = False


class TraceView(QWidget):
    """Call `advance` when samples have come; it repaints only what they changed."""

    picked = pyqtSignal(int)
    """The index of the channel that was clicked."""

    def __init__(self, history: History, annotated: bool = True) -> None:
        super().__init__()
        self.history = history
        self.picks: list[int] = []
        self.span_s = 10.0
        self.uv_per_row = 100.0
        self.sweep: Sweep | None = None
        self.painted_s = -np.inf
        """The time of the newest sample that has been painted."""
        self._annotated = annotated
        self._highlights: dict[int, Highlight] = {}
        self._cursor = history.filtered.cursor()
        self._drawn_s = -np.inf
        self._origin_s: float | None = None
        self._onsets: list[Onset] = []
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(200, 120 if annotated else 40)

    @property
    def area(self) -> QRect:
        """Where the traces are."""
        if not self._annotated:
            return self.rect()
        return self.rect().adjusted(_GUTTER, 2 * _WORD_LINE + 2, 0, -_AXIS)

    def row_centres(self) -> np.ndarray:
        return self.area.top() + lay_out_rows(self.area.height(), len(self.picks))[0]

    def show_channels(self, picks: list[int], span_s: float, uv_per_row: float) -> None:
        """Draws everything afresh, as is needed too after a change of filter or reference."""
        self.picks, self.span_s, self.uv_per_row = picks, span_s, uv_per_row
        self.sweep = None
        self.update()

    def set_highlights(self, highlights: dict[int, Highlight]) -> None:
        """By channel. What is drawn already keeps its look, which shows when a fault began."""
        if highlights != self._highlights:
            self._highlights = highlights
            if self.sweep:
                self._highlight(self.sweep)
            self.update(0, 0, self.area.left(), self.height())

    def advance(self) -> None:
        if self.history.newest_s is None or not self.picks or not self.isVisible():
            return
        sweep = self.sweep or self._start_sweep(self.history.newest_s)
        for chunk in read_all(self._cursor):
            values_uv = self.history.referenced(chunk.samples, self.picks)
            self._update_columns(sweep, sweep.draw(values_uv, chunk.times_s, chunk.after_gap))
            self._drawn_s = chunk.times_s[-1]
        if self._annotated:
            self._update_onsets(sweep)

    def resizeEvent(self, a0: QResizeEvent | None) -> None:
        self.sweep = None

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self.picks:
            self.picked.emit(self.picks[np.abs(self.row_centres() - a0.position().y()).argmin()])

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        assert a0
        if self.sweep is None:
            self.advance()
        area, region = self.area, a0.region()
        with QPainter(self) as painter:
            painter.fillRect(a0.rect(), QColor(theme.BACKGROUND))
            if sweep := self.sweep:
                image_format = QImage.Format.Format_RGB32
                image = QImage(
                    cast(bytes, sweep.pixels.data), sweep.width, sweep.height, image_format
                )
                image.setDevicePixelRatio(self.devicePixelRatioF())
                painter.drawImage(area.topLeft(), image)
                self._paint_events(painter, sweep, a0.rect())
                self.painted_s = self._drawn_s
            if self._annotated and region.intersects(QRect(0, 0, _GUTTER, self.height())):
                self._paint_names(painter)
            if self._annotated and a0.rect().bottom() > area.bottom():
                self._paint_axis(painter)

    def _start_sweep(self, newest_s: float) -> Sweep:
        size = self.area.size() * self.devicePixelRatioF()
        background = np.full(size.width(), QColor(theme.BACKGROUND).rgb(), np.uint32)
        seconds = np.arange(np.ceil(self.span_s))
        background[(seconds / self.span_s * size.width()).astype(int)] = QColor(theme.GRID).rgb()
        self._cursor = self.history.latest(self.history.filtered, self.span_s)
        if self._origin_s is None:
            self._origin_s = newest_s - self.history.raw.n_written / self.history.stream.rate_hz
        self.sweep = Sweep(
            (size.width(), size.height()),
            len(self.picks),
            self.span_s,
            self.uv_per_row,
            self._origin_s,
            background,
        )
        self._highlight(self.sweep)
        self.update()
        return self.sweep

    def _highlight(self, sweep: Sweep) -> None:
        looks = [self._highlights.get(p) or Highlight(theme.TRACES[p % 2]) for p in self.picks]
        sweep.set_colors([QColor(look.color).rgb() & 0xFFFFFF for look in looks])
        sweep.confine([look.is_confined for look in looks])

    def _x(self, sweep: Sweep, column: float) -> float:
        return self.area.left() + column % sweep.width / self.devicePixelRatioF()

    def _update_columns(self, sweep: Sweep, columns: range) -> None:
        area = self.area
        for xs in sweep.x_ranges(columns):
            left = max(area.left(), int(self._x(sweep, xs.start)) - 2)
            width = int(len(xs) / self.devicePixelRatioF()) + 5
            self.update(left, area.top(), width, area.height())

    def _oldest_s(self, sweep: Sweep) -> float:
        return self._drawn_s - self.span_s * (1 - ERASED_COLUMNS / sweep.width)

    def _update_onsets(self, sweep: Sweep) -> None:
        oldest_s = self._oldest_s(sweep)
        gaps = [
            Onset(start_s, f"gap {max(stop_s - start_s, 0):.3g} s", False)
            for start_s, stop_s in self.history.gaps_s
            if start_s > oldest_s
        ]
        onsets = [o for o in self.history.onsets if oldest_s < o.time_s <= self._drawn_s] + gaps
        if onsets != self._onsets:
            for onset in set(onsets) ^ set(self._onsets):
                column = int(sweep.position(onset.time_s))
                self._update_columns(sweep, range(column, column + 1))
            self._onsets = onsets
            self.update(_GUTTER, 0, self.width(), self.area.top())

    def _paint_events(self, painter: QPainter, sweep: Sweep, dirty: QRect) -> None:
        area, oldest_s = self.area, self._oldest_s(sweep)

        def paint_span(start: int, stop: int, color: QColor) -> None:
            for xs in sweep.x_ranges(range(start, stop)):
                width = len(xs) / self.devicePixelRatioF()
                painter.fillRect(
                    QRectF(self._x(sweep, xs.start), area.top(), width, area.height()), color
                )

        for start_s, stop_s in self.history.gaps_s:
            if oldest_s < stop_s <= self._drawn_s:
                start, stop = sweep.position(np.array([max(start_s, oldest_s), stop_s])).astype(int)
                paint_span(min(start, stop - 2), stop, translucent(theme.RED, 130))
        if sweep.newest_column is not None:
            paint_span(sweep.newest_column + 2, sweep.newest_column + 3, QColor(theme.TEXT))
        painter.setFont(font(12))
        free_from = [0.0, 0.0]
        placed = [(self._x(sweep, float(sweep.position(o.time_s))), o) for o in self._onsets]
        for x, onset in sorted(placed, key=lambda pair: pair[0]):
            color = theme.YELLOW if onset.is_word else theme.MUTED
            top = area.top()
            line = next((line for line in (1, 0) if free_from[line] < x), None)
            if line is not None and dirty.top() < area.top():
                metrics, top = painter.fontMetrics(), line * _WORD_LINE + 2
                text = metrics.elidedText(onset.text, Qt.TextElideMode.ElideRight, _MAX_WORD_WIDTH)
                free_from[line] = x + metrics.horizontalAdvance(text) + 8
                painter.setPen(QColor(color))
                painter.drawText(QRectF(x + 3, top, _MAX_WORD_WIDTH, _WORD_LINE), _LEFT, text)
            painter.fillRect(QRect(int(x), top, 1, area.bottom() - top), translucent(color, 80))

    def _paint_names(self, painter: QPainter) -> None:
        area, names = self.area, self.history.stream.names
        centres, row_height = lay_out_rows(area.height(), len(self.picks))
        every = int(np.ceil(_MIN_NAME_PIXELS / row_height))
        painter.setFont(font(int(min(row_height * every + 1, 12))))
        marked = [row for row, pick in enumerate(self.picks) if pick in self._highlights]
        for row, pick in enumerate(self.picks):
            is_crowded = row % every or any(abs(row - other) < every for other in marked)
            if row in marked or not is_crowded:
                color, sign, _ = self._highlights.get(pick) or Highlight(theme.MUTED)
                text = painter.fontMetrics().elidedText(
                    f"{sign} {names[pick]}".strip(), Qt.TextElideMode.ElideMiddle, _GUTTER - 6
                )
                box = QRectF(0, area.top() + centres[row] - 8, _GUTTER - 6, 16)
                painter.setPen(QColor(color))
                painter.drawText(box, _RIGHT, text)

    def _paint_axis(self, painter: QPainter) -> None:
        area = self.area
        painter.setFont(font(10))
        painter.setPen(QColor(theme.MUTED))
        for second in range(0, int(np.ceil(self.span_s)), 1 if self.span_s <= 10 else 5):
            x = area.left() + second / self.span_s * area.width()
            painter.drawText(QPointF(x, self.height() - 3), f"{second} s")
