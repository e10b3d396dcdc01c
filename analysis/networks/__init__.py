"""The three learned models of the Cognitive state paper, and their held-out evaluation."""
