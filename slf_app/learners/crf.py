"""The `crf` learner: a linear-chain CRF with an L2 penalty."""

import numpy as np

from slf_app.features.features import Features
from slf_app.learners import lbfgs
from slf_app.learners.examples import Examples
from slf_app.learners.likelihood import Likelihood
from slf_app.learners.linear import LinearTagger
from slf_app.learners.thinning import ThinLikelihood, is_too_large
from slf_app.options.tagger import CrfOptions

TOLERANCE = 1e-2
_WEIGHT_BITS = 10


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
