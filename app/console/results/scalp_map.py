"""A value for each electrode, spread over the head in red and blue."""

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QBrush, QColor, QImage, QMouseEvent, QPainter, QPaintEvent, QPen, QTransform
from PyQt6.QtWidgets import QWidget
from scipy.interpolate import RBFInterpolator

from ....analysis.electrodes import MIN_PLACED
from .. import theme
from ..controls import font
from ..electrodes import ElectrodeStates
from ..head import head_points, paint_outline
from ..plots import pg

_PIXELS = 40
_LINE = 14
_STOPS = ("#2166ac", "#92c5de", "#f7f7f7", "#f4a582", "#b2182b")


class ScalpMap(QWidget):
    """A click chooses the nearest electrode. Without positions there is no map."""

    def __init__(self, states: ElectrodeStates) -> None:
        super().__init__()
        self._states = states
        points = head_points(states.stream.channels)
        placed = np.flatnonzero(np.isfinite(points[:, 0]))
        self._names, self._points = [states.stream.names[i] for i in placed], points[placed]
        self._colors = pg.ColorMap(None, _STOPS).getLookupTable(nPts=255, alpha=False)
        self._used = np.zeros(len(placed), bool)
        self._weights = np.empty(0)
        self._image: QImage | None = None
        self.values_uv = np.full(len(placed), np.nan)
        self.captions = ("", "")
        self.setMinimumWidth(130)
        if not self._names:
            self.hide()
        states.selection_changed.connect(self.update)

    def show_values(self, values_uv: dict[str, float], what: str, when: str) -> None:
        self.values_uv = np.array([values_uv.get(name, np.nan) for name in self._names])
        # A channel that has gone bad holds only the few epochs from before, and would stand out.
        bad = {*self._states.marked, *self._states.faults}
        used = np.isfinite(self.values_uv) & ~np.isin(self._names, list(bad))
        if used.sum() < MIN_PLACED:
            return
        if not np.array_equal(used, self._used):
            self._used, self._weights = used, _spreading_weights(self._points[used])
        reach_uv = max(np.abs(self.values_uv[used]).max(), 0.1)
        shares = np.clip(self._weights @ self.values_uv[used] / reach_uv, -1, 1)
        pixels = np.ascontiguousarray(self._colors[(127 * (1 + shares)).astype(int)])
        rgb = QImage.Format.Format_RGB888
        self._image = QImage(pixels.tobytes(), _PIXELS, _PIXELS, 3 * _PIXELS, rgb).copy()
        self.captions = (what, f"{when}, red +{reach_uv:.1f} µV")
        self.update()

    def point_of(self, name: str) -> QPointF:
        centre, radius = self._head()
        return centre + QPointF(*self._points[self._names.index(name)]) * radius

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0:
            click = a0.position()
            self._states.select(
                min(self._names, key=lambda name: (self.point_of(name) - click).manhattanLength())
            )

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        centre, radius = self._head()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(Qt.PenStyle.NoPen)
            if self._image:
                brush, scale = QBrush(self._image), 2 * radius / (_PIXELS - 2)
                corner = centre - QPointF(1, 1) * scale * _PIXELS / 2
                brush.setTransform(QTransform(scale, 0, 0, scale, corner.x(), corner.y()))
                painter.setBrush(brush)
                painter.drawEllipse(centre, radius, radius)
            painter.setPen(QPen(QColor("#404040" if self._image else theme.DIM), 2))
            painter.drawPoints(*(centre + QPointF(x, y) * radius for x, y in self._points))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self._states.selected in self._names:
                painter.drawEllipse(self.point_of(self._states.selected), 5, 5)
            paint_outline(painter, centre, radius)
            painter.setFont(font(10))
            painter.setPen(QColor(theme.MUTED))
            for line, caption in enumerate(self.captions):
                box = QRectF(0, self.height() - (2 - line) * _LINE, self.width(), _LINE)
                metrics, elide = painter.fontMetrics(), Qt.TextElideMode.ElideRight
                text = metrics.elidedText(caption, elide, self.width())
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _head(self) -> tuple[QPointF, float]:
        height = self.height() - 2 * _LINE
        radius = min(self.width(), height) / 2.2
        return QPointF(self.width() / 2, height / 2 + 0.04 * radius), radius


def _spreading_weights(points: np.ndarray) -> np.ndarray:
    """(n_pixels, n_points), for an image that reaches one pixel past the head."""
    steps = (np.arange(_PIXELS) + 0.5 - _PIXELS / 2) * 2 / (_PIXELS - 2)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    return RBFInterpolator(points, np.eye(len(points)), kernel="linear", smoothing=1e-3)(grid)
