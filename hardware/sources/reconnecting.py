"""Makes any source come back by itself."""

import time
from dataclasses import replace

from ..errors import HardwareError
from ..stream import Block, Source, StreamInfo

ATTEMPT_S = 1.0
PAUSE_S = 0.1


class Reconnecting:
    """A source whose `read` never raises ConnectionError; it returns None until data are back."""

    def __init__(self, source: Source) -> None:
        self.trouble = ""
        """Why the link is down, or "" while it is up."""
        self._source = source
        self._stream: StreamInfo | None = None
        self._is_linked = False
        self._starts_segment = False

    def open(self, timeout_s: float) -> StreamInfo:
        self._stream = self._source.open(timeout_s)
        self._is_linked = True
        return self._stream

    def read(self, timeout_s: float) -> Block | None:
        try:
            block = self._source.read(timeout_s) if self._is_linked else self._reconnect()
        except ConnectionError as error:
            self._is_linked, self._starts_segment, self.trouble = False, True, f"{error}."
            return None
        if block and self._starts_segment:
            self._starts_segment = False
            return replace(block, new_segment=True)
        return block

    def close(self) -> None:
        self._source.close()

    def _reconnect(self) -> None:
        try:
            stream = self._source.open(ATTEMPT_S)
        except HardwareError as error:
            self.trouble = str(error)
        else:
            if stream == self._stream:
                self._is_linked, self.trouble = True, ""
                return
            self._source.close()
            self.trouble = (
                f"It came back with other channels or another rate ({len(stream.channels)} "
                f"channels at {stream.rate_hz:g} Hz). Set it up as it was."
            )
        time.sleep(PAUSE_S)
