"""What the participant presses, and the serial button box."""

import threading
from collections import deque
from dataclasses import dataclass
from typing import Literal

import serial

from ...hardware.lsl import now_s
from ..errors import ExperimentError
from ..settings import ResponseSettings


@dataclass(frozen=True)
class Press:
    kind: Literal["key", "text", "button", "close"]
    value: str
    """A key's name, the characters typed, or a button's index from 0."""
    time_s: float


class ButtonBox:
    """Stamps each press as its byte arrives. Other bytes, such as releases, are ignored."""

    def __init__(self, settings: ResponseSettings, presses: deque[Press]) -> None:
        try:
            self._port = serial.Serial(settings.button_port, settings.button_baud, timeout=0.05)
        except (serial.SerialException, ValueError) as error:
            raise ExperimentError(
                f"The button box on {settings.button_port} cannot be opened ({error}). Plug it in, "
                "or correct button_port under [responses] in study.toml."
            ) from error
        self._buttons = settings.button_bytes
        self._presses = presses
        self._closing = threading.Event()
        self.unplugged = False
        self._thread = threading.Thread(target=self._listen, name="button box", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._port.close()

    def _listen(self) -> None:
        try:
            while not self._closing.is_set():
                for byte in self._port.read(1):
                    if byte in self._buttons:
                        self._presses.append(
                            Press("button", str(self._buttons.index(byte)), now_s())
                        )
        except OSError:
            self.unplugged = True
