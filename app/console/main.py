"""Runs the console against an acquisition process."""

import gc
import signal
import sys

from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from ..errors import StudyError
from ..live.link import Link, Ticket
from .window import Console


def run_console(ticket: Ticket) -> None:
    """Returns when the window is closed, the run has ended, or Ctrl-C is pressed."""
    application = QApplication.instance() or QApplication(sys.argv[:1])
    try:
        link = Link.connect(ticket)
    except ConnectionError:
        raise StudyError("There is nothing to watch any more: acquisition has ended.") from None
    # Qt would abort on a KeyboardInterrupt. A console that `run` started ignores Ctrl-C anyway.
    previous = signal.getsignal(signal.SIGINT)
    if previous is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, application.exit))
    try:
        with link:
            console = Console(link)
            console.fill_screen()
            # A full collection of the libraries' objects would hold up a frame for 50 ms.
            gc.freeze()
            application.exec()
            console.dismiss()
    finally:
        signal.signal(signal.SIGINT, previous)
