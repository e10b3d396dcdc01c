"""The analysis of a names study (Bruera and Poesio 2024, sections 2.4 to 3.2)."""
