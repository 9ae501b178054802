"""Symbolic feature values as small numbers."""

from typing import Any

import numpy as np

from slf_app.compute.keys import KeyIndex, distinct, pair_keys
from slf_app.errors import require_library


class Codes:
    """Numbers the values of one feature from 1, the most frequent first. An unseen value is 0."""

    def __init__(self, values: np.ndarray) -> None:
        flat = values.flatten()
        firsts, numbers = distinct(flat)
        self.size = len(firsts) + 1
        self._index = KeyIndex(flat[firsts[np.argsort(-np.bincount(numbers), kind="stable")]])

    def of(self, values: np.ndarray) -> np.ndarray:
        return self._index.find(values) + 1


class OneHot:
    """Rows as a sparse matrix for scikit-learn, with a column for each value of each feature."""

    def __init__(self, rows: np.ndarray) -> None:
        self._salts = np.arange(rows.shape[1])
        self._codes = Codes(pair_keys(self._salts, rows))

    def of(self, rows: np.ndarray) -> Any:
        require_library("scipy", "This model")
        from scipy.sparse import csr_matrix  # a model without instance classifiers never pays this

        codes = self._codes.of(pair_keys(self._salts, rows)).ravel()
        bounds = np.arange(len(rows) + 1) * rows.shape[1]
        matrix = csr_matrix(
            ((codes > 0).astype(np.float32), codes, bounds), (len(rows), self._codes.size)
        )
        matrix.eliminate_zeros()
        return matrix


def fitted(estimator: Any, rows: np.ndarray, labels: np.ndarray, classes: int) -> Any:
    """A scikit-learn classifier as a predictor, with a column also for classes that
    it never saw."""
    one_hot = OneHot(rows)
    estimator.fit(one_hot.of(rows), labels)

    def predict(queries: np.ndarray) -> np.ndarray:
        probabilities = np.zeros((len(queries), classes))
        probabilities[:, estimator.classes_] = estimator.predict_proba(one_hot.of(queries))
        return probabilities

    return predict


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
