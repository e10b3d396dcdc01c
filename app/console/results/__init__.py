"""What the online thread has worked out so far."""
