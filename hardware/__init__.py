"""Amplifiers, triggers, markers, clocks and recordings."""
