"""How much of a figure is chance: a paired bootstrap of two taggers, and a rate's interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import beta

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.evaluation.scores import Mention, mentions_of, sentence_numbers

RESAMPLES = 1000


class Lead(NamedTuple):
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


def paired_bootstrap(gold: Corpus, first: Sequence[Mention], second: Sequence[Mention]) -> Lead:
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
    return Lead(*f1(np.ones(size)).tolist(), *np.quantile(gaps, [0.025, 0.975]).tolist())


class Rate(NamedTuple):
    """With its 95% interval."""

    value: float
    low: float
    high: float


def sampled_rate(hits: Sequence[int], chances: Sequence[int]) -> Rate | None:
    """From the counts of each sentence. None if there was no chance of a hit.

    The interval is Clopper and Pearson's. The spans of a sentence tend to be right or wrong
    together, so they count as that number of independent ones which has the same variance.
    """
    found, possible = np.asarray(hits, float), np.asarray(chances, float)
    if not (total := possible.sum()):
        return None
    rate = found.sum() / total
    if variance := ((found - rate * possible) ** 2).sum() / total**2:
        size = min(rate * (1 - rate) / variance, total)
    else:  # nothing shows how they go together, so assume the worst
        size = total**2 / (possible**2).sum()
    right, wrong = rate * size, (1 - rate) * size
    low = beta.ppf(0.025, right, wrong + 1) if right else 0.0
    high = beta.ppf(0.975, right + 1, wrong) if wrong else 1.0
    return Rate(float(rate), float(low), float(high))
