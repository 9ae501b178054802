"""The outside voter: for each class a left-to-right hidden Markov model, whose states are before
the span, inside it and after it. The span's edges are known, so there is one path to score."""

from collections.abc import Callable

import numpy as np

from slf_app.features.instances import ABSENT, AFTER, BEFORE, FIRST_WORD, SECOND_WORD
from slf_app.learners.instances.codes import Codes, softmax

# The columns that each state emits. ABSENT as the second word is the step out of the inside state.
_STATES = ([BEFORE[-2]], [BEFORE[-1]], [FIRST_WORD, SECOND_WORD], [AFTER[0]])
_BACKING_OFF = 2.0


def _emissions(
    words: np.ndarray, labels: np.ndarray, classes: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Witten-Bell smoothing: a class that showed many different words expects more new ones."""
    codes = Codes(np.append(words, ABSENT))
    counts = np.zeros((codes.size, classes))
    np.add.at(counts, (codes.of(words), labels[:, None]), 1)
    overall = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + len(counts))
    novelty = _BACKING_OFF * (counts > 0).sum(axis=0) + 1
    logs = np.log((counts + novelty * overall) / (counts.sum(axis=0) + novelty))
    return lambda queries: logs[codes.of(queries)].sum(axis=1)


def fit(rows: np.ndarray, labels: np.ndarray, classes: int) -> Callable[[np.ndarray], np.ndarray]:
    states = [(columns, _emissions(rows[:, columns], labels, classes)) for columns in _STATES]
    start = np.log(np.bincount(labels, minlength=classes) + 1e-9)
    return lambda queries: softmax(
        start + sum(emit(queries[:, columns]) for columns, emit in states)
    )
