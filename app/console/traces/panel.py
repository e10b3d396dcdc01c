"""The traces with their controls: paging, scale, time span, filters and reference."""

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtGui import QWheelEvent

from ..controls import Panel, Stepper, column, row
from ..electrodes import ElectrodeStates
from .history import AS_RECORDED, AVERAGE, MAX_SPAN_S, History
from .view import Highlight, TraceView

SCALES_UV = (5, 10, 20, 50, 100, 200, 500, 1000, 5000, 20_000)
_PAGE_SIZES = (8, 16, 32, 64, 128, 256)
_FIRST_PAGE_SIZE = 40
_REFERENCES = {"recorded": AS_RECORDED, "average": AVERAGE}


class TracePanel(Panel):
    signal_changed = pyqtSignal()
    """The filter or the reference is new, so other views of the signal are out of date."""

    def __init__(self, history: History, states: ElectrodeStates, mains_hz: float) -> None:
        super().__init__()
        self._history, self._states = history, states
        stream = history.stream
        self._shown = [i for i, c in enumerate(stream.channels) if c.kind != "stim"] or [0]
        n_shown = len(self._shown)
        sizes = {str(size): size for size in _PAGE_SIZES if size < n_shown}
        sizes[f"all {n_shown}"] = n_shown
        self.rows = Stepper("Rows", sizes, n_shown if n_shown <= _FIRST_PAGE_SIZE else 32)
        self.page = Stepper("Channels", self._pages())
        scales = {f"{uv} µV" if uv < 1000 else f"{uv // 1000} mV": uv for uv in SCALES_UV}
        self.scale = Stepper("Between rows", scales, 100)
        self.span = Stepper("Time span", {f"{s} s": s for s in (1, 2, 5, 10, 20, MAX_SPAN_S)}, 10)
        self.highpass = Stepper("High-pass", {"off": 0} | _hertz(0.1, 0.5, 1, 5), 0.5)
        lowpasses = [hz for hz in (15, 30, 45, 70, 100) if hz < 0.45 * stream.rate_hz]
        self.lowpass = Stepper("Low-pass", _hertz(*lowpasses) | {"off": 0}, 0)
        self.notch = Stepper("Notch", {"off": 0} | _hertz(mains_hz, 110 - mains_hz))
        # BioSemi's data have no reference, and are full of hum until they are given one.
        unreferenced = stream.device.startswith("biosemi") and len(stream.picks("eeg")) > 2
        self.reference = Stepper("Reference", _REFERENCES, AVERAGE if unreferenced else AS_RECORDED)
        self.view = TraceView(history)

        steppers = (self.page, self.rows, self.scale, self.span, None)
        steppers += (self.highpass, self.lowpass, self.notch, self.reference)
        self.setLayout(column(row(*steppers, spacing=10), self.view, spacing=4, margin=6))
        self.rows.changed.connect(self._repage)
        for stepper in (self.page, self.scale, self.span):
            stepper.changed.connect(self._redraw)
        for stepper in (self.highpass, self.lowpass, self.notch):
            stepper.changed.connect(self._refilter)
        self.reference.changed.connect(self._rereference)
        self.view.picked.connect(lambda pick: states.select(stream.names[pick]))
        states.changed.connect(self._show_states)
        states.selection_changed.connect(self._reveal_selected)
        self._refilter()

    def wheelEvent(self, a0: QWheelEvent | None) -> None:
        self.page.wheelEvent(a0)

    def refer_to(self, pick: int) -> None:
        """Show the traces against this channel."""
        name = self._history.stream.names[pick]
        self.reference.set_choices(_REFERENCES | {f"to {name[:8]}": pick}, pick)
        self._rereference()

    def _pages(self) -> dict[str, list[int]]:
        size, n_shown = self.rows.value, len(self._shown)
        return {
            f"{first + 1}–{min(first + size, n_shown)}": self._shown[first : first + size]
            for first in range(0, n_shown, size)
        }

    def _page_of(self, pick: int) -> list[int]:
        return next(page for page in self._pages().values() if pick in page)

    def _repage(self) -> None:
        self.page.set_choices(self._pages(), self._page_of(self.page.value[0]))
        self._redraw()

    def _reveal_selected(self) -> None:
        pick = self._history.stream.names.index(self._states.selected)
        if pick in self._shown:
            self.page.select(self._page_of(pick))
        self._show_states()
        self._redraw()

    def _refilter(self) -> None:
        self._history.set_filter(self.highpass.value, self.lowpass.value, self.notch.value)
        self._rereference()

    def _rereference(self) -> None:
        self._show_states()
        self._redraw()
        self.signal_changed.emit()

    def _redraw(self) -> None:
        self.view.show_channels(self.page.value, self.span.value, self.scale.value)

    def _show_states(self) -> None:
        states, names = self._states, self._history.stream.names
        dead = [name for name, f in states.faults.items() if f.kind in ("flat", "saturated")]
        bad = {*states.faults, *states.marked}
        self._history.set_reference(self.reference.value, bad, dead)
        looks = enumerate(map(states.look, names))
        self.view.set_highlights(
            {pick: Highlight(*look, names[pick] in bad) for pick, look in looks if look}
        )


def _hertz(*frequencies_hz: float) -> dict[str, float]:
    return {f"{hz:g} Hz": hz for hz in frequencies_hz}
