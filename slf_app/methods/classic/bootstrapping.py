"""What self-training of tokens and co-training of spans share: seeds, pools and quotas."""

from collections.abc import Iterator

import numpy as np

from slf_app.compute.keys import KeyIndex, distinct, pair_keys
from slf_app.compute.ragged import lengths_to_bounds, pieces
from slf_app.evaluation.scores import Counts, LabelCounts
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch

_POOLS_AT_ONCE = 20


def quotas(shares: np.ndarray, count: int) -> np.ndarray:
    """Whole numbers in these proportions that add up to `count`."""
    exact = shares / shares.sum() * count
    whole = exact.astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: count - whole.sum()]] += 1
    return whole


def first_of_each(order: np.ndarray, labels: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The first in `order` of each class. A class that cannot fill its quota adds what it has:
    to make up the number with doubtful examples is what makes self-training drift."""
    return np.concatenate(
        [order[labels[order] == label][:count] for label, count in enumerate(wanted)]
    )


def _row_keys(rows: np.ndarray) -> np.ndarray:
    return pair_keys(np.arange(rows.shape[1]), rows).sum(axis=1)


def unseen(rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The numbers of the rows that repeat neither a known one nor each other."""
    keys = _row_keys(rows)
    firsts = distinct(keys)[0]
    return firsts[KeyIndex(_row_keys(known)).find(keys[firsts]) < 0]


def pools(raw: RawText, tokens: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Random sentences, about so many tokens at a time, for ever."""
    sentences = max(1, _POOLS_AT_ONCE * tokens * raw.sentence_count // raw.token_count)
    while True:
        batch = raw.sample(sentences, rng)
        order = rng.permutation(len(batch))
        runs = pieces(lengths_to_bounds(batch.lengths[order]), tokens)
        yield from (batch.select(order[each]) for each in runs[:-1] or runs)


def class_scores(gold: np.ndarray, predicted: np.ndarray, names: dict[int, str]) -> LabelCounts:
    right = gold[gold == predicted]
    return {
        name: Counts(*(int((each == label).sum()) for each in (right, predicted, gold)))
        for label, name in names.items()
    }
