"""Word vectors and surprisal from transformers and from static vector files."""
