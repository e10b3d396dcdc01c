"""Turns an address into a source. A new amplifier needs one file and one entry in DRIVERS."""

from importlib import import_module
from pathlib import Path

from ..errors import HardwareError
from ..lsl import set_discovery
from ..settings import AmplifierSettings
from ..stream import Source
from ..suggestions import suggest
from .options import Address

DRIVERS = {
    "beats": "beats",
    "biosemi": "actiview",
    "brainflow": "board",
    "lsl": "lsl_stream",
    "emulator": "emulated",
}
"""Each scheme's module in this folder, which offers `from_address` and is imported on demand."""


def create_source(address: str, settings: AmplifierSettings | None = None) -> Source:
    """A source that is not yet open. Anything without `://` is a file to replay."""
    if settings:
        set_discovery(settings.lab_network)
    parsed = Address(address)
    if not parsed.text:
        raise HardwareError("Give the address of an amplifier, or a file to replay.")
    if "://" not in address:
        if parsed.text.partition(":")[0].lower() in DRIVERS and not Path(address).exists():
            raise parsed.refuse("an amplifier's address starts like beats:// or lsl://.")
        from .replay import ReplaySource

        return ReplaySource(Path(address))
    if parsed.scheme not in DRIVERS:
        raise parsed.refuse(f"unknown kind of source. {suggest(parsed.scheme, DRIVERS)}")
    return import_module(f".{DRIVERS[parsed.scheme]}", __package__).from_address(parsed)
