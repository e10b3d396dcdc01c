"""The error that this folder raises, and all the errors that a user can put right."""

import os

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
        return f"{os.fsdecode(error.filename)}: {error.strerror}."
    return str(error)
