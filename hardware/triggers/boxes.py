"""Serial trigger boxes. Each takes one raw byte a code."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Protocol

import serial
from serial.tools.list_ports import comports

from ..errors import HardwareError
from ..settings import TriggerSettings

REST_S = 0.005
"""The lines rest at 0 between codes, for over a sample at 250 Hz, so that each makes an edge."""
MAX_WAITING = 16
REOPEN_INTERVAL_S = 1.0


@dataclass(frozen=True)
class Model:
    baud: int
    own_pulse_s: float | None = None
    """None if the box holds a code until it is sent 0."""


MODELS = {
    "biosemi": Model(115_200, own_pulse_s=0.008),
    "mmbt-s": Model(9600, own_pulse_s=0.008),
    "mmbt-s-latched": Model(9600),
    "triggerbox": Model(115_200),
    "triggerbox-plus": Model(2_000_000),
}


class TriggerBox(Protocol):
    failure: str | None
    """Why codes are not going out, or None while they are."""

    def send(self, code: int) -> None:
        """Starts a pulse and returns at once. Code 0 sends nothing."""
        ...

    def close(self) -> None: ...


class NoBox:
    failure: str | None = None

    def send(self, code: int) -> None:
        pass

    def close(self) -> None:
        pass


class SerialBox:
    """The caller writes the code itself, since waking a thread could take milliseconds.

    The thread ends pulses, sends codes that came too soon after another, and reopens the port.
    """

    def __init__(self, settings: TriggerSettings) -> None:
        self.failure: str | None = None
        self._model = MODELS[settings.box]
        self._pulse_s = self._model.own_pulse_s or settings.pulse_ms / 1000
        self._port_name = settings.port
        self._port = self._open_port()
        self._waiting: deque[int] = deque()
        self._pulse_ends_s: float | None = None
        self._free_at_s = 0.0
        self._closing = False
        self._changed = threading.Condition()
        self._end_pulse()
        self._thread = threading.Thread(target=self._attend, name="trigger box", daemon=True)
        self._thread.start()

    def send(self, code: int) -> None:
        if not 0 <= code <= 255:
            raise HardwareError(f"Trigger code {code} does not fit a byte. Use 1 to 255.")
        with self._changed:
            if not code or self.failure:
                return
            if (
                not self._waiting
                and not self._pulse_ends_s
                and time.perf_counter() >= self._free_at_s
            ):
                self._start_pulse(code)
            elif len(self._waiting) < MAX_WAITING:
                self._waiting.append(code)
            self._changed.notify()

    def close(self) -> None:
        """Lets the last pulses finish, so that the lines are left at 0."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()
        self._port.close()

    def _open_port(self) -> serial.Serial:
        try:
            return serial.Serial(self._port_name, self._model.baud, write_timeout=0, exclusive=True)
        except (OSError, ValueError) as error:
            ports = ", ".join(port.device for port in comports()) or "none"
            raise HardwareError(
                f"The trigger box on {self._port_name} cannot be opened: plug it in, close other "
                f"programs that use it, and check [triggers] port (ports found: {ports})."
            ) from error

    def _write(self, code: int) -> None:
        try:
            # pyserial spins on a full buffer, and one that is not empty would delay the pulse.
            if self._port.out_waiting > MAX_WAITING:
                raise serial.SerialTimeoutException
            self._port.write(bytes([code]))
        except OSError:
            self.failure = f"The trigger box on {self._port_name} is not taking codes. Replug it."
            self._waiting.clear()

    def _start_pulse(self, code: int) -> None:
        self._write(code)
        self._free_at_s = time.perf_counter() + self._pulse_s + REST_S
        if self._model.own_pulse_s is None:
            self._pulse_ends_s = self._free_at_s - REST_S

    def _end_pulse(self) -> None:
        self._pulse_ends_s = None
        if self._model.own_pulse_s is None:
            self._write(0)
            self._free_at_s = time.perf_counter() + REST_S

    def _attend(self) -> None:
        while True:
            with self._changed:
                while not self.failure and (self._pulse_ends_s or self._waiting):
                    self._take_next_step()
                if self._closing:
                    return
                self._changed.wait(REOPEN_INTERVAL_S if self.failure else None)
            if self.failure and not self._closing:
                self._reopen()

    def _take_next_step(self) -> None:
        wait_s = (self._pulse_ends_s or self._free_at_s) - time.perf_counter()
        if wait_s > 0:
            self._changed.wait(wait_s)
        elif self._pulse_ends_s:
            self._end_pulse()
        else:
            self._start_pulse(self._waiting.popleft())

    def _reopen(self) -> None:
        try:
            self._port.close()
            self._port = self._open_port()
        except (OSError, HardwareError):
            return
        with self._changed:
            self.failure = None
            self._end_pulse()


def open_trigger_box(settings: TriggerSettings) -> TriggerBox:
    return NoBox() if settings.box == "none" else SerialBox(settings)
