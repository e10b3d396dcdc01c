"""The console at 128 channels × 2048 Hz × 10 s, under Xvfb at 1920 × 1080.

Ours is the whole window of `wordlock monitor`, with all 128 rows showing, fed over TCP by the
BioSemi emulator through the acquisition process and the private link. A frame counts if it painted
new samples. A sample's delay runs from its own time stamp, which is before its arrival, until the
painted frame has been handed to the X server and acknowledged. The peer is 128 bare pyqtgraph
curves with `autoDownsample` (peak) and `clipToView`, redrawn as fast as they can from memory.
"""

import gc
import time
from collections.abc import Iterator

import numpy as np
from PyQt6 import sip
from PyQt6.QtCore import QEvent, QEventLoop, QTimer
from PyQt6.QtGui import QGuiApplication
from PyQt6.QtWidgets import QApplication

from wordlock.app.console.plots import pg
from wordlock.app.console.window import Console
from wordlock.app.display import ensure_display
from wordlock.app.live.link import Link
from wordlock.app.live.monitor import monitored
from wordlock.hardware.lsl import now_s

from .harness import Row

N_CHANNELS, RATE_HZ, SPAN_S = 128, 2048, 10
SIZE = (1920, 1080)
SETTLING_S, MEASURED_S, PEER_S = 4, 10, 4


class TimedConsole(Console):
    def __init__(self, link: Link) -> None:
        self.frames_s: list[tuple[float, float]] = []
        """When each frame was on the screen, and the time of its newest sample."""
        super().__init__(link)

    def event(self, event: QEvent) -> bool:
        is_repaint = event.type() == QEvent.Type.UpdateRequest
        handled = super().event(event)
        if is_repaint and self.views:
            painted_s = self.views.traces.view.painted_s
            if not self.frames_s or painted_s > self.frames_s[-1][1]:
                # Asking for the pointer's place is a round trip to the X server.
                self.cursor().pos()
                self.frames_s.append((now_s(), painted_s))
        return handled


def wait(duration_s: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(1000 * duration_s), loop.quit)
    loop.exec()


def measure_console() -> tuple[float, np.ndarray, float]:
    """Frames a second, every sample's delay, and the share of a core."""
    address = f"emulator://biosemi?channels={N_CHANNELS}&ex=0&rate={RATE_HZ}&packet=8"
    with monitored(address) as ticket, Link.connect(ticket) as link:
        console = TimedConsole(link)
        console.fill_screen()
        gc.freeze()
        while not console.views:
            wait(0.1)
        console.views.traces.rows.select(N_CHANNELS)
        wait(SETTLING_S)
        del console.frames_s[:-1]
        start_s, cpu_start_s = now_s(), time.process_time()
        wait(MEASURED_S)
        elapsed_s, cpu_s = now_s() - start_s, time.process_time() - cpu_start_s
        console.dismiss()
    shown_s, newest_s = np.array(console.frames_s).T
    samples_s = np.arange(newest_s[0], newest_s[-1], 1 / RATE_HZ)[1:]
    delays_s = shown_s[np.searchsorted(newest_s, samples_s)] - samples_s
    return (len(shown_s) - 1) / elapsed_s, delays_s, cpu_s / elapsed_s


def measure_peer() -> float:
    n_samples = SPAN_S * RATE_HZ
    times_s = np.arange(n_samples) / RATE_HZ
    signal_uv = np.random.default_rng(0).normal(0, 5, (N_CHANNELS, 2 * n_samples))
    signal_uv += 10 * np.sin(2 * np.pi * 10 * np.arange(2 * n_samples) / RATE_HZ)
    signal_uv = (signal_uv + 100 * np.arange(N_CHANNELS)[:, None]).astype(np.float32)
    plot = pg.PlotWidget()
    plot.resize(*SIZE)
    plot.setRange(xRange=(0, SPAN_S), yRange=(-100, 100 * N_CHANNELS), padding=0)
    curves = [plot.plot(skipFiniteCheck=True) for _ in range(N_CHANNELS)]
    plot.setDownsampling(auto=True, mode="peak")
    plot.setClipToView(True)
    plot.show()
    wait(0.3)
    frame_times_s: list[float] = []
    while sum(frame_times_s) < PEER_S:
        start_s, first = time.perf_counter(), 32 * len(frame_times_s)
        for curve, row_uv in zip(curves, signal_uv, strict=True):
            curve.setData(times_s, row_uv[first : first + n_samples])
        # The first pass gathers the scene's changes, and the second paints them.
        for _ in range(2):
            QGuiApplication.processEvents()
        frame_times_s.append(time.perf_counter() - start_s)
    plot.close()
    return 1 / float(np.median(frame_times_s))


def run() -> Iterator[Row]:
    with ensure_display(SIZE, virtual=True):
        application = QApplication([])
        frames_hz, delays_s, cpu_share = measure_console()
        peer_hz = measure_peer()
        # Qt ends the process if its screen goes first.
        sip.delete(application)
    yield Row(
        "Console, 128 channels × 2048 Hz × 10 s",
        f"{frames_hz:.0f} frames/s ({frames_hz / peer_hz:.1f}×) on {cpu_share:.0%} of a core",
        f"pyqtgraph autoDownsample {peer_hz:.1f} frames/s",
        "60 frames/s, 8×",
        frames_hz >= max(60, 8 * peer_hz),
    )
    median_ms, high_ms, worst_ms = 1000 * np.percentile(delays_s, (50, 99, 100))
    yield Row(
        "Sample to screen",
        f"median {median_ms:.0f} ms, 99% within {high_ms:.0f} ms, worst {worst_ms:.0f} ms",
        "",
        "50 ms",
        worst_ms <= 50,
    )
