"""Waiting for another thread or process, for longer than a busy computer could need."""

import time

PATIENCE_S = 120


def wait_until(condition):
    """The condition's first true value."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return result
