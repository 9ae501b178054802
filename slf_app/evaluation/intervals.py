"""How sure a rate is that was measured on a random sample of sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import beta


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
