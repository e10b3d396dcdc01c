"""The head seen from above, as both scalp maps draw it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor, QPainter, QPen

from ...analysis.electrodes import MIN_PLACED, flat_positions
from ...hardware.stream import Channel
from . import theme


def head_points(channels: Sequence[Channel]) -> NDArray[np.float64]:
    """(n_channels, 2) within the unit circle, y down the screen; NaN without a position."""
    points = np.full((len(channels), 2), np.nan)
    placed = [i for i, c in enumerate(channels) if c.kind == "eeg" and c.position_m]
    if len(placed) >= MIN_PLACED:
        flat = flat_positions(np.array([channels[index].position_m for index in placed]))
        radii = np.maximum(np.linalg.norm(flat, axis=1), 1e-9)
        # The few lowest electrodes are drawn closer in, or they would crowd all the others.
        knee = max(np.percentile(radii, 85), 0.95)
        shown = np.interp(radii, (0, knee, max(radii.max(), 1.1 * knee)), (0, 0.83, 0.95))
        points[placed] = flat * (1, -1) * (shown / radii)[:, None]
    return points


def paint_outline(painter: QPainter, centre: QPointF, radius: float) -> None:
    """The head, with the nose up; it needs a tenth of the radius to spare."""
    painter.setPen(QPen(QColor(theme.DIM), 1.5))
    painter.drawEllipse(centre, radius, radius)
    nose = [centre + QPointF(x, y) * radius for x, y in ((-0.12, -0.99), (0, -1.1), (0.12, -0.99))]
    painter.drawPolyline(*nose)
    for side in (-1, 1):
        ear = QRectF(0, 0, 0.12 * radius, 0.32 * radius)
        ear.moveCenter(centre + QPointF(side * radius, 0))
        painter.drawArc(ear, -side * 90 * 16, 180 * 16)
