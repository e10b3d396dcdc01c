"""ReAD (Massey 2014): topics as the dictionary items that reading leaves most active."""
