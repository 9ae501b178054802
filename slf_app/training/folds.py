"""Without a dev set, parts of the labelled data are held out in turn for scoring."""

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import assign_parts
from slf_app.options.training import TrainOptions
from slf_app.training.data import Data

FOLDS = 5
_HELD_OUT_TOKENS = 10_000
# In sentences. With fewer, a score would be noise and the loss of labels felt.
_FEWEST_TO_HOLD_OUT = 20


def fold_count(train: Corpus, data: Data, options: TrainOptions) -> int:
    if data.dev or len(train.sentences) < _FEWEST_TO_HOLD_OUT or options.folds == 0:
        return 0
    if options.too_costly_for_folds:
        return 1
    return options.folds or min(FOLDS, -(-_HELD_OUT_TOKENS * FOLDS // train.token_count))


def fold_numbers(units: np.ndarray) -> np.ndarray:
    """Not drawn by the run's seed: runs on one corpus must be scored on the same sentences."""
    return assign_parts(units, [1] * FOLDS, seed=0)
