"""An emulated eye tracker: publishes the simulated reader's gaze on LSL, as a real one would."""

import math

import numpy as np

from ...experiments.simulation.eyes import Eyes, tracker_stream
from ...hardware.lsl import SampleOutlet
from ...hardware.recording.headers import stream_header, to_xml


class EmulatedTracker:
    def __init__(self, name: str, eyes: Eyes) -> None:
        self._eyes, self._stream = eyes, tracker_stream(name)
        self._outlet = SampleOutlet(to_xml(stream_header(self._stream, "Gaze", "double64")))
        self._next: int | None = None

    def send_until(self, time_s: float) -> None:
        stop = math.floor(time_s * self._stream.rate_hz)
        times_s = np.arange(self._next or stop, stop) / self._stream.rate_hz
        if len(times_s):
            self._outlet.push(self._eyes.track(times_s), times_s)
        self._next = stop

    def close(self) -> None:
        self._outlet.close()
