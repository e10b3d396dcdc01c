"""The row below the traces. Each part appears once it has something to show."""

from PyQt6.QtWidgets import QWidget

from ....analysis.online.updates import Averages, Patterns
from ...live.messages import Gaze, Scene
from ..controls import row
from ..electrodes import ElectrodeStates
from .erp import ErpPanel
from .gaze import GazePanel
from .rsa import RsaPanel


def shows_differences(scene: Scene) -> bool:
    """Peeking biases a study, so a real run hides them unless its settings ask."""
    is_study = scene.controllable or scene.words is not None
    return not is_study or scene.purpose != "real" or scene.online.show_differences


class ResultsRow(QWidget):
    def __init__(self, scene: Scene, states: ElectrodeStates) -> None:
        super().__init__()
        self.erp = ErpPanel(states, shows_differences(scene))
        self.rsa = RsaPanel(scene.vectors if shows_differences(scene) else None)
        self.gaze = GazePanel()
        self._has_word_epochs = scene.has_word_epochs
        layout = row()
        for part, stretch in ((self.erp, 5), (self.rsa, 3), (self.gaze, 2)):
            layout.addWidget(part, stretch)
            part.hide()
        self.setLayout(layout)
        self.hide()

    def expect_epochs(self, expected: bool) -> None:
        """Make room in advance, so that the traces do not jump at the first word."""
        if expected and self._has_word_epochs:
            self._reveal(self.erp)
            self.rsa.setVisible(self.rsa.has_model)

    def handle(self, message: Averages | Patterns | Gaze) -> None:
        match message:
            case Averages() if message.n_kept or message.n_rejected:
                self.expect_epochs(True)
                self.erp.show_averages(message)
            case Patterns():
                self.rsa.add_patterns(message)
            case Gaze():
                self._reveal(self.gaze)
                self.gaze.add_gaze(message)

    def _reveal(self, part: QWidget) -> None:
        if part.isHidden():
            part.show()
            self.show()
