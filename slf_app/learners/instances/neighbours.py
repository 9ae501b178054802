"""One nearest neighbour, as in TiMBL's IB1: the distance is the sum of the gain ratios of the
features that differ. Equally near examples vote, and then the more frequent class wins.

scikit-learn's has no such metric that it can compute quickly.
"""

from collections.abc import Callable

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.compute.threads import parallel_map
from slf_app.learners.instances.codes import Codes, softmax

_FARTHEST = 60_000  # distances and codes are 16-bit, so that many are compared at once
_SHARPNESS = 20 / _FARTHEST
_PIECE_ROWS = 2000


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def gain_ratio(codes: np.ndarray, labels: np.ndarray) -> float:
    split = _entropy(np.bincount(codes))
    joint = _entropy(np.bincount(codes * (labels.max() + 1) + labels))
    return (_entropy(np.bincount(labels)) + split - joint) / split if split else 0.0


@kernel
def _nearest(
    examples: np.ndarray, bounds: np.ndarray, weights: np.ndarray, queries: np.ndarray
) -> np.ndarray:
    """For each query and class, the least distance and how many examples lie at it."""
    found = np.zeros((2, len(queries), len(bounds) - 1))
    distances = np.empty(examples.shape[1], np.uint16)
    for query in range(len(queries)):
        distances[:] = 0
        for feature in range(len(weights)):
            values, value, weight = examples[feature], queries[query, feature], weights[feature]
            for example in range(len(distances) if value else 0):
                distances[example] += weight if values[example] != value else np.uint16(0)
        for label in range(len(bounds) - 1):
            own = distances[bounds[label] : bounds[label + 1]]
            least = np.uint16(0xFFFF)
            count = np.int32(0)
            for example in range(len(own)):
                least = min(least, own[example])
            for example in range(len(own)):
                count = np.int32(count + (own[example] == least))
            found[0, query, label], found[1, query, label] = least, count
    return found


def fit(rows: np.ndarray, labels: np.ndarray, classes: int) -> Callable[[np.ndarray], np.ndarray]:
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels, minlength=classes)
    features = [Codes(values) for values in rows.T]

    def encode(some: np.ndarray) -> np.ndarray:
        codes = np.stack([each.of(values) for each, values in zip(features, some.T, strict=True)])
        return np.where(codes <= 0xFFFF, codes, 0)

    examples = encode(rows[order])
    ratios = np.array([gain_ratio(codes, labels[order]) for codes in examples]).clip(1e-9)
    weights = (ratios / ratios.sum() * _FARTHEST).astype(np.uint16)
    memory = (examples.astype(np.uint16), lengths_to_bounds(sizes), weights)

    def predict(queries: np.ndarray) -> np.ndarray:
        codes = np.ascontiguousarray(encode(queries).T, np.uint16)
        parts = np.split(codes, range(_PIECE_ROWS, len(codes), _PIECE_ROWS))
        distances, counts = np.concatenate(
            parallel_map(lambda part: _nearest(*memory, part), parts), axis=1
        )
        votes = counts + sizes / (len(rows) + 1)
        tie_break = votes / (votes.max(axis=1, keepdims=True) + 1)  # less than one step of distance
        return softmax(np.where(counts > 0, _SHARPNESS * (tie_break - distances), -np.inf))

    return predict
