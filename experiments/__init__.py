"""Paradigms as plain schedules, the presenter, the simulated reader and study templates."""
