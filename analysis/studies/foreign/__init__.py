"""Other people's data: BIDS folders, MNE epochs files and single recordings."""
