"""The error that this folder raises for anything that a user can put right."""


class StimulusError(Exception):
    """Materials or a language model cannot be used. The message says how to fix it."""
