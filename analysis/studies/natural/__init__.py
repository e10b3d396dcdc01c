"""Natural reading: whole sentences, with each fixation as the event."""
