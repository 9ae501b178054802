"""An instance classifier is stored as its examples, and is fitted again when it is first used."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.documents import limits
from slf_app.features import instances
from slf_app.features.instances import ABSENT, AFTER, BEFORE, FIRST_WORD, SECOND_WORD
from slf_app.learners.instances import neighbours
from slf_app.learners.instances.codes import Codes, fitted, softmax
from slf_app.stored import Ids, KeyMatrix, Stored, require, require_indices


def _fit_tree(
    rows: np.ndarray, labels: np.ndarray, classes: int
) -> Callable[[np.ndarray], np.ndarray]:
    from sklearn.tree import DecisionTreeClassifier

    return fitted(
        DecisionTreeClassifier(criterion="entropy", random_state=0), rows, labels, classes
    )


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


def _fit_hmm(
    rows: np.ndarray, labels: np.ndarray, classes: int
) -> Callable[[np.ndarray], np.ndarray]:
    """The outside voter: for each class a left-to-right hidden Markov model of the words before
    the span, inside it and after it. The span's edges are known, so there is one path to score."""
    states = [(columns, _emissions(rows[:, columns], labels, classes)) for columns in _STATES]
    start = np.log(np.bincount(labels, minlength=classes) + 1e-9)
    return lambda queries: softmax(
        start + sum(emit(queries[:, columns]) for columns, emit in states)
    )


_SPELLING = [instances.PHRASE, instances.FIRST_WORD, instances.SECOND_WORD, instances.ALL_CAPITALS]
_CONTEXT = [*instances.BEFORE[1:], *instances.AFTER[:2]]


def _fit_bayes(
    view: list[int], rows: np.ndarray, labels: np.ndarray, classes: int
) -> Callable[[np.ndarray], np.ndarray]:
    """Naive Bayes on one view of a span (Collins and Singer 1999)."""
    from sklearn.naive_bayes import MultinomialNB

    predict = fitted(MultinomialNB(alpha=0.3), rows[:, view], labels, classes)
    return lambda queries: predict(queries[:, view])


ClassifierKind = Literal["nearest neighbour", "decision tree", "HMM", "spelling", "context"]
Predictor = Callable[[np.ndarray], np.ndarray]
"""From rows of features to each row's probability of each class."""
_LEARNERS: dict[ClassifierKind, Callable[[np.ndarray, np.ndarray, int], Predictor]] = {
    "nearest neighbour": neighbours.fit,
    "decision tree": _fit_tree,
    "HMM": _fit_hmm,
    "spelling": partial(_fit_bayes, _SPELLING),
    "context": partial(_fit_bayes, _CONTEXT),
}


class Classifier(Stored):
    kind: ClassifierKind
    rows: KeyMatrix
    labels: Ids
    classes: int = Field(ge=1, le=limits.LABELS)

    @model_validator(mode="after")
    def _every_example_has_a_class(self) -> Self:
        require(0 < len(self.rows) == len(self.labels), "a classifier lacks examples")
        require_indices(self.labels, self.classes)
        return self

    @cached_property
    def _predictor(self) -> Predictor:
        return _LEARNERS[self.kind](self.rows, self.labels, self.classes)

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self._predictor(rows) if len(rows) else np.zeros((0, self.classes))

    def plus(self, rows: np.ndarray, labels: np.ndarray) -> "Classifier":
        if not len(rows):
            return self
        return Classifier(
            kind=self.kind,
            rows=np.concatenate([self.rows, rows]),
            labels=np.concatenate([self.labels, labels]).astype(np.int32),
            classes=self.classes,
        )
