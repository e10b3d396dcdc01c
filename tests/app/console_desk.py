"""A console on the screen, with the test in the place of acquisition."""

from functools import cache

import numpy as np
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

from wordlock.analysis.online.results import LiveResults
from wordlock.analysis.online.settings import OnlineSettings
from wordlock.app.console.window import Console
from wordlock.app.live.messages import Markers, RunState, Samples, Scene, Welcome

from ..analysis.simulated_eeg import simulate_reading


@cache
def reading_and_results(n_channels=32):
    reading = simulate_reading(n_channels, n_words=40, seed=1, effect=4)
    results = LiveResults(reading.stream, OnlineSettings(), 50, reading.words)
    results.feed(reading.samples, reading.times_s)
    for marker in reading.markers:
        results.add_marker(*marker)
    results.take_updates(final=True)
    return reading, results.snapshot()


class Desk:
    """Stands in for the link, and works the console with the mouse."""

    def __init__(self, qtbot):
        self.qtbot, self.sent, self.closed = qtbot, [], False
        self.console = Console(self)
        qtbot.addWidget(self.console, before_close_func=Console.dismiss)
        self.console.resize(1280, 760)
        with qtbot.waitExposed(self.console):
            self.console.show()

    @property
    def views(self):
        return self.console.views

    def send(self, message):
        self.sent.append(message)

    def receive(self):
        return []

    def show(self, *messages):
        self.console.handle(messages)
        for _ in range(3):
            QApplication.processEvents()

    def watch_run(self, phase="running", n_channels=32, **scene):
        reading, results = reading_and_results(n_channels)
        defaults = {"title": "Study", "online": OnlineSettings(), "purpose": "pilot"}
        defaults |= {"controllable": True, "words": reading.words, "vectors": reading.vectors}
        samples = Samples(0, reading.samples, reading.times_s)
        self.show(Welcome(Scene(**defaults | scene), reading.stream), samples)
        self.show(*results, Markers(reading.markers), RunState(phase, supervised=True))
        self.sent.clear()
        return reading

    def watch_signal(self, stream, samples):
        self.show(Welcome(Scene("Monitor", OnlineSettings()), stream), RunState())
        self.show(Samples(0, samples.astype("float32"), np.arange(len(samples)) / stream.rate_hz))

    def click(self, widget, point=None, times=1):
        assert widget.isVisible()
        for _ in range(times):
            self.qtbot.mouseClick(
                widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center()
            )
        self.show()

    def take_sent(self):
        sent, self.sent = self.sent, []
        return sent
