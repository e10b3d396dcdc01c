"""An emulator together with its real driver, for when no amplifier is at hand."""

from ..emulators.create import create_emulator
from ..stream import Block, StreamInfo
from .address import create_source
from .options import Address


class EmulatedSource:
    def __init__(self, address: str) -> None:
        self._emulator = create_emulator(address)
        self._driver = create_source(self._emulator.address)
        self._has_started = False

    def open(self, timeout_s: float) -> StreamInfo:
        if not self._has_started:
            self._has_started = True
            self._emulator.start()
        return self._driver.open(timeout_s)

    def read(self, timeout_s: float) -> Block | None:
        return self._driver.read(timeout_s)

    def close(self) -> None:
        try:
            self._emulator.close()
        finally:
            self._driver.close()


def from_address(address: Address) -> EmulatedSource:
    return EmulatedSource(address.text)
