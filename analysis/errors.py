"""The error that this folder raises for anything that a user can put right."""


class AnalysisError(Exception):
    """Data cannot be analysed or exported as asked. The message says how to fix it."""
