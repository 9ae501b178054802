"""The one way to train: prepare the data, run a method's rounds, score them, write the card."""
