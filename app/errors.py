"""The error that this folder raises, and all the errors that a user can put right."""

import os
import sys

from ..analysis.errors import AnalysisError
from ..experiments.errors import ExperimentError
from ..hardware.errors import HardwareError
from ..stimuli.errors import StimulusError


class StudyError(Exception):
    """A study folder or a command cannot be used as given. The message says how to fix it."""


USER_ERRORS = (StudyError, ExperimentError, AnalysisError, HardwareError, StimulusError, OSError)


def describe_error(error: Exception) -> str:
    """The sentence that a user reads in place of a traceback."""
    if isinstance(error, OSError) and error.filename:
        # Windows cannot replace a file while a program such as Excel has it open.
        is_held = isinstance(error, PermissionError) and sys.platform == "win32"
        advice = " If another program has it open, close it there and try again." * is_held
        return f"{os.fsdecode(error.filename)}: {error.strerror}.{advice}"
    return str(error)
