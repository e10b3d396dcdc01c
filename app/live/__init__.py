"""A run: its three processes, the private link between them, and their supervisor."""
