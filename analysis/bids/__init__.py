"""Exports recordings to EEG-BIDS, in a form that is safe to share."""
