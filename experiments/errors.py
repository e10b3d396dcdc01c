"""The error that this folder raises for anything that a user can put right."""


class ExperimentError(Exception):
    """An experiment cannot be built or shown. The message says how to fix it."""
