"""Electrode faults, found the same way live and in a finished recording."""
