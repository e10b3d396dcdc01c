"""The electrodes on a head. Shape tells a fault, and colour only repeats it."""

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QEvent, QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PyQt6.QtWidgets import QSizePolicy, QWidget
from scipy.spatial import KDTree

from ....analysis.quality.rules import HUM_LIMIT_UV, NOISE_LIMIT_UV, OFFSET_LIMIT_UV
from .. import theme
from ..controls import font
from ..electrodes import ElectrodeStates
from ..head import head_points, paint_outline
from ..plots import pg, translucent

FIGURES = {
    "hum_uv": (HUM_LIMIT_UV, f"{HUM_LIMIT_UV} µV"),
    "noise_uv": (2 * NOISE_LIMIT_UV, f"{2 * NOISE_LIMIT_UV} µV"),
    "offset_uv": (OFFSET_LIMIT_UV, f"±{OFFSET_LIMIT_UV // 1000} mV"),
}
"""The fields of `Quality` that can colour the map, each with the top of its scale."""

_MAX_RADIUS = 20
_NAMED_RADIUS = 9
_SPARE_ROW = 34
_GOOD = "#2f6f96"


class HeadMap(QWidget):
    """Channels without a position stand in rows below the head, or fill the whole map."""

    def __init__(self, states: ElectrodeStates) -> None:
        super().__init__()
        self._states = states
        channels = [states.stream.channels[pick] for pick in states.stream.picks("eeg", "eog")]
        self._names = [channel.name for channel in channels]
        self._on_head = head_points(channels)
        self._figure = self._pointed_at = ""
        self._shown: object = None
        self._colors = pg.colormap.get("cividis").getLookupTable(nPts=32, mode="qcolor")
        self.setMinimumSize(240, 120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMouseTracking(True)
        states.changed.connect(self._update_if_changed)
        states.selection_changed.connect(self.update)

    def colour_by(self, figure: str) -> None:
        """A key of `FIGURES`, or "" for faults alone."""
        self._figure = figure
        self.update()

    def point_of(self, name: str) -> QPointF:
        return QPointF(*self._lay_out()[0][self._names.index(name)])

    def mousePressEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self._names:
            self._states.select(self._name_at(a0.position()))

    def mouseMoveEvent(self, a0: QMouseEvent | None) -> None:
        if a0 and self._names and (name := self._name_at(a0.position())) != self._pointed_at:
            self._pointed_at = name
            self.update()

    def leaveEvent(self, a0: QEvent | None) -> None:
        self._pointed_at = ""
        self.update()

    def paintEvent(self, a0: QPaintEvent | None) -> None:
        if not self._names:
            return
        points, centre, head_radius = self._lay_out()
        spacing = np.percentile(KDTree(points).query(points, k=2)[0][:, 1].clip(max=100), 15)
        radius = float(np.clip(0.46 * spacing, 3.5, _MAX_RADIUS))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(font(13))
            painter.setPen(QColor(theme.TEXT))
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignRight, self._pointed_at)
            painter.setFont(font(12 if radius > 17 else 10 if radius > 13 else 9))
            if head_radius:
                paint_outline(painter, centre, head_radius)
            if self._figure:
                self._paint_scale(painter)
            electrodes = zip(self._names, points, self._fills(), strict=True)
            bad = {*self._states.faults, *self._states.marked}
            # Those that stand out come last, on top of their neighbours.
            ranked = sorted(electrodes, key=lambda e: (e[0] in bad, e[0] == self._states.selected))
            for name, point, fill in ranked:
                self._paint_electrode(painter, name, QPointF(*point), radius, fill)

    def _update_if_changed(self) -> None:
        states = self._states
        shown = (set(states.faults), states.marked, self._fills())
        if shown != self._shown:
            self._shown = shown
            self.update()

    def _name_at(self, point: QPointF) -> str:
        offsets = self._lay_out()[0] - (point.x(), point.y())
        return self._names[np.linalg.norm(offsets, axis=1).argmin()]

    def _lay_out(self) -> tuple[NDArray[np.float64], QPointF, float]:
        """Each electrode's place, then the head's centre and radius (0 for no head)."""
        width, height = self.width(), self.height()
        spare = np.flatnonzero(np.isnan(self._on_head[:, 0]))
        has_head = len(spare) < len(self._names)
        per_row = max(1, width // _SPARE_ROW)
        if not has_head:
            per_row = int(np.ceil(np.sqrt(len(spare) * width / height)))
        n_rows = -(-len(spare) // per_row)
        spare_height = min(n_rows * _SPARE_ROW, height / 3) if has_head else height
        radius = min(width / 2.2, (height - spare_height) / 2.14)
        centre = QPointF(width / 2, (height - spare_height) / 2 + 0.05 * radius)
        points = self._on_head * radius + (centre.x(), centre.y())
        down, across = np.divmod(np.arange(len(spare)), per_row)
        points[spare, 0] = (across + 0.5) * width / per_row
        points[spare, 1] = height - spare_height + (down + 0.5) * spare_height / max(n_rows, 1)
        return points, centre, radius

    def _fills(self) -> list[QColor]:
        quality = self._states.quality
        if quality is None or not self._figure:
            return [QColor(_GOOD if quality else theme.RAISED)] * len(self._names)
        shares = np.abs(getattr(quality, self._figure)) / FIGURES[self._figure][0]
        return [self._colors[i] for i in (np.minimum(shares, 1) * 31).astype(int)]

    def _paint_electrode(
        self, painter: QPainter, name: str, point: QPointF, radius: float, fill: QColor
    ) -> None:
        states = self._states
        is_marked, is_faulty = name in states.marked, name in states.faults
        painter.setPen(Qt.PenStyle.NoPen)
        if is_marked:
            painter.setPen(QPen(QColor(theme.MUTED), 2))
            for slant in (QPointF(0.6, 0.6), QPointF(0.6, -0.6)):
                painter.drawLine(point - slant * radius, point + slant * radius)
        elif is_faulty:
            painter.setBrush(QColor(theme.ORANGE))
            corners = (QPointF(0, -1.15), QPointF(1.1, 0.8), QPointF(-1.1, 0.8))
            painter.drawPolygon(*(point + corner * max(radius * 0.85, 7) for corner in corners))
        else:
            painter.setBrush(fill)
            painter.drawEllipse(point, radius, radius)
        if name == states.selected:
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.setPen(QPen(QColor("white"), 2))
            painter.drawEllipse(point, radius + 2, radius + 2)

        box = QRectF(0, 0, painter.fontMetrics().horizontalAdvance(name[:6]) + 4, 12)
        box.moveCenter(point)
        if radius >= _NAMED_RADIUS and not (is_marked or is_faulty):
            painter.setPen(QColor("black" if fill.lightness() > 120 else "white"))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name[:6])
        elif look := states.look(name):
            top = point.y() + max(0.8 * radius, 6)
            box.moveTop(top if top + 12 < self.height() else 2 * point.y() - top - 14)
            painter.fillRect(box, translucent(theme.PANEL, 210))
            painter.setPen(QColor(theme.MUTED if is_marked else look[0]))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name[:6])

    def _paint_scale(self, painter: QPainter) -> None:
        for index, color in enumerate(self._colors):
            painter.fillRect(2 * index, 0, 2, 6, color)
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(0, 17, f"0 to {FIGURES[self._figure][1]}")
