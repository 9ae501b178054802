"""A decision tree."""

from collections.abc import Callable

import numpy as np

from slf_app.learners.instances.codes import fitted


def fit(rows: np.ndarray, labels: np.ndarray, classes: int) -> Callable[[np.ndarray], np.ndarray]:
    from sklearn.tree import DecisionTreeClassifier

    return fitted(
        DecisionTreeClassifier(criterion="entropy", random_state=0), rows, labels, classes
    )
