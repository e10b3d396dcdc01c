"""Maps samples to LSL time, live and from a recording."""
