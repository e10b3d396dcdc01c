"""BEATS, an ADS1299 amplifier on a Raspberry Pi. We listen, and the Pi connects.

A frame is a little-endian 32-bit length and that many bytes of JSON.
"""

import select
import socket
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json

from ..errors import HardwareError
from ..lsl import now_s
from ..stream import Block, Channel, StreamInfo
from .naming import with_positions
from .options import Address

DEFAULT_PORT = 8080
RATES_HZ = (250, 500, 1000, 2000, 4000)
CHANNELS_PER_CHIP = 8
MAX_CHANNELS = 256
UV_PER_COUNT = 4.5e6 / (2**23 - 1) / 24
FULL_SCALE_UV = 187_500.0
LENGTH = struct.Struct("<i")
MAX_FRAME_BYTES = 4_000_000
"""A frame of 32 channels has 76 kB, or 380 kB from the sender with the longest packets."""
ABANDONED_AFTER_S = 2.0


class FrameError(ValueError):
    """The bytes are not what a BEATS sends."""


@dataclass(frozen=True)
class Packet:
    number: int
    n_electrodes: int
    samples: NDArray[np.float64]
    """The electrodes in microvolts, then each chip's status word."""


def take_frame(received: bytearray) -> bytes | None:
    """Removes the first frame and returns its body, or None if it is not all there yet."""
    if len(received) < LENGTH.size:
        return None
    (length,) = LENGTH.unpack_from(received)
    if not 0 < length <= MAX_FRAME_BYTES:
        raise FrameError(f"a frame length of {length:,} bytes (the limit is {MAX_FRAME_BYTES:,})")
    end = LENGTH.size + length
    if len(received) < end:
        return None
    body = bytes(received[LENGTH.size : end])
    del received[:end]
    return body


def _table(rows: list[list[float]]) -> NDArray[np.float64]:
    (width,) = set(map(len, rows))
    return np.fromiter(chain.from_iterable(rows), float, len(rows) * width).reshape(-1, width)


def decode_packet(body: bytes) -> Packet:
    """The Pi's time stamp is left out: it is late under backlog and follows clock steps."""
    try:
        fields = from_json(body, allow_inf_nan=False)
        number, volts, status = fields["pkgnum"], fields["dec_data"], fields["status"]
        if type(number) is not int or not 0 <= number < 2**40:
            raise ValueError
        volts, status = _table(volts), _table(status)
        if not (np.abs(volts).max() < 1e6 and status.min() >= 0 and status.max() < 2**24):
            raise ValueError
        samples = np.hstack([volts * 1e6, status])
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise FrameError("a frame that is not a BEATS packet") from error
    if max(volts.shape[1], status.shape[1]) > MAX_CHANNELS:
        raise FrameError(f"more than {MAX_CHANNELS} channels")
    return Packet(number, volts.shape[1], samples)


def beats_stream(
    rate_hz: float, n_electrodes: int, n_chips: int, names: Sequence[str] = ()
) -> StreamInfo:
    """Nothing on the wire names the electrodes, so those beyond `names` are numbered."""
    numbered = [f"Ch{number}" for number in range(len(names) + 1, n_electrodes + 1)]
    channels = [Channel(name) for name in [*names[:n_electrodes], *numbered]]
    channels += [Channel(f"Status{chip + 1}", "stim", "") for chip in range(n_chips)]
    stream = StreamInfo("BEATS", rate_hz, tuple(channels), "beats", FULL_SCALE_UV, "float64")
    return with_positions(stream)


