"""What the console knows about each electrode, shared by all its views."""

import numpy as np
from PyQt6.QtCore import QObject, pyqtSignal

from ...analysis.quality.faults import Fault
from ...analysis.quality.tracker import Quality
from ...hardware.stream import StreamInfo
from . import theme
from .head import head_points

FAULT_SIGN, MARKED_SIGN, SELECTED_SIGN = "▲", "✕", "▸"
_CENTRO_PARIETAL = (0, 0.25)


class ElectrodeStates(QObject):
    changed = pyqtSignal()
    """New figures, faults or marks."""
    selection_changed = pyqtSignal()

    def __init__(self, stream: StreamInfo) -> None:
        super().__init__()
        self.stream = stream
        self.quality: Quality | None = None
        self.faults: dict[str, Fault] = {}
        """Worst first."""
        self.marked: tuple[str, ...] = ()
        """Marked bad by the experimenter."""
        self.selected = ""

    def set_quality(self, quality: Quality | None) -> None:
        """None when the checks have stopped, so that no old verdict passes for a current one."""
        self.quality = quality
        self.faults = {fault.channel: fault for fault in quality.faults} if quality else {}
        self.changed.emit()

    def set_marked(self, names: tuple[str, ...]) -> None:
        if names != self.marked:
            self.marked = names
            self.changed.emit()

    def select(self, name: str) -> None:
        self.selected = name
        self.selection_changed.emit()

    def select_first(self) -> None:
        """Start with the electrode where the N400 is largest, if positions are known."""
        distances = np.linalg.norm(head_points(self.stream.channels) - _CENTRO_PARIETAL, axis=1)
        self.select(self.stream.names[np.nan_to_num(distances, nan=np.inf).argmin()])

    def look(self, name: str) -> tuple[str, str] | None:
        """The colour and the sign that set a channel apart, if anything does."""
        if name in self.marked:
            return theme.DIM, MARKED_SIGN
        if name in self.faults:
            return theme.ORANGE, FAULT_SIGN
        return ("#ffffff", SELECTED_SIGN) if name == self.selected else None
