"""The two registrations, made in every process that has this folder on its path."""

import toy_learner
import toy_method

from slf_app.options.registry import LEARNERS, METHODS

METHODS["duet"] = toy_method.METHOD
LEARNERS["memory"] = toy_learner.LEARNER
