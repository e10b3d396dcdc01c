"""Builds the emulator that an address such as `emulator://biosemi?channels=128` asks for."""

from ..sources.actiview_wire import OPTIONS
from ..sources.beats_wire import RATES_HZ
from ..sources.options import Address
from ..suggestions import suggest
from .actiview import ActiViewEmulator
from .base import LOOPBACK, Signal, free_port
from .beats import CHANNEL_COUNTS, BeatsEmulator
from .faults import Faults

PARAMETERS = {"channels": "n_channels", "ex": "n_ex", "rate": "rate_hz", "packet": "packet_samples"}
ALLOWED = {
    "beats": {"channels": CHANNEL_COUNTS, "rate": RATES_HZ},
    "biosemi": {key: OPTIONS[key] for key in ("channels", "ex", "rate")},
}


def create_emulator(
    address: str,
    signal: Signal | None = None,
    faults: Faults | None = None,
    host: str = LOOPBACK,
    port: int = 0,
) -> BeatsEmulator | ActiViewEmulator:
    """An emulator that is not yet started. Port 0 takes a free one."""
    parsed = Address(address)
    device = parsed.place.lower()
    if device not in ALLOWED:
        raise parsed.refuse(f"there is no such emulator. {suggest(device, ALLOWED)}")
    allowed = {**ALLOWED[device], "packet": range(1, 2049)}
    numbers = parsed.integers(parsed.options(allowed), allowed)
    arguments = {PARAMETERS[key]: number for key, number in numbers.items()}
    if device == "beats":
        return BeatsEmulator(host, port or free_port(), signal=signal, faults=faults, **arguments)
    return ActiViewEmulator(host, port, signal=signal, faults=faults, **arguments)
