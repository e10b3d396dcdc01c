"""Eye movements in reading: fixations, their words, reading measures and band features."""
