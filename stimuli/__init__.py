"""Materials, words, their annotations and language models."""
