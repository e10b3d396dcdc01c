"""Whole analyses, from a study's recordings or other people's data to a report."""
