"""Classifiers of single tokens and spans, and the two-stage tagger that is built from them."""
