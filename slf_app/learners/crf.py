"""The `crf` learner: a linear-chain CRF with an L2 penalty."""

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.features.features import Features
from slf_app.learners import lbfgs
from slf_app.learners.chain import MANY_TAGS
from slf_app.learners.examples import Examples
from slf_app.learners.likelihood import Likelihood
from slf_app.learners.linear import LinearTagger
from slf_app.options.tagger import CrfOptions

TOLERANCE = 1e-2
_WEIGHT_BITS = 10

# With many tags, most weights pair a rare feature with a tag that it never has. They stay 0, so
# that the search, which keeps some twenty copies of its weights, grows with the examples alone.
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


def _minimum(objective: Likelihood | ThinLikelihood, steps: int) -> np.ndarray:
    start = np.zeros(objective.size, np.float32)
    with np.errstate(all="ignore"):  # a step that overflows is simply not taken
        return lbfgs.minimise(objective, start, objective.curvature(), steps, TOLERANCE)


def _coarsen(weights: np.ndarray) -> None:
    """To a power of two near a thousandth of the largest. That changes no score that matters,
    drops what is nearly zero, and lets the file compress."""
    largest = max(weights.max(initial=0), -weights.min(initial=0))
    step = np.ldexp(np.float32(1), np.frexp(largest)[1] - _WEIGHT_BITS)
    weights /= step
    np.rint(weights, out=weights)
    weights *= step
    weights += 0  # no negative zeros


def fit(examples: Examples, features: Features, options: CrfOptions) -> LinearTagger:
    likelihood = Likelihood(examples, features.window, options.penalty)
    if is_too_large(likelihood):
        thin = ThinLikelihood(likelihood)
        best = thin.spread(_minimum(thin, options.steps))
    else:
        best = _minimum(likelihood, options.steps)
    weights, transitions = likelihood.unpack(best)
    _coarsen(weights.wide)
    _coarsen(weights.centre)
    return LinearTagger(
        tag_set=examples.tag_set,
        features=features,
        transitions=transitions,
        wide_keys=likelihood.wide_keys,
        centre_keys=likelihood.centre_keys,
        **weights._asdict(),
    )
