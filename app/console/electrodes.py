"""What the console knows about each electrode, shared by all its views."""

from PyQt6.QtCore import QObject, pyqtSignal

from ...analysis.quality.faults import Fault
from ...analysis.quality.tracker import Quality
from ...hardware.stream import StreamInfo
from . import theme

FAULT_SIGN, MARKED_SIGN, SELECTED_SIGN = "▲", "✕", "▸"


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

    def set_quality(self, quality: Quality) -> None:
        self.quality = quality
        self.faults = {fault.channel: fault for fault in quality.faults}
        self.changed.emit()

    def set_marked(self, names: tuple[str, ...]) -> None:
        if names != self.marked:
            self.marked = names
            self.changed.emit()

    def select(self, name: str) -> None:
        self.selected = name
        self.selection_changed.emit()

    def look(self, name: str) -> tuple[str, str] | None:
        """The colour and the sign that set a channel apart, if anything does."""
        if name in self.marked:
            return theme.DIM, MARKED_SIGN
        if name in self.faults:
            return theme.ORANGE, FAULT_SIGN
        return ("#ffffff", SELECTED_SIGN) if name == self.selected else None
