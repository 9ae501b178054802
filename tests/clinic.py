"""The sample of notes: a model of it, and fresh notes with their true spans."""

import random
import runpy
from functools import cache

from making import SAMPLE

import slf_app

CLINIC = SAMPLE / "clinic"
_note = runpy.run_path(CLINIC / "generate.py")["note"]


def fresh_notes(count):
    return [_note(random.Random(1000 + seed)) for seed in range(count)]


@cache
def weak_model():
    """It learns from few notes, so that it misses spans, and has many to choose a threshold on."""
    few = [_note(random.Random(seed)) for seed in range(4)]
    return slf_app.train(few, dev=CLINIC / "labelled.jsonl", method="supervised", quiet=True)
