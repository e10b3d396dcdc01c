"""One module an amplifier."""
