"""Where the eyes have been in the last two seconds, and how often the tracker lost them."""

import numpy as np
from PyQt6.QtCore import QTimer

from ...live.messages import Gaze
from .. import theme
from ..controls import Panel, column, label, restyle, row
from ..plots import add_curve, make_plot, pg

_TRAIL_S = 2.0
_MEMORY_S = 10.0
_MAX_POINTS = 240
_REDRAW_MS = 80
_MAX_LOST_SHARE = 0.25


class GazePanel(Panel):
    """Trackers use pixels or shares of the screen, so the axes grow to fit; y runs downwards."""

    def __init__(self) -> None:
        super().__init__()
        self._rows = np.empty((0, 3))
        """Time, x and y."""
        self._unshown: list[np.ndarray] = []
        self._bounds = np.zeros((2, 2))
        self.status = label(style="muted", elastic=True)
        self.plot = make_plot("", "")
        self.plot.invertY(True)
        self.trail = add_curve(self.plot, theme.BLUE)
        self.eye = pg.ScatterPlotItem(size=11, brush=theme.YELLOW, pen=None)
        self.plot.addItem(self.eye)
        heading = row(label("Gaze", "heading"), self.status, spacing=12)
        self.setLayout(column(heading, self.plot, spacing=2, margin=6))

    def add_gaze(self, gaze: Gaze) -> None:
        if len(gaze.times_s) and gaze.samples.shape[1] >= 2:
            if not self._unshown:
                QTimer.singleShot(_REDRAW_MS, self._redraw)
            self._unshown.append(np.column_stack([gaze.times_s, gaze.samples[:, :2]]))

    def _redraw(self) -> None:
        rows, self._unshown = np.vstack([self._rows, *self._unshown]), []
        rows = self._rows = rows[rows[:, 0] >= rows[-1, 0] - _MEMORY_S]
        found = np.isfinite(rows.sum(axis=1))
        lost_share = 1 - found.mean()
        self.status.setText(f"{lost_share:.0%} lost")
        restyle(self.status, "warning" if lost_share > _MAX_LOST_SHARE else "muted")
        recent = rows[rows[:, 0] >= rows[-1, 0] - _TRAIL_S, 1:]
        self.trail.setData(*recent[:: -(-len(recent) // _MAX_POINTS)].T)
        self.eye.setData(*recent[-1:][found[-1:]].T)
        if found.any():
            # Quartiles, since trackers report wild places during a blink.
            low, high = np.percentile(rows[found, 1:], (25, 75), axis=0)
            low, high = np.minimum(self._bounds[0], low), np.maximum(self._bounds[1], high)
            if not np.array_equal((low, high), self._bounds):
                self._bounds = np.array([low, high])
                reach = low + (high - low) * (1.4, 1.8)
                self.plot.setRange(xRange=(low[0], reach[0]), yRange=(low[1], reach[1]))
