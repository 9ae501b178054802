"""Annotation tools' own files, which keep a text apart from its spans."""
