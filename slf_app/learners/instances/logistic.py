"""A tagger in two stages: a CRF finds the spans, and a logistic regression gives each its label,
from the words in and around it and from their vectors."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator
from scipy import sparse

from slf_app.compute.keys import KeyIndex, distinct, pair_keys
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.instances import span_rows
from slf_app.features.vectors import SLOTS, slots_of, type_vectors
from slf_app.learners import lbfgs
from slf_app.learners.instances.codes import softmax
from slf_app.learners.linear import LinearTagger
from slf_app.learners.tagger import Tagger
from slf_app.stored import Keys, Matrix, require
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tag_set import TagSet

_PENALTY, _STEPS, _TOLERANCE = 0.5, 60, 1e-3
_VECTOR_LENGTH = 2  # it weighs the vectors against the words themselves


def _keys(batch: Batch, spans: Spans, lists: tuple[Gazetteer, ...]) -> np.ndarray:
    rows = span_rows(batch, spans, lists, lists)
    return pair_keys(np.arange(rows.shape[1]), rows)


def _one_hot(numbers: np.ndarray, width: int) -> sparse.csr_matrix:
    spans, columns = np.nonzero(numbers >= 0)
    ones = np.ones(len(spans), np.float32)
    return sparse.csr_matrix((ones, (spans, numbers[spans, columns])), (len(numbers), width))


class LogisticTagger(Tagger):
    kind: Literal["find and classify"] = "find and classify"
    detector: LinearTagger
    """Its last embedding serves the classifier too."""
    word_lists: tuple[Gazetteer, ...]
    keys: Keys
    weights: Matrix
    """A row for each key, and then one for each dimension of each slot's vector."""

    @model_validator(mode="after")
    def _weights_fit_the_features(self) -> Self:
        embeddings = self.detector.features.embeddings
        require(embeddings and self.tag_set.task == "spans", "a stage is missing")
        rows = len(self.keys) + len(SLOTS) * embeddings[-1].vectors.shape[1]
        require(self.weights.shape == (rows, len(self.tag_set.labels)), "weights are missing")
        return self

    @property
    def columns(self) -> tuple[str, ...]:
        return self.detector.columns

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def probabilities(self, batch: Batch, spans: Spans) -> np.ndarray:
        """Of each label, for each span."""
        by_key, by_vector = np.split(self.weights, [len(self.keys)])
        numbers = self._index.find(_keys(batch, spans, self.word_lists))
        scores = _one_hot(numbers, len(self.keys)) @ by_key
        vectors = _VECTOR_LENGTH * type_vectors(self.detector.features.embeddings[-1], batch)
        for slot, own in zip(slots_of(batch, spans), np.split(by_vector, len(SLOTS)), strict=True):
            scores += slot @ (vectors @ own)
        return softmax(scores)

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        spans = self.detector.find(batch, confidence)
        chances = self.probabilities(batch, spans)
        confidences = chances.max(axis=1) * spans.confidences if confidence else None
        return Spans(spans.starts, spans.ends, chances.argmax(axis=1), confidences)


def fit(
    detector: LinearTagger, labelled: Labelled, tag_set: TagSet, lists: tuple[Gazetteer, ...]
) -> LogisticTagger:
    batch, spans = labelled.batch, labelled.spans
    keys = _keys(batch, spans, lists)
    firsts, numbers = distinct(keys.ravel())
    words = _one_hot(numbers.reshape(keys.shape), len(firsts))
    vectors = _VECTOR_LENGTH * type_vectors(detector.features.embeddings[-1], batch)
    dense = np.hstack([slot @ vectors for slot in slots_of(batch, spans)])
    return LogisticTagger(
        tag_set=tag_set,
        detector=detector,
        word_lists=lists,
        keys=keys.ravel()[firsts],
        weights=_regress(words, dense, spans.labels, len(tag_set.labels)),
    )


def _regress(
    words: sparse.csr_matrix, dense: np.ndarray, labels: np.ndarray, classes: int
) -> np.ndarray:
    """scikit-learn's would need both parts in one sparse matrix, which makes the dense one slow."""
    everyone, cut = np.arange(len(labels)), words.shape[1]

    def loss(point: np.ndarray, gradient: np.ndarray) -> float:
        weights = point.reshape(-1, classes)
        errors = softmax(words @ weights[:cut] + dense @ weights[cut:])
        misfit = -np.log(errors[everyone, labels] + 1e-30).sum(dtype=float)
        errors[everyone, labels] -= 1
        gradient[:] = np.vstack([words.T @ errors, dense.T @ errors]).ravel() + 2 * _PENALTY * point
        return misfit + _PENALTY * lbfgs.dot(point, point)

    start = np.zeros((cut + dense.shape[1]) * classes, np.float32)
    return lbfgs.minimise(loss, start, np.ones_like(start), _STEPS, _TOLERANCE).reshape(-1, classes)
