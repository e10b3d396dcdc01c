"""A virtual screen for machines that have none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import StudyError


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY"))


@contextmanager
def ensure_display(size: tuple[int, int] = (1280, 800), virtual: bool = False) -> Iterator[None]:
    """Start Xvfb for this process and its children if there is no screen, or if `virtual`."""
    if has_display() and not virtual:
        yield
        return
    if not shutil.which("Xvfb"):
        raise StudyError("There is no screen. Install a virtual one: sudo apt-get install xvfb")
    # Xvfb picks a free display and prints it when ready. PsychoPy hangs below 24 bits.
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"]
    server = subprocess.Popen(
        [*command, "{}x{}x24".format(*size)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,  # Ctrl-C must not take the screen from windows that are closing.
    )
    previous = os.environ.get("DISPLAY")
    try:
        assert server.stdout
        number = server.stdout.readline().strip()
        if not number:
            raise StudyError("The virtual screen did not start. Run Xvfb by hand to see why.")
        os.environ["DISPLAY"] = f":{number}"
        yield
    finally:
        os.environ.pop("DISPLAY", None)
        if previous is not None:
            os.environ["DISPLAY"] = previous
        server.terminate()
        server.communicate()
