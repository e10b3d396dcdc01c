"""The analyses of words in texts, and of anyone's epochs to words."""
