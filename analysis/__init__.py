"""From EEG to results: live averages, cleaning, RSA, encoding, statistics, BIDS and the report."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # pyright: ignore
