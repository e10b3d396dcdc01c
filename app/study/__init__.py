"""The study folder and its settings file."""
