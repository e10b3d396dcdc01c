"""Paradigms: functions from settings, materials and a seed to a schedule of screens."""
