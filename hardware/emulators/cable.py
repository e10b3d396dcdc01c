"""A trigger box on a pseudo-terminal, wired to an emulated BioSemi's inputs. Not on Windows."""

import os
import select
import sys
import threading
from typing import Self

from ..errors import HardwareError
from ..lsl import now_s
from ..triggers.boxes import MODELS
from .actiview import ActiViewEmulator
from .base import POLL_S

MIN_HOLD_SAMPLES = 3
"""Bytes that reach us together, because this thread ran late, still make an edge each."""


class TriggerCable:
    """Give `port` as [triggers] port. `received` lists (time_s, byte) as the box saw them."""

    def __init__(self, emulator: ActiViewEmulator, box: str = "biosemi") -> None:
        if sys.platform == "win32":
            raise HardwareError("An emulated trigger box needs Linux or macOS.")
        if box not in MODELS:
            raise HardwareError(f"There is no trigger box '{box}'. Use {', '.join(MODELS)}.")
        self._emulator = emulator
        self._pulse_s = MODELS[box].own_pulse_s
        self._box_end, self._computer_end = os.openpty()
        self.port = os.ttyname(self._computer_end)
        self.received: list[tuple[float, int]] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._relay, name="trigger cable", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Like pulling the plug."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._box_end)
            os.close(self._computer_end)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _relay(self) -> None:
        hold_s = MIN_HOLD_SAMPLES / self._emulator.stream.rate_hz
        free_s = 0.0
        while not self._closing.is_set():
            if not select.select([self._box_end], [], [], POLL_S)[0]:
                continue
            for code in os.read(self._box_end, 256):
                with self._emulator.inputs_lock:
                    time_s = max(now_s(), free_s)
                    if self._pulse_s:
                        self._emulator.pulse(code, time_s, self._pulse_s)
                    else:
                        self._emulator.set_trigger_inputs(code, time_s)
                free_s = time_s + (self._pulse_s or 0) + hold_s
                self.received.append((time_s, code))
