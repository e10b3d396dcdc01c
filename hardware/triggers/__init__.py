"""Trigger boxes and the codes that they send."""
