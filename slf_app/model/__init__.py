"""A trained model: its file, its card, and tagging text with it."""
