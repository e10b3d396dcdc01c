"""Refuses a screen without vsync before anything is recorded, in a process that owns PsychoPy."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from ...experiments.settings import DisplaySettings
from ..errors import USER_ERRORS, StudyError, describe_error
from .spawn import reap, spawn


@contextmanager
def vsync_probe(display: DisplaySettings) -> Iterator[Callable[[], None]]:
    """Starts measuring at once. What it gives waits for the verdict, and raises a bad one."""
    process = spawn("live.vsync:measure", display, detached=True)

    def require() -> None:
        # PsychoPy may print too. If the probe crashed, the presenter's own test still stands.
        for line in process.stdout or ():
            if line.startswith(b'{"error"'):
                raise StudyError(json.loads(line)["error"])

    with process:
        try:
            yield require
        finally:
            reap(process, 0)


def measure(display: DisplaySettings) -> None:
    from ...experiments.presenter.pacing import Clock, measure_refresh
    from ...experiments.presenter.play import NO_VSYNC
    from ...experiments.presenter.window import Window

    try:
        with closing(Window(display)) as window:
            window.draw(None)
            if not measure_refresh(window.flip, Clock()).vsync:
                raise StudyError(NO_VSYNC)
    except USER_ERRORS as error:
        print("\n" + json.dumps({"error": describe_error(error)}), flush=True)
