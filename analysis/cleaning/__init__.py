"""The one pipeline from a recording to clean epochs, for every kind of study."""
