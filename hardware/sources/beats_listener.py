"""The port to which a BEATS connects, and to which anything else on the network may too."""

import select
import socket
from contextlib import suppress

from ..lsl import now_s
from .beats_wire import FrameError, Packet, decode_packet, take_frame

ABANDONED_AFTER_S = 2.0
MAX_CALLERS = 8


class _Peer:
    def __init__(self, link: socket.socket) -> None:
        self.link = link
        self.received = bytearray()
        self.heard_s = now_s()
        self.first_packet: Packet | None = None

    def receive(self) -> bool:
        """False if the connection has ended."""
        try:
            data = self.link.recv(1 << 18)
        except OSError:
            return False
        self.received += data
        self.heard_s = now_s()
        return bool(data)


class Listener:
    """The Pi connects only once, so its connection is never given up for a stranger's.

    A caller becomes the sender only with a valid packet, and only while there is no sender or
    that has gone silent, as when the Pi lost power and left its connection open.
    """

    def __init__(self, host: str, port: int) -> None:
        self.refusal: FrameError | None = None
        """What was wrong with the last caller that was turned away."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._server = socket.create_server((host, port), family=family)
        self._server.setblocking(False)
        self._sender: _Peer | None = None
        self._callers: list[_Peer] = []

    @property
    def has_caller(self) -> bool:
        return bool(self._sender or self._callers)

    def next_packet(self, deadline_s: float) -> tuple[Packet, float] | None:
        """A packet and when it arrived. Raises ConnectionError if the sender left or changed."""
        while not (packet := self._take_packet()):
            self._wait(min(max(deadline_s - now_s(), 0), 0.25))
            if now_s() >= deadline_s:
                packet = self._take_packet()
                break
        return (packet, self._sender.heard_s) if packet and self._sender else None

    def close(self) -> None:
        for peer in filter(None, (self._sender, *self._callers)):
            peer.link.close()
        self._server.close()

    def _take_packet(self) -> Packet | None:
        if not self._sender and (proven := self._proven_callers()):
            self._sender = proven[0]
            self._callers.remove(proven[0])
        if not (sender := self._sender):
            return None
        packet, sender.first_packet = sender.first_packet, None
        try:
            while not packet and (body := take_frame(sender.received)):
                # The framing is intact, so go on: the next packet's number shows the loss.
                with suppress(FrameError):
                    packet = decode_packet(body)
        except FrameError as error:
            raise self._lose_sender(f"BEATS sent {error}") from error
        return packet

    def _wait(self, timeout_s: float) -> None:
        unproven = [caller for caller in self._callers if not caller.first_packet]
        links = [peer.link for peer in filter(None, (self._sender, *unproven))]
        ready, _, _ = select.select([self._server, *links], [], [], timeout_s)
        if self._sender and self._sender.link in ready:
            if not self._sender.receive():
                raise self._lose_sender("BEATS closed the connection")
            self._turn_away_rivals()
        for caller in unproven:
            if caller.link in ready:
                self._examine(caller)
        if self._server in ready:
            self._accept()
        if self._sender and now_s() - self._sender.heard_s > ABANDONED_AFTER_S:
            self._make_way(self._sender)

    def _accept(self) -> None:
        with suppress(OSError):  # The caller has hung up already.
            self._callers.append(_Peer(self._server.accept()[0]))
        if len(self._callers) > MAX_CALLERS:
            self._turn_away(self._callers[0])

    def _examine(self, caller: _Peer) -> None:
        try:
            if not caller.receive():
                self._turn_away(caller)
            elif body := take_frame(caller.received):
                caller.first_packet = decode_packet(body)
        except FrameError as error:
            self.refusal = error
            self._turn_away(caller)

    def _proven_callers(self) -> list[_Peer]:
        return [caller for caller in self._callers if caller.first_packet]

    def _turn_away_rivals(self) -> None:
        """A second BEATS must not step in later. A restarted one waits out the old one's tail."""
        for caller in self._proven_callers():
            if now_s() - caller.heard_s > ABANDONED_AFTER_S:
                self._turn_away(caller)

    def _make_way(self, silent: _Peer) -> None:
        if any(caller.heard_s >= silent.heard_s for caller in self._proven_callers()):
            raise self._lose_sender("BEATS connected anew")

    def _turn_away(self, caller: _Peer) -> None:
        caller.link.close()
        self._callers.remove(caller)

    def _lose_sender(self, why: str) -> ConnectionError:
        assert self._sender
        self._sender.link.close()
        self._sender = None
        return ConnectionError(why)
