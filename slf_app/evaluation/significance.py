"""Whether one tagger beats another by more than chance: a paired bootstrap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.evaluation.scores import Mention, mentions_of, sentence_numbers

RESAMPLES = 1000


class Verdict(NamedTuple):
    """F1 runs from 0 to 1. The interval is for the first less the second."""

    first: float
    second: float
    low: float
    high: float

    @property
    def could_be_chance(self) -> bool:
        return self.low <= 0 <= self.high

    def in_words(self, first: str, second: str, measure: str = "F1") -> str:
        gap, low, high = self.first - self.second, self.low, self.high
        if gap < 0:
            first, second, gap, low, high = second, first, -gap, -high, -low
        lead = (
            f"{first} is ahead of {second} by {100 * gap:.2f} points of {measure}"
            if gap
            else f"{first} and {second} have the same {measure}"
        )
        judgement = "That could be chance." if self.could_be_chance else "Chance is unlikely."
        return f"{lead} (95% interval {100 * low:+.2f} to {100 * high:+.2f}). {judgement}"


def paired_bootstrap(gold: Corpus, first: Sequence[Mention], second: Sequence[Mention]) -> Verdict:
    """Resamples documents where there are enough of them, and else sentences."""
    units, truth = sampling_units(gold), set(mentions_of(gold))
    size = int(units[-1]) + 1

    def by_unit(mentions: set[Mention]) -> np.ndarray:
        return np.bincount(units[sentence_numbers(gold, list(mentions))], minlength=size)

    guesses, wanted = (set(first), set(second)), by_unit(truth)
    hits = np.stack([2.0 * by_unit(each & truth) for each in guesses])
    chances = np.stack([1.0 * by_unit(each) + wanted for each in guesses])

    def f1(weights: np.ndarray) -> np.ndarray:
        return hits @ weights / np.maximum(chances @ weights, 1)

    rng = np.random.default_rng(0)
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    gaps = [np.subtract(*f1(weights)) for weights in draws]
    return Verdict(*f1(np.ones(size)).tolist(), *np.quantile(gaps, [0.025, 0.975]).tolist())
