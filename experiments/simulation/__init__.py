"""A simulated reader, behind an emulator or faster than real time."""
