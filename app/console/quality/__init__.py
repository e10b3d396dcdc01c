"""The state of each electrode."""
