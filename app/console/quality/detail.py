"""One channel up close: its trace, its spectrum and its figures."""

import numpy as np
from PyQt6.QtCore import pyqtSignal
from scipy.signal import welch

from ...live.messages import Log
from .. import theme
from ..controls import Panel, Send, button, column, font, label, row
from ..electrodes import ElectrodeStates
from ..plots import add_curve, make_plot, pg
from ..traces.history import History, read_all
from ..traces.panel import SCALES_UV
from ..traces.view import TraceView

_SPAN_S = 4.0
_TOP_HZ = 80
_N_COMPARED = 7


class ChannelDetail(Panel):
    """The spectrum is of the unfiltered signal, beside that of a typical good channel."""

    chosen_as_reference = pyqtSignal(int)

    def __init__(self, history: History, states: ElectrodeStates, send: Send) -> None:
        super().__init__()
        self._history, self._states, self._send = history, states, send
        self.title = label(style="heading", elastic=True)
        self.figures = label(style="muted", elastic=True)
        self.mark = button("Mark bad", self._toggle_mark)
        self.refer = button("As reference", lambda: self.chosen_as_reference.emit(self._pick))
        self.trace = TraceView(history, annotated=False)
        self._plot = make_plot("Hz", "dB")
        self._plot.setXRange(0, min(_TOP_HZ, history.stream.rate_hz / 2), padding=0.01)
        self._plot.setYRange(-30, 40, padding=0)
        self._typical = add_curve(self._plot, theme.DIM)
        self.spectrum = add_curve(self._plot, theme.BLUE)
        note = pg.TextItem("grey: a typical channel", theme.MUTED, anchor=(1, 0))
        note.setFont(font(10))
        note.setPos(min(_TOP_HZ, history.stream.rate_hz / 2), 40)
        self._plot.addItem(note)
        items = (row(self.title, self.refer, self.mark), self.figures, self.trace, self._plot)
        layout = column(*items, spacing=3, margin=6)
        layout.setStretch(2, 2)
        layout.setStretch(3, 3)
        self.setLayout(layout)
        states.selection_changed.connect(self.redraw)
        states.changed.connect(self._refresh)

    def redraw(self) -> None:
        if self._states.selected:
            self.trace.show_channels([self._pick], _SPAN_S, self._fitting_scale_uv())
            self._refresh()

    @property
    def _pick(self) -> int:
        return self._history.stream.names.index(self._states.selected)

    def _toggle_mark(self) -> None:
        name = self._states.selected
        self._send(Log("bad_channel", {"name": name, "bad": name not in self._states.marked}))

    def _fitting_scale_uv(self) -> float:
        history = self._history
        chunks = list(read_all(history.latest(history.filtered, _SPAN_S)))
        values_uv = [history.referenced(chunk.samples, [self._pick]) for chunk in chunks]
        reach_uv = 2 * np.percentile(np.abs(np.vstack(values_uv)), 97) if chunks else 0
        return next((uv for uv in SCALES_UV if uv >= max(reach_uv, 100)), SCALES_UV[-1])

    def _refresh(self) -> None:
        states, name = self._states, self._states.selected
        if not name:
            return
        fault, quality = states.faults.get(name), states.quality
        is_judged = quality is not None and name in quality.names
        verdict = "marked bad" if name in states.marked else fault.name if fault else "good"
        self.title.setText(f"{name}: {verdict}" if is_judged or name in states.marked else name)
        self.mark.setText("Mark good" if name in states.marked else "Mark bad")
        scale_uv = self._fitting_scale_uv()
        if not 0.3 < scale_uv / self.trace.uv_per_row <= 1:
            self.trace.show_channels([self._pick], _SPAN_S, scale_uv)
        figures = [f"±{self.trace.uv_per_row / 2:g} µV"]
        if quality and is_judged:
            index = quality.names.index(name)
            figures += [
                f"hum {quality.hum_uv[index]:.1f} µV",
                f"noise {quality.noise_uv[index]:.1f} µV",
                f"offset {quality.offset_uv[index] / 1000:z.1f} mV",
            ]
        self.figures.setText(" · ".join(figures))
        self._plot_spectrum()

    def _plot_spectrum(self) -> None:
        history, stream = self._history, self._history.stream
        chunks = list(read_all(history.latest(history.raw, _SPAN_S)))
        if not chunks or len(chunks[-1].samples) < stream.rate_hz:
            return
        good = [
            pick for pick in stream.picks("eeg") if stream.names[pick] not in self._states.faults
        ]
        compared = good[:: max(1, len(good) // _N_COMPARED)]
        values_uv = history.referenced(chunks[-1].samples, [self._pick, *compared])
        values_uv = np.nan_to_num(values_uv.T.astype(float), posinf=0, neginf=0)
        hz, power = welch(values_uv, stream.rate_hz, nperseg=int(stream.rate_hz))
        shown = (hz > 0) & (hz <= _TOP_HZ)
        decibels = np.clip(10 * np.log10(power[:, shown] + 1e-12), -29.5, 39.5)
        self.spectrum.setData(hz[shown], decibels[0])
        if compared:
            self._typical.setData(hz[shown], np.median(decibels[1:], axis=0))
