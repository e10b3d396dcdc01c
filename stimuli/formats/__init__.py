"""The file formats that materials come in, each read into plain rows of text."""
