"""An instance classifier is stored as its examples, and is fitted again when it is first used."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.documents import limits
from slf_app.learners.instances import bayes, markov, neighbours, tree
from slf_app.stored import Ids, KeyMatrix, Stored, require, require_indices

ClassifierKind = Literal["nearest neighbour", "decision tree", "HMM", "spelling", "context"]
Predictor = Callable[[np.ndarray], np.ndarray]
"""From rows of features to each row's probability of each class."""
_LEARNERS: dict[ClassifierKind, Callable[[np.ndarray, np.ndarray, int], Predictor]] = {
    "nearest neighbour": neighbours.fit,
    "decision tree": tree.fit,
    "HMM": markov.fit,
    "spelling": bayes.fit_spelling,
    "context": bayes.fit_context,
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
