"""Significance tests, and the array arithmetic that RSA and encoding share."""
