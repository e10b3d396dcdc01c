"""The sweeping display of the signal."""
