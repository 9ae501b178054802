"""Hiding what a model finds: which places, and what stands in for them."""
