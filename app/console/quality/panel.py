"""The head map above the list of what to put right, worst first."""

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy

from ....analysis.quality.faults import CAP_WORDING
from .. import theme
from ..controls import Pair, Panel, Stepper, column, label, row
from ..electrodes import FAULT_SIGN, MARKED_SIGN, ElectrodeStates
from .head_map import HeadMap


class QualityPanel(Panel):
    def __init__(self, states: ElectrodeStates) -> None:
        super().__init__()
        self._states = states
        self._lines: list[tuple[str, str, str]] = []
        self.summary = label("Checking electrodes…", "heading", elastic=True)
        figures = {"faults": "", "hum": "hum_uv", "noise": "noise_uv", "offset": "offset_uv"}
        self.figure = Stepper("", figures)
        self.head = HeadMap(states)
        self.advice = QListWidget()
        self.advice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.advice.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.advice.setWordWrap(True)
        self.advice.setMinimumSize(100, 44)
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        body = Pair(self.head, self.advice, (7, 2))
        layout = column(row(self.summary, self.figure), body, spacing=4, margin=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.figure.changed.connect(lambda: self.head.colour_by(self.figure.value))
        self.advice.itemPressed.connect(self._select)
        states.changed.connect(self._refresh)

    def _select(self, item: QListWidgetItem) -> None:
        if name := self._lines[self.advice.row(item)][0]:
            self._states.select(name)

    def _refresh(self) -> None:
        states, quality = self._states, self._states.quality
        if quality is None:
            self.summary.setText("Electrodes not checked")
            self._list([])
            return
        n_good = len(set(quality.names) - {*states.faults, *states.marked})
        summary = f"{n_good} of {len(quality.names)} electrodes good"
        self.summary.setText("Check the whole cap" if quality.cap_faults else summary)
        # Within a kind the order is the cap's, so that lines do not swap under the pointer.
        faults = sorted(
            (fault for fault in quality.faults if fault.channel not in states.marked),
            key=lambda fault: (fault.rank()[0], quality.names.index(fault.channel)),
        )
        lines = [("", f"{FAULT_SIGN} {CAP_WORDING[k]}", theme.ORANGE) for k in quality.cap_faults]
        lines += [(fault.channel, f"{FAULT_SIGN} {fault}", theme.ORANGE) for fault in faults]
        lines += [(n, f"{MARKED_SIGN} {n}: marked bad", theme.MUTED) for n in states.marked]
        self._list(lines or [("", "Nothing to put right.", theme.MUTED)])

    def _list(self, lines: list[tuple[str, str, str]]) -> None:
        """Each line has its channel, its text and its colour."""
        if lines != self._lines:
            self._lines = lines
            self.advice.clear()
            for _, text, color in lines:
                item = QListWidgetItem(text, self.advice)
                item.setForeground(QColor(color))
