"""Encoding: predicting the EEG of held-out words from their vectors."""
