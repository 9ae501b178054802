"""Lists worth reading from an SLF table. Each function returns rows of its
vocabulary, best first."""

import numpy as np

from slf_app.features.slf_table import SlfKind, Tally

_PSEUDOCOUNT = 5  # occurrences added to every word's, so that one lucky sighting tops no list
_CUE_RARITY = 30  # even a good cue seldom has a span beside it, so it needs more sightings
_LEAST_COUNT = 10
_NEIGHBOURS_AMONG = 30_000


def _top(scores: np.ndarray, count: int) -> np.ndarray:
    rows = np.flatnonzero(scores > 0)
    if len(rows) > count:
        rows = rows[np.argpartition(-scores[rows], count)[:count]]
    return rows[np.lexsort((rows, -scores[rows]))]


def shares(tally: Tally, kind: SlfKind, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Unsmoothed, as people would count."""
    counts, chances = tally.class_counts(kind, rows)
    return counts / chances.clip(1).astype(np.float32)[:, None]


def strongest(
    tally: Tally, kind: SlfKind, label: int, count: int, without: np.ndarray | None = None
) -> np.ndarray:
    counts, chances = tally.class_counts(kind)
    scores = counts[:, label] / (chances + _PSEUDOCOUNT * (1 if kind == "word" else _CUE_RARITY))
    if without is not None:
        scores[without[without >= 0]] = 0
    return _top(scores, count)


def most_ambiguous(tally: Tally, count: int) -> np.ndarray:
    """By the share of the second most frequent class, with outside as one of them."""
    rows = np.flatnonzero(tally.layout.vocabulary.counts >= _LEAST_COUNT)
    counts, chances = tally.class_counts("word", rows)
    classes = np.column_stack([counts, chances - counts.sum(axis=1)])
    return rows[_top(np.sort(classes, axis=1)[:, -2] / (chances + 4 * _PSEUDOCOUNT), count)]


def moved_most(before: Tally, after: Tally, count: int) -> np.ndarray:
    counts, chances = after.class_counts("word")
    return _top(
        np.abs(counts - before.class_counts("word")[0]).sum(axis=1) / (chances + 4 * _PSEUDOCOUNT),
        count,
    )


def profiles(tally: Tally, kinds: list[SlfKind], rows: np.ndarray | slice) -> np.ndarray:
    """Square roots of shares, so that plain distances are Hellinger's."""
    return np.sqrt(
        np.concatenate([shares(tally, kind, rows) for kind in kinds], axis=1), dtype=np.float32
    )


def nearest(tally: Tally, row: int, count: int) -> np.ndarray:
    kinds = list(tally.layout.kinds)
    others = profiles(tally, kinds, slice(_NEIGHBOURS_AMONG))
    closeness = 1 / (1 + np.square(others - profiles(tally, kinds, np.array([row]))).sum(axis=1))
    closeness[row : row + 1] = 0
    return _top(closeness, count)


def worth_mapping(tally: Tally, count: int) -> np.ndarray:
    """Frequent words, but mostly those that have to do with spans: the others all
    lie on one spot."""
    common = slice(20 * count)
    telling = sum(shares(tally, kind, common).sum(axis=1) for kind in tally.layout.kinds[:3]) > 0.15
    chosen = np.flatnonzero(telling)[: count * 9 // 10]
    return np.union1d(
        chosen,
        np.setdiff1d(np.arange(min(len(tally.counts), 2 * count)), chosen)[: count - len(chosen)],
    )
