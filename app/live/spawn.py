"""Starts a function of `app` in a fresh interpreter, the same way on every system."""

import os
import pickle
import signal
import subprocess
import sys
from importlib import import_module

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def spawn(target: str, *arguments: object, detached: bool = False) -> subprocess.Popen[bytes]:
    """Run `target`, such as `console.main:run_console`, without importing it here.

    A `detached` process survives the closing of the terminal, and its output is piped.
    """
    windows_flags = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, target],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if detached else None,
        env=os.environ | ONE_THREAD,
        start_new_session=detached,
        creationflags=windows_flags if detached else 0,
    )
    assert process.stdin
    with process.stdin:
        pickle.dump(arguments, process.stdin)
    return process


def reap(process: subprocess.Popen[bytes], patience_s: float) -> None:
    """Wait for a process that was told to stop, and end it if it does not."""
    try:
        process.wait(patience_s)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _run_target() -> None:
    # Ctrl-C is the parent's to handle: it stops its children by message, in order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pickled_arguments = sys.stdin.buffer.read()
    module, function = sys.argv[1].split(":")
    getattr(import_module(f"..{module}", __package__), function)(*pickle.loads(pickled_arguments))


if __name__ == "__main__":
    _run_target()
