"""Naive Bayes on one view of a span: its spelling, or its context (Blum and Mitchell 1998; the
views are those of Collins and Singer 1999)."""

from collections.abc import Callable
from functools import partial

import numpy as np

from slf_app.features import instances
from slf_app.learners.instances.codes import fitted

_SPELLING = [instances.PHRASE, instances.FIRST_WORD, instances.SECOND_WORD, instances.ALL_CAPITALS]
_CONTEXT = [*instances.BEFORE[1:], *instances.AFTER[:2]]


def _fit(
    view: list[int], rows: np.ndarray, labels: np.ndarray, classes: int
) -> Callable[[np.ndarray], np.ndarray]:
    from sklearn.naive_bayes import MultinomialNB

    predict = fitted(MultinomialNB(alpha=0.3), rows[:, view], labels, classes)
    return lambda queries: predict(queries[:, view])


fit_spelling, fit_context = partial(_fit, _SPELLING), partial(_fit, _CONTEXT)
