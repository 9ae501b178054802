"""A tagger from a few names and raw text, with no labelled sentence."""
