"""Fitting the fast tagger to silver labels beside the gold ones: a transformer's, or a file's."""