class BeatsSource:
    """Keeps listening between connections, because the Pi's sender tries only once."""

    def __init__(self, host: str, port: int, rate_hz: float, names: Sequence[str] = ()) -> None:
        self._endpoint = host, port
        self._label = f"beats://{host}:{port}"
        self._rate_hz = rate_hz
        self._names = names
        self._listener: socket.socket | None = None
        self._peer: socket.socket | None = None
        self._received = bytearray()
        self._arrival_s = 0.0
        self._first: Packet | None = None
        self._previous: Packet | None = None

    def open(self, timeout_s: float) -> StreamInfo:
        deadline_s = now_s() + timeout_s
        self._listener = self._listener or self._listen()
        self._first = self._previous = None
        while self._first is None:
            try:
                body = self._next_frame(deadline_s)
                self._first = decode_packet(body) if body else None
            except FrameError as error:
                self._hang_up()
                raise HardwareError(
                    f"{self._label} was sent {error}. Check that only BEATS sends to this port."
                ) from error
            except ConnectionError:
                pass
            if self._first is None and now_s() >= deadline_s:
                silence = "connected but sent no samples" if self._peer else "did not connect"
                raise HardwareError(
                    f"BEATS {silence} within {timeout_s:g} s on {self._label}: start its sender "
                    "after Wordlock, aimed at this computer's address, and check the firewall."
                )
        n_electrodes = self._first.n_electrodes
        n_chips = self._first.samples.shape[1] - n_electrodes
        return beats_stream(self._rate_hz, n_electrodes, n_chips, self._names)

    def read(self, timeout_s: float) -> Block | None:
        packet, self._first = self._first or self._next_packet(now_s() + timeout_s), None
        if packet is None:
            return None
        previous, self._previous = self._previous, packet
        n_missing = packet.number - previous.number - 1 if previous else 0
        return Block(
            packet.samples,
            self._arrival_s,
            n_lost_before=max(n_missing, 0) * len(packet.samples),
            new_segment=n_missing < 0,
        )

    def close(self) -> None:
        self._hang_up()
        if self._listener:
            self._listener.close()
        self._listener = None

    def _listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._endpoint[0] else socket.AF_INET
        try:
            return socket.create_server(self._endpoint, family=family)
        except OSError as error:
            raise HardwareError(
                f"Cannot listen on {self._label}: another program has that port, or the address "
                "is not one of this computer's own (0.0.0.0 stands for all of them)."
            ) from error

    def _next_packet(self, deadline_s: float) -> Packet | None:
        try:
            body = self._next_frame(deadline_s)
        except FrameError as error:
            self._hang_up()
            raise ConnectionError(f"{self._label} was sent {error}") from error
        try:
            packet = decode_packet(body) if body else None
        except FrameError:
            # The framing is intact, so go on: the next packet's number shows the loss.
            return None
        if packet and self._previous and _layout(packet) != _layout(self._previous):
            raise ConnectionError("BEATS changed its number of channels")
        return packet

    def _next_frame(self, deadline_s: float) -> bytes | None:
        while (body := take_frame(self._received)) is None:
            watched = [self._peer] if self._peer else []
            # A Pi that lost power leaves its connection open, and then makes a new one.
            if self._listener and not (watched and now_s() - self._arrival_s < ABANDONED_AFTER_S):
                watched.append(self._listener)
            wait_s = min(max(deadline_s - now_s(), 0), 0.25)
            ready, _, _ = select.select(watched, [], [], wait_s)
            if self._peer and self._peer in ready:
                self._receive(self._peer)
            elif self._listener and ready:
                self._accept(self._listener)
            elif now_s() >= deadline_s:
                return None
        return body

    def _accept(self, listener: socket.socket) -> None:
        replaces_another = self._peer is not None
        self._hang_up()
        self._peer, _ = listener.accept()
        self._arrival_s = now_s()
        if replaces_another:
            raise ConnectionError("BEATS connected anew")

    def _receive(self, peer: socket.socket) -> None:
        try:
            data = peer.recv(1 << 18)
        except OSError:
            data = b""
        if not data:
            self._hang_up()
            raise ConnectionError("BEATS closed the connection")
        self._arrival_s = now_s()
        self._received += data

    def _hang_up(self) -> None:
        if self._peer:
            self._peer.close()
        self._peer = None
        self._received.clear()


def _layout(packet: Packet) -> tuple[int, int]:
    return packet.n_electrodes, packet.samples.shape[1]


def from_address(address: Address) -> BeatsSource:
    options = address.options(["rate", "names"])
    if "rate" not in options:
        raise address.refuse("add the rate that the Pi's -R flag sets, such as ?rate=250.")
    rate_hz = address.integers(options, {"rate": RATES_HZ})["rate"]
    names = [name.strip() for name in options.get("names", "").split(",") if name.strip()]
    return BeatsSource(*address.endpoint(DEFAULT_PORT), rate_hz, names)
