"""k-means over rows of a word table."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

_FITTED_ROWS = 20_000


def cluster(vectors: np.ndarray, groups: int, seed: int) -> np.ndarray:
    """Each row's group. Rows come most frequent first, and the frequent ones place the centres."""
    from sklearn.cluster import KMeans  # takes a second to import, which tagging should not pay

    fitted = vectors[:_FITTED_ROWS]
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        means = KMeans(min(groups, len(fitted)), n_init=1, max_iter=20, random_state=seed)
        return means.fit(fitted).predict(vectors).astype(np.int32)
