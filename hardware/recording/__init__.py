"""Writes recordings that survive a crash, and reads ours and other programs'."""
