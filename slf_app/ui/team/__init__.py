"""Letting colleagues in over the network."""
