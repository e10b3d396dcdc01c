"""What is known about each word: length, frequency and whether it carries a fact."""
