"""A user's patterns and word lists: hints that a tagger learns from, musts and nevers."""
