"""How much of a figure is chance: a paired bootstrap of two taggers, and a rate's interval."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.evaluation.scores import Predictions, compared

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


def _counts_by_unit(gold: Corpus, predicted: Predictions, units: np.ndarray) -> np.ndarray:
    """F1's numerator and denominator. A span goes with the sentence in which it starts."""
    counts, first = np.zeros((2, units[-1] + 1)), 0
    for document, (truth, guesses) in zip(gold.documents, compared(gold, predicted), strict=True):
        starts = [each.start for each in document.sentences]
        for span in (*truth, *guesses):
            unit = units[first + max(bisect_right(starts, span.start) - 1, 0)]
            counts[0, unit] += span in truth and span in guesses
            counts[1, unit] += 1
        first += len(starts)
    return counts


def paired_bootstrap(gold: Corpus, first: Predictions, second: Predictions) -> Lead:
    """Resamples documents where there are enough of them, and else sentences. `gold` is cut."""
    units = sampling_units(gold)
    hits, chances = np.stack([_counts_by_unit(gold, each, units) for each in (first, second)], 1)
    size = hits.shape[1]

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
    from scipy.stats import beta  # slow to load, and `slf evaluate` does without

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
