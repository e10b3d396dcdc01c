"""The running ERP at one electrode, with its standard error, beside its scalp map."""

from typing import Any

import numpy as np

from ....analysis.online.results import MAX_GROUPS
from ....analysis.online.updates import ALL_EPOCHS, Average, Averages
from .. import theme
from ..controls import Panel, column, label, row
from ..electrodes import ElectrodeStates
from ..plots import add_curve, add_zero_lines, make_plot, pg, translucent
from .scalp_map import ScalpMap

_N400_MS = (300, 500)
_REACHES_UV = (2, 3, 5, 8, 12, 20, 30, 50, 100, 300, 1000)
_MAX_NAME_LENGTH = 22


class ErpPanel(Panel):
    """The map shows the mean over the shaded window, which can be dragged."""

    def __init__(self, states: ElectrodeStates, with_conditions: bool) -> None:
        super().__init__()
        self._states, self._with_conditions = states, with_conditions
        self._averages: Averages | None = None
        self.title = label("ERP", "heading")
        self.counts = label("No epochs yet", "muted", elastic=True)
        self.plot = make_plot("ms", "µV")
        self.plot.setRange(xRange=(-200, 1000), yRange=(-5, 5), padding=0)
        add_zero_lines(self.plot)
        self.window_ms = pg.LinearRegionItem(
            _N400_MS, brush=translucent(theme.MUTED, 25), pen=pg.mkPen(theme.DIM)
        )
        self.plot.addItem(self.window_ms, ignoreBounds=True)
        self.curves = [_BandedCurve(self.plot, index) for index in range(MAX_GROUPS)]
        self.legend = [label(elastic=True) for _ in self.curves]
        for entry, color in zip(self.legend, theme.GROUPS, strict=True):
            entry.setStyleSheet(f"color: {color}")
            entry.hide()
        self.map = ScalpMap(states)
        plotted = column(row(self.title, self.counts, spacing=12), self.plot, row(*self.legend))
        plotted.setSpacing(2)
        layout = row(plotted, self.map, margin=6)
        layout.setStretch(0, 5)
        layout.setStretch(1, 2)
        self.setLayout(layout)
        self.window_ms.sigRegionChanged.connect(self._show_map)
        states.selection_changed.connect(self._show_curves)

    def show_averages(self, averages: Averages) -> None:
        if self._averages is None:
            span_ms = 1000 * averages.times_s[[0, -1]]
            self.plot.setXRange(*span_ms, padding=0)
            self.window_ms.setBounds(span_ms)
        self._averages = averages
        share = averages.n_rejected / (averages.n_kept + averages.n_rejected)
        self.counts.setText(
            f"{averages.n_kept:,} epochs kept, {averages.n_rejected:,} rejected ({share:.0%})"
        )
        self._show_curves()
        self._show_map()

    def _groups(self) -> dict[str, Average]:
        groups = dict(self._averages.groups) if self._averages else {}
        everything = groups.pop(ALL_EPOCHS, None)
        if self._with_conditions and len(groups) > 1:
            return groups
        return {"all epochs": everything} if everything else {}

    def _show_curves(self) -> None:
        averages, name = self._averages, self._states.selected
        if averages is None or name not in averages.names:
            return
        self.title.setText(f"ERP at {name[:_MAX_NAME_LENGTH]}")
        channel, groups = averages.names.index(name), self._groups()
        reach_uv = 0.0
        shown = zip(groups.items(), self.curves, self.legend, strict=False)
        for (group, average), curve, entry in shown:
            mean_uv, error_uv = average.mean_uv[channel], np.nan_to_num(average.error_uv[channel])
            curve.show(1000 * averages.times_s, mean_uv, error_uv)
            reach_uv = max(reach_uv, np.nan_to_num(np.abs(mean_uv) + error_uv).max())
            entry.setText(f"{curve.sample} {group[:_MAX_NAME_LENGTH]} ({average.n_epochs:,})")
            entry.show()
        reach_uv = next((uv for uv in _REACHES_UV if uv >= reach_uv), reach_uv)
        self.plot.setYRange(-reach_uv, reach_uv, padding=0.02)

    def _show_map(self) -> None:
        groups = self._groups()
        if not (self._averages and groups):
            return
        if len(groups) == 2:
            (first, one), (second, other) = groups.items()
            what, mean_uv = f"{first} − {second}", one.mean_uv - other.mean_uv
        else:
            what, mean_uv = "all epochs", self._averages.groups[ALL_EPOCHS].mean_uv
        from_ms, to_ms = self.window_ms.getRegion()
        times_ms = 1000 * self._averages.times_s
        first_index, last_index = (np.abs(times_ms - ms).argmin() for ms in (from_ms, to_ms))
        values_uv = mean_uv[:, first_index : last_index + 1].mean(axis=1)
        by_name = dict(zip(self._averages.names, values_uv.tolist(), strict=True))
        self.map.show_values(by_name, what, f"{from_ms:.0f}–{to_ms:.0f} ms")


class _BandedCurve:
    """A mean within its standard error. Every second one is dashed, for the colour-blind."""

    def __init__(self, plot: Any, index: int) -> None:
        color, dashed = theme.GROUPS[index], bool(index % 2)
        self.sample = "╍╍" if dashed else "━━"
        self._band = pg.PlotCurveItem(
            pen=None, brush=translucent(color, 45), fillLevel="enclosed", antialias=False
        )
        plot.addItem(self._band)
        self.mean = add_curve(plot, color, 1.8, dashed)

    def show(self, times_ms: np.ndarray, mean_uv: np.ndarray, error_uv: np.ndarray) -> None:
        self.mean.setData(times_ms, mean_uv)
        outline_uv = np.nan_to_num(np.concatenate([mean_uv + error_uv, (mean_uv - error_uv)[::-1]]))
        self._band.setData(np.concatenate([times_ms, times_ms[::-1]]), outline_uv)
