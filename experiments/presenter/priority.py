"""Keeps long garbage collections, and where allowed other programs, out of the presenter's way."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil


@contextmanager
def undisturbed() -> Iterator[None]:
    with ExitStack() as stack:
        process = psutil.Process()
        with suppress(psutil.AccessDenied):
            usual = process.nice()
            process.nice(psutil.HIGH_PRIORITY_CLASS if sys.platform == "win32" else -10)
            stack.callback(process.nice, usual)
        if sys.platform == "linux":
            # There, niceness counts only against programs that were started from the same terminal.
            with suppress(OSError):
                policy = os.sched_getscheduler(0), os.sched_getparam(0)
                os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(1))
                stack.callback(os.sched_setscheduler, 0, *policy)
        gc.freeze()
        stack.callback(gc.unfreeze)
        yield
