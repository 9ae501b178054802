"""Tokens and spans as rows of symbolic features (Kozareva et al. 2005, figure 1)."""

from collections.abc import Sequence

import numpy as np

from slf_app.compute.keys import pair_keys
from slf_app.features.gazetteer import Gazetteer
from slf_app.features.spelling import CASED, spelling_keys
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.words import CAPITAL, LOWER, Words, classes_of

ABSENT = np.uint64(2)
"""The value of a word past the sentence's edge, or of the second word of a one-word span."""

# The first columns of a span's row. Capitals and word lists follow.
BEFORE, AFTER = (0, 1, 2), (3, 4, 5)
PHRASE, FIRST_WORD, SECOND_WORD, ALL_CAPITALS = 6, 7, 8, 9
SPAN_COLUMNS, TOKEN_COLUMNS = 17, 12
OWN_CAPITAL = 9
"""The column of a token's row that says whether it starts with a capital."""


def starts_with_capital(types: Words) -> np.ndarray:
    return classes_of(types.chars.take(types.bounds[:-1], mode="clip")) == CAPITAL


class _Tokens:
    def __init__(self, batch: Batch) -> None:
        types, ids = batch.words.types, batch.words.ids
        initial = starts_with_capital(types)
        smalls = np.append(0, np.cumsum(classes_of(types.chars) == LOWER))[types.bounds]
        self.words = spelling_keys(types)[:, CASED].take(ids)
        self.initial = initial.take(ids).astype(np.uint64)
        self.all_capitals = (initial & (np.diff(smalls) == 0)).take(ids).astype(np.uint64)
        self.firsts = batch.bounds[:-1].repeat(batch.lengths)
        self.lasts = batch.bounds[1:].repeat(batch.lengths)

    def near(self, values: np.ndarray, tokens: np.ndarray, offset: int) -> np.ndarray:
        inside = (tokens + offset >= self.firsts[tokens]) & (tokens + offset < self.lasts[tokens])
        return np.where(inside, values.take(tokens + offset, mode="clip"), ABSENT)


def token_rows(batch: Batch) -> np.ndarray:
    """For detection: the position, and the words and capitals in a window of five."""
    tokens, everyone = _Tokens(batch), np.arange(batch.token_count)
    window = [
        tokens.near(values, everyone, offset)
        for values in (tokens.words, tokens.initial)
        for offset in range(-2, 3)
    ]
    positions = (everyone - tokens.firsts).astype(np.uint64)
    return np.column_stack([positions, tokens.all_capitals, *window])


def _listed(lists: Sequence[Gazetteer], batch: Batch) -> list[np.ndarray]:
    found = (each.matches(batch).token_labels(batch.token_count, 1) for each in lists)
    return [(labels == 0).astype(np.uint64) for labels in found]


def span_rows(
    batch: Batch, spans: Spans, triggers: Sequence[Gazetteer], gazetteers: Sequence[Gazetteer]
) -> np.ndarray:
    """For classification: the span's own words, three words on each side, and word lists."""
    tokens, starts, lasts = _Tokens(batch), spans.starts, spans.ends - 1

    def around(values: np.ndarray, reach: int) -> list[np.ndarray]:
        before = [tokens.near(values, starts, offset) for offset in range(-reach, 0)]
        return before + [tokens.near(values, lasts, offset + 1) for offset in range(reach)]

    places = np.arange(batch.token_count) - np.maximum.accumulate(
        np.bincount(starts, starts, batch.token_count).astype(np.int64)
    )
    sums = np.cumsum(np.append(np.uint64(0), pair_keys(tokens.words, places)))
    columns = [
        *around(tokens.words, 3),
        sums[spans.ends] - sums[starts],
        tokens.words[starts],
        np.where(lasts > starts, tokens.near(tokens.words, starts, 1), ABSENT),
        tokens.all_capitals[starts],
        tokens.initial[starts],
        *around(tokens.initial, 3),
        *(side for listed in _listed(triggers, batch) for side in around(listed, 1)),
        *(listed[starts] for listed in _listed(gazetteers, batch)),
    ]
    return np.column_stack(columns)
