"""Amplifiers in software: they speak the real bytes and misbehave on request."""
