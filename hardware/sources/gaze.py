"""An eye tracker's LSL stream, which may come and go while the EEG is recorded."""

import numpy as np
from numpy.typing import NDArray

from ..errors import HardwareError
from ..eyes import eye_columns
from ..lsl import Follower, Inlet, now_s
from ..recording.headers import gaze_stream
from ..stream import StreamInfo

SILENCE_S = 3.0


class GazeInlet(Follower):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._stream: StreamInfo | None = None
        self._inlet: Inlet | None = None
        self._is_usable = True
        self._heard_s = now_s()

    def pull(self) -> list[tuple[StreamInfo, NDArray[np.float64], NDArray[np.float64]]]:
        """(stream, samples, times_s) for all that arrived since the last call. Never blocks."""
        pulled = []
        for inlet, samples, times_s in self.take():
            if inlet is not self._inlet:
                self._meet(inlet)
            if self._stream and self._is_usable:
                pulled.append((self._stream, samples.astype(float), times_s))
                self._heard_s = now_s()
        return pulled

    def problems(self) -> dict[str, str]:
        if not self._is_usable:
            return {"gaze": f"'{self.name}' sends text, or other channels than before. Check it."}
        try:
            if self._stream:
                eye_columns(self._stream)
        except HardwareError as error:
            return {"gaze": str(error)}
        if now_s() - self._heard_s > SILENCE_S:
            return {"gaze": f"No gaze is coming from '{self.name}'. Start the tracker's LSL app."}
        return {}

    def _meet(self, inlet: Inlet) -> None:
        self._inlet = inlet
        stream = gaze_stream(inlet.header, self.name, inlet.rate_hz)
        if not self._stream and not inlet.carries_text:
            self._stream = stream
        same_channels = self._stream is not None and self._stream.channels == stream.channels
        self._is_usable = same_channels and not inlet.carries_text
