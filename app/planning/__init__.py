"""Planning a study: how many participants it needs."""
