"""Lets a command that runs until it is told to stop finish its work first."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGBREAK")


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Ctrl-C and a polite kill, however often, only make the function given here return True."""
    asked: list[int] = []
    numbers = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
    before = {number: signal.signal(number, lambda n, _: asked.append(n)) for number in numbers}
    try:
        yield lambda: bool(asked)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
