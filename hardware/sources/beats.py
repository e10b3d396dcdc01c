"""BEATS, an ADS1299 amplifier on a Raspberry Pi. We listen, and the Pi connects."""

from collections.abc import Sequence
from contextlib import suppress

from ..errors import HardwareError
from ..lsl import now_s
from ..stream import Block, StreamInfo
from .beats_listener import Listener
from .beats_wire import DEFAULT_PORT, RATES_HZ, Packet, beats_stream
from .options import Address

AFTER_STRANGER_S = 2.0
"""How long the real BEATS is still awaited once something else has called."""
COUNTER_SLACK_S = 60.0
"""A counter that claims this much more loss than there was time for has jumped, not counted."""


class BeatsSource:
    """Keeps listening between connections, because the Pi's sender tries only once."""

    def __init__(self, host: str, port: int, rate_hz: float, names: Sequence[str] = ()) -> None:
        self._endpoint = host, port
        self._label = f"beats://{host}:{port}"
        self._rate_hz = rate_hz
        self._names = names
        self._listener: Listener | None = None
        self._first: tuple[Packet, float] | None = None
        self._previous: tuple[Packet, float] | None = None

    def open(self, timeout_s: float) -> StreamInfo:
        listener = self._listener = self._listener or self._listen()
        listener.refusal = self._first = self._previous = None
        deadline_s = now_s() + timeout_s
        while not self._first:
            with suppress(ConnectionError):
                self._first = listener.next_packet(min(deadline_s, now_s() + 0.1))
            if listener.refusal:
                deadline_s = min(deadline_s, now_s() + AFTER_STRANGER_S)
            if not self._first and now_s() >= deadline_s:
                raise HardwareError(self._describe_silence(listener, timeout_s))
        packet = self._first[0]
        return beats_stream(self._rate_hz, packet.n_electrodes, packet.n_chips, self._names)

    def read(self, timeout_s: float) -> Block | None:
        assert self._listener
        arrived, self._first = self._first or self._listener.next_packet(now_s() + timeout_s), None
        if not arrived:
            return None
        packet, arrival_s = arrived
        n_lost, elapsed_s = 0, 0.0
        if self._previous:
            previous, previous_s = self._previous
            if (packet.n_electrodes, packet.n_chips) != (previous.n_electrodes, previous.n_chips):
                raise ConnectionError("BEATS changed its number of channels")
            n_lost = (packet.number - previous.number - 1) * len(packet.samples)
            elapsed_s = arrival_s - previous_s
        self._previous = arrived
        if not 0 <= n_lost / self._rate_hz <= elapsed_s + COUNTER_SLACK_S:
            return Block(packet.samples, arrival_s, new_segment=True)
        return Block(packet.samples, arrival_s, n_lost_before=n_lost)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener = None

    def _listen(self) -> Listener:
        try:
            return Listener(*self._endpoint)
        except OSError as error:
            raise HardwareError(
                f"Cannot listen on {self._label}: another program has that port, or the address "
                "is not one of this computer's own (0.0.0.0 stands for all of them)."
            ) from error

    def _describe_silence(self, listener: Listener, timeout_s: float) -> str:
        if listener.refusal:
            return f"{self._label} was sent {listener.refusal}. Check that only BEATS sends there."
        silence = "connected but sent no samples" if listener.has_caller else "did not connect"
        return (
            f"BEATS {silence} within {timeout_s:g} s on {self._label}: start its sender "
            "after Wordlock, aimed at this computer's address, and check the firewall."
        )


def from_address(address: Address) -> BeatsSource:
    options = address.options(["rate", "names"])
    if "rate" not in options:
        raise address.refuse("add the rate that the Pi's -R flag sets, such as ?rate=250.")
    rate_hz = address.integers(options, {"rate": RATES_HZ})["rate"]
    names = [name.strip() for name in options.get("names", "").split(",") if name.strip()]
    return BeatsSource(*address.endpoint(DEFAULT_PORT), rate_hz, names)
