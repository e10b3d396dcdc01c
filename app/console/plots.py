"""The console's door to pyqtgraph: plots in its colours that take neither keys nor drags."""

import os
from importlib import import_module
from typing import Any

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QSizePolicy

from . import theme
from .controls import font

# Left to itself, pyqtgraph may choose another Qt binding that happens to be installed.
os.environ["PYQTGRAPH_QT_LIB"] = "PyQt6"
pg: Any = import_module("pyqtgraph")


def make_plot(x_unit: str, y_unit: str) -> Any:
    plot = pg.PlotWidget(background=theme.PANEL, enableMenu=False)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setMinimumSize(120, 60)
    plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    bottom, left = plot.getAxis("bottom"), plot.getAxis("left")
    for axis in (bottom, left):
        axis.setPen(theme.DIM)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(tickFont=font(10), maxTickLevel=1, tickLength=3)
        axis.enableAutoSIPrefix(False)
    # The unit goes with each tick, since height is scarce on a laptop.
    bottom.tickStrings = lambda values, *_: [f"{value:zg} {x_unit}".strip() for value in values]
    bottom.setHeight(18)
    if y_unit:
        left.setLabel(y_unit, **{"color": theme.MUTED, "font-size": "10px"})
    left.setWidth(48 if y_unit else 32)
    plot.getPlotItem().setContentsMargins(0, 5, 0, 0)
    return plot


def add_curve(plot: Any, color: str, width: float = 1.0, dashed: bool = False) -> Any:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    pen = pg.mkPen(color, width=width, style=style)
    curve = pg.PlotCurveItem(pen=pen, antialias=True, connect="finite")
    plot.addItem(curve)
    return curve


def add_zero_lines(plot: Any) -> None:
    for angle in (0, 90):
        plot.addItem(pg.InfiniteLine(0, angle, pen=pg.mkPen(theme.DIM)), ignoreBounds=True)


def translucent(color: str, alpha: int) -> QColor:
    tint = QColor(color)
    tint.setAlpha(alpha)
    return tint
