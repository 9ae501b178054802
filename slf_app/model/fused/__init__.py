"""Tagging with a linear model as one compiled routine, from a text to its spans."""
