"""With many tags, most weights pair a rare feature with a tag that it never has. They stay 0, so
that the search, which keeps some twenty copies of its weights, grows with the examples alone."""

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.learners import lbfgs
from slf_app.learners.chain import MANY_TAGS
from slf_app.learners.likelihood import Likelihood

_MANY_WEIGHTS = 3_000_000
_FULL_WEIGHTS = 250_000  # the most frequent features keep all their weights, up to so many


def is_too_large(likelihood: Likelihood) -> bool:
    return likelihood.width > MANY_TAGS and likelihood.size > _MANY_WEIGHTS


def _kept_weights(likelihood: Likelihood) -> np.ndarray:
    vector = likelihood.tag_counts()
    counts, transitions = likelihood.unpack(vector)
    for rows in (counts.wide, counts.centre):
        frequent = np.argsort(-rows.sum(axis=1), kind="stable")[: _FULL_WEIGHTS // rows.shape[1]]
        rows[frequent] = 1
        if likelihood.examples.tag_set.task == "spans":
            rows[:, :: likelihood.width] = 1  # any feature may speak against being outside
    counts.dense[:] = counts.edge[:] = transitions[likelihood.targets.pairs] = 1
    return np.flatnonzero(vector)


class ThinLikelihood:
    """A likelihood as a function of some of its weights."""

    def __init__(self, whole: Likelihood) -> None:
        self.whole, self.kept = whole, _kept_weights(whole)
        self.size = len(self.kept)
        self.weights, self.gradient = (np.zeros(whole.size, np.float32) for _ in range(2))

    def curvature(self) -> np.ndarray:
        return self.whole.curvature()[self.kept]

    def spread(self, vector: np.ndarray) -> np.ndarray:
        """All the weights."""
        _put(self.weights, self.kept, vector)
        return self.weights

    def __call__(self, vector: np.ndarray, gradient: np.ndarray) -> float:
        l2 = self.whole.l2
        self.gradient[:] = 0
        loss = self.whole.add_gradient(self.spread(vector), self.gradient)
        lbfgs.add_scaled(gradient, self.gradient.take(self.kept), 2 * l2, vector)
        return loss + l2 * lbfgs.dot(vector, vector)


@plain_kernel
def _put(target: np.ndarray, positions: np.ndarray, values: np.ndarray) -> None:
    for number in range(len(positions)):
        target[positions[number]] = values[number]
