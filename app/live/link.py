"""The private link: authenticated loopback connections to the acquisition process."""

import json
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Self

from ...stimuli.atomic import write_atomically

LOOPBACK = "127.0.0.1"
HANDSHAKE_TIMEOUT_S = 10.0


@dataclass(frozen=True)
class Ticket:
    """All that a process needs to reach acquisition."""

    port: int
    key: str

    def save(self, path: Path) -> None:
        """Write it where only this user can read it."""
        write_atomically(path, json.dumps(asdict(self)).encode(), private=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_bytes()))


class Link:
    """One end of a connection. A thread does the reading, so `receive` need never wait."""

    def __init__(self, peer: socket.socket, key: str, serving: bool) -> None:
        peer.settimeout(None)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket = peer
        self._connection = Connection(peer.dup().detach())
        self._inbox: SimpleQueue[object] = SimpleQueue()
        self._sending = threading.Lock()
        self._ended = threading.Event()
        self._authenticate(key.encode(), serving)
        threading.Thread(target=self._read, name="link", daemon=True).start()

    @classmethod
    def connect(cls, ticket: Ticket) -> Self:
        """Raises ConnectionError if that acquisition has ended."""
        return cls(socket.create_connection((LOOPBACK, ticket.port)), ticket.key, serving=False)

    @property
    def closed(self) -> bool:
        """True once the other end has gone and all that it sent has been received."""
        return self._ended.is_set() and self._inbox.empty()

    def send(self, message: object) -> None:
        """Waits only if the other end has stopped reading; does nothing if it has gone."""
        with self._sending, suppress(OSError):
            self._connection.send(message)

    def receive(self, timeout_s: float = 0.0) -> list[object]:
        """Every message that has arrived, waiting up to `timeout_s` for the first."""
        messages = []
        if not timeout_s and self._inbox.empty():
            return messages
        with suppress(Empty):
            messages.append(self._inbox.get(timeout=timeout_s))
            for _ in range(self._inbox.qsize()):
                messages.append(self._inbox.get_nowait())
        return messages

    def finish(self) -> None:
        """Waits for the other end to read all that was sent, which closing at once could undo."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self._ended.wait(HANDSHAKE_TIMEOUT_S)

    def close(self) -> None:
        """Wakes any thread that is sending or reading; the reader then frees the socket."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _authenticate(self, key: bytes, serving: bool) -> None:
        """Both ends prove that they hold the key before anything is unpickled."""
        steps = (deliver_challenge, answer_challenge)
        watchdog = threading.Timer(HANDSHAKE_TIMEOUT_S, self.close)
        watchdog.daemon = True
        watchdog.start()
        try:
            for step in steps if serving else reversed(steps):
                step(self._connection, key)
        except (AuthenticationError, AssertionError, EOFError, OSError) as error:
            self._free()
            raise ConnectionError("The other end is not part of this run.") from error
        finally:
            watchdog.cancel()

    def _read(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self._inbox.put(self._connection.recv())
        finally:
            self.close()
            self._free()
            self._ended.set()

    def _free(self) -> None:
        with self._sending:
            self._connection.close()
            self._socket.close()


class Switchboard:
    """Accepts links on a free loopback port, and serves each in a thread of its own."""

    def __init__(self, serve: Callable[[Link], None]) -> None:
        self._listener = socket.create_server((LOOPBACK, 0))
        self._listener.settimeout(0.2)
        self._serve = serve
        self._closing = threading.Event()
        self.ticket = Ticket(self._listener.getsockname()[1], secrets.token_hex(32))
        threading.Thread(target=self._accept, name="switchboard", daemon=True).start()

    def close(self) -> None:
        self._closing.set()

    def _accept(self) -> None:
        with self._listener:
            while not self._closing.is_set():
                with suppress(TimeoutError, ConnectionError):
                    peer, _ = self._listener.accept()
                    threading.Thread(target=self._greet, args=(peer,), daemon=True).start()

    def _greet(self, peer: socket.socket) -> None:
        with suppress(ConnectionError), Link(peer, self.ticket.key, serving=True) as link:
            self._serve(link)
