"""Every view of one amplifier's signal, laid out for set-up or for the run."""

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSplitter, QWidget

from ...analysis.online.events import TriggerMarkers
from ...analysis.online.updates import Averages, OnlineFailure, Patterns
from ...analysis.quality.tracker import Quality
from ...hardware.markers import Marker
from ...hardware.stream import StreamInfo
from ..live.messages import Gaze, Markers, RunState, Samples, Scene, Welcome
from .controls import Send
from .electrodes import ElectrodeStates
from .quality.detail import ChannelDetail
from .quality.panel import QualityPanel
from .results.panel import ResultsRow
from .traces.history import History, Onset
from .traces.panel import TracePanel

_SIDE_SHARE = 0.23
_SETUP_SIDE_SHARE = 0.46
_MIN_SIDE_WIDTH = 330


class SignalViews(QSplitter):
    def __init__(self, scene: Scene, stream: StreamInfo, send: Send) -> None:
        super().__init__()
        self.history = History(stream)
        self.states = ElectrodeStates(stream)
        self.states.select_first()
        self.traces = TracePanel(self.history, self.states, scene.mains_hz)
        self.results = ResultsRow(scene, self.states)
        self.quality = QualityPanel(self.states)
        self.detail = ChannelDetail(self.history, self.states, send)
        self._is_run = scene.controllable
        self._is_setup: bool | None = None
        self._unshown: list[Samples] = []
        self._next_index = 0
        self._triggers = None if scene.controllable else TriggerMarkers(stream)
        self._words: dict[tuple[str | None, int | None], str] = {}
        if scene.words is not None:
            rows = scene.words[["text_id", "position", "word"]].itertuples(index=False)
            self._words = {(text_id, position): str(word) for text_id, position, word in rows}

        side = _stack((self.quality, 66), (self.detail, 34))
        side.setMinimumWidth(_MIN_SIDE_WIDTH)
        self.addWidget(_stack((self.traces, 72), (self.results, 28)))
        self.addWidget(side)
        self.setChildrenCollapsible(False)
        self.setHandleWidth(6)
        self._arrange(is_setup=self._is_run)
        self.traces.signal_changed.connect(self.detail.redraw)
        self.detail.chosen_as_reference.connect(self.traces.refer_to)
        self.detail.redraw()

    def handle(self, message: object) -> None:
        match message:
            case Samples():
                self._unshown.append(message)
            case Markers():
                self._add_markers(message.markers)
            case Quality():
                self.states.set_quality(message)
            case OnlineFailure():
                self.states.set_quality(None)
            case RunState():
                self.states.set_marked(message.bad_channels)
                self._arrange(is_setup=self._is_run and message.phase == "setup")
            case Averages() | Patterns() | Gaze():
                self.results.handle(message)
            case Welcome():
                self.history.onsets.clear()

    def advance(self) -> None:
        """Draw the samples that have come since the last frame."""
        unshown, self._unshown = self._unshown, []
        run: list[Samples] = []
        for block in unshown:
            follows = run and block.first_index == run[-1].first_index + len(run[-1].times_s)
            if run and (block.after_gap or not follows):
                self._add_samples(run)
                run = []
            run.append(block)
        if run:
            self._add_samples(run)
            self.traces.view.advance()
            self.detail.trace.advance()

    def _add_samples(self, run: list[Samples]) -> None:
        # What a console is sent on a second welcome may overlap what it has.
        n_known = max(0, self._next_index - run[0].first_index)
        samples = np.concatenate([block.samples for block in run])[n_known:]
        times_s = np.concatenate([block.times_s for block in run])[n_known:]
        if len(times_s):
            lost, skipped = run[0].after_gap and not n_known, run[0].first_index > self._next_index
            self.history.add(samples, times_s, lost, skipped)
            self._next_index = run[0].first_index + n_known + len(times_s)
            if self._triggers:
                self._add_markers(self._triggers.feed(samples, times_s))

    def _add_markers(self, markers: list[tuple[float, str]]) -> None:
        for time_s, text in markers:
            marker = Marker.decode(text)
            if marker is None:
                self.history.onsets.append(Onset(time_s, " ".join(text[:100].split()), True))
            elif marker.kind == "word":
                word = self._words.get((marker.text_id, marker.position), f"word {marker.position}")
                self.history.onsets.append(Onset(time_s, word, True))
            elif marker.kind != "blank":
                self.history.onsets.append(Onset(time_s, str(marker.kind), False))

    def _arrange(self, is_setup: bool) -> None:
        """While the cap is being put on, the head map is what matters."""
        if is_setup != self._is_setup:
            self._is_setup = is_setup
            share = _SETUP_SIDE_SHARE if is_setup else _SIDE_SHARE
            self.setSizes([int(10_000 * (1 - share)), int(10_000 * share)])
            self.results.expect_epochs(self._is_run and not is_setup)


def _stack(*parts: tuple[QWidget, int]) -> QSplitter:
    """One above the other, each with its per cent of the height."""
    splitter = QSplitter(Qt.Orientation.Vertical)
    splitter.setHandleWidth(6)
    for widget, _ in parts:
        splitter.addWidget(widget)
    splitter.setCollapsible(0, False)
    splitter.setSizes([100 * share for _, share in parts])
    return splitter
