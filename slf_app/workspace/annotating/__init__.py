"""Labelling: projects, what annotators said, and the model that helps them."""
