"""The error that this folder raises for anything that a user can put right."""


class HardwareError(Exception):
    """A device, an address or a recording cannot be used. The message says how to fix it."""
