"""The error that this folder raises for anything that a user can put right."""


class StudyError(Exception):
    """A study folder or a command cannot be used as given. The message says how to fix it."""
