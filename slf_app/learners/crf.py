"""The `crf` learner: a linear-chain CRF with an L2 penalty."""

import numpy as np

from slf_app.features.features import Features
from slf_app.learners import lbfgs
from slf_app.learners.examples import Examples
from slf_app.learners.likelihood import Likelihood
from slf_app.learners.linear import LinearTagger
from slf_app.options.tagger import CrfOptions

TOLERANCE = 1e-2


def fit(examples: Examples, features: Features, options: CrfOptions) -> LinearTagger:
    likelihood = Likelihood(examples, features.window, options.penalty)
    start = np.zeros(likelihood.size, np.float32)
    with np.errstate(all="ignore"):  # a step that overflows is simply not taken
        best = lbfgs.minimise(likelihood, start, likelihood.curvature(), options.steps, TOLERANCE)
    weights, transitions = likelihood.unpack(best)
    return LinearTagger(
        tag_set=examples.tag_set,
        features=features,
        transitions=transitions,
        wide_keys=likelihood.wide_keys,
        centre_keys=likelihood.centre_keys,
        **weights._asdict(),
    )
