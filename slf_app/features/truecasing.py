"""Restoring letter case where a line's capitals say nothing.

A small hashed classifier, trained on the ordinary lines, chooses the case of each word there. It
sees the word and two on each side, each as itself and as its band: how often it has a capital.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.kernel import inlined, kernel, plain_kernel
from slf_app.compute.keys import KeyIndex, absorb, distinct, seed_of
from slf_app.features.letter_case import (
    CAPITALS,
    CASE,
    CASELESS,
    ENDING,
    HAS_DIGIT,
    HAS_MARK,
    KEY,
    LETTERS,
    ROW,
    SMALL,
    TITLE,
    TRAITS,
    UPPER,
    case_occurrences,
    case_table,
    describe_case,
    mark_doubtful,
)
from slf_app.stored import ByteMatrix, IdMatrix, Keys, Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.words import CAPITAL, TABLE_SIZE, Words, character_tables

_BANDS = (0.02, 0.1, 0.3, 0.6, 0.9, 0.98)
_SETTLED = 200  # a word that is seen this often, and in the lowest band, is simply small
_FEATURES, _RATE, _SURE = 11, 0.3, 0.98
_BOLDNESS = -0.4  # added to the score of a capital: a false one misleads more than a missing one
_STEPS = 16  # of a stored weight, in 1


class Truecaser(Stored):
    keys: Keys
    counts: IdMatrix
    """For each word, how often it is SMALL, TITLE and UPPER inside a sentence."""
    capitals: Keys
    """For each word, a bit for each letter that is a capital when it is UPPER, as in mRNA."""
    weights: ByteMatrix
    """For each hashed feature, what speaks for TITLE and for UPPER."""

    @model_validator(mode="after")
    def _arrays_fit_together(self) -> Self:
        words, rows = len(self.keys), len(self.weights)
        require(self.counts.shape == (words, 3) and len(self.capitals) == words, "a table is short")
        require((self.counts >= 0).all(), "a count is negative")
        require(self.weights.shape[1] == 2 and rows.bit_count() == 1, "weights are missing")
        return self

    @classmethod
    def empty(cls, tokens: int) -> Self:
        """With room for what so many tokens can teach."""
        none, rows = np.zeros(0, np.uint64), 2 ** min(19, max(12, tokens.bit_length()))
        weights = np.zeros((rows, 2), np.int8)
        return cls(keys=none, counts=np.zeros((0, 3), np.int32), capitals=none, weights=weights)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def _table(self, types: Words) -> np.ndarray:
        table = case_table(len(types))
        describe_case(types.chars, types.bounds, character_tables(), self.index.parts, table)
        return table

    def _doubtful(self, table: np.ndarray, batch: Batch) -> np.ndarray:
        marks = np.empty(batch.token_count, np.bool_)
        mark_doubtful(table, self.counts, batch.words.ids, batch.bounds, batch.gaps, marks)
        return marks

    def _views(self, table: np.ndarray, leaves_one_out: bool) -> np.ndarray:
        write_views(table, self.counts, leaves_one_out, views := view_table(len(table)))
        return views

    def counted(self, batches: Iterable[Batch], allowed: KeyIndex | None = None) -> Self:
        """With the words of these too, or those of them that are `allowed`."""
        counts, capitals = [self.counts], [self.capitals]
        keys, most = [self.keys], [self.counts[:, UPPER]]
        for batch in batches:
            table, ids = self._table(batch.words.types.composed()), batch.words.ids
            seen = case_occurrences(table, ids, batch.bounds)
            is_kept = seen > 0
            if allowed is not None:
                is_kept &= allowed.find(table[:, KEY].view(np.uint64)) >= 0
            table, seen = table[is_kept], seen[is_kept]
            counts.append((table[:, [CASE]].clip(max=UPPER) == np.arange(3)) * seen[:, None])
            keys.append(table[:, KEY].view(np.uint64))
            capitals.append(table[:, CAPITALS].view(np.uint64))
            most.append(counts[-1][:, UPPER])
        order = np.argsort(-np.concatenate(most), kind="stable")  # the usual capitals come first
        all_keys, all_counts = np.concatenate(keys)[order], np.concatenate(counts)[order]
        firsts, numbers = distinct(all_keys)
        sums = [np.bincount(numbers, each, len(firsts)) for each in all_counts.T]
        return self.but(
            keys=all_keys[firsts],
            counts=np.column_stack(sums).astype(np.int32),
            capitals=np.concatenate(capitals)[order][firsts] * (sums[UPPER] > 0),
        )

    def trained(self, batches: Iterable[Batch]) -> Self:
        """One pass of AdaGrad over batches that have been counted."""
        weights = self.weights / np.float32(_STEPS)
        squares = 1 + np.abs(weights).sum(axis=1)  # what has been learned gives way more slowly
        for batch in batches:
            table, ids = self._table(batch.words.types.composed()), batch.words.ids
            is_doubtful, views = self._doubtful(table, batch), self._views(table, True)
            _learn(table, views, ids, batch.bounds, is_doubtful, weights, squares)
        return self.but(weights=(weights * _STEPS).round().clip(-127, 127).astype(np.int8))

    @property
    def for_recasing(self) -> tuple[np.ndarray, ...]:
        return character_tables()[0], upper_case(), self.capitals

    def restore(self, batch: Batch) -> Batch:
        """The same batch if its case is to be trusted throughout. Its words must be composed."""
        types, ids, bounds = batch.words.types, batch.words.ids, batch.bounds
        is_doubtful = self._doubtful(table := self._table(types), batch)
        if not is_doubtful.any():
            return batch
        cases, views = np.empty(len(ids), np.uint8), self._views(table, False)
        write_cases(table, views, ids, bounds, is_doubtful, self.weights, feature_scratch(), cases)
        chars, edges, numbers = _recased(
            types.chars, types.bounds, self.for_recasing, table, ids, cases
        )
        return replace(batch, words=Column(Words(chars, edges), numbers))


@cache
def upper_case() -> np.ndarray:
    """Each code point's capital, where it has one."""
    lower, classes = character_tables()
    capitals, upper = np.flatnonzero(classes == CAPITAL)[::-1], np.arange(TABLE_SIZE)
    upper[lower[capitals]] = capitals  # the first wins: K, not the sign for kelvin
    return upper.astype(np.uint32)


def view_table(count: int) -> np.ndarray:
    return np.empty((count, 3), np.uint64)


def feature_scratch() -> np.ndarray:
    return np.empty(_FEATURES, np.uint64)


@plain_kernel
def write_views(
    table: np.ndarray, counts: np.ndarray, leaves_one_out: bool, views: np.ndarray
) -> None:
    """What the classifier sees of each type: its key, its band, and whether it is settled. In
    training a word's own occurrence is left out, or a rare word's band would give its case away."""
    for word in range(len(table)):
        row, case = table[word, ROW], table[word, CASE]
        small, title, upper = 0, 0, 0
        if row >= 0:
            small = max(counts[row, SMALL] - (leaves_one_out and case == SMALL), 0)
            title = max(counts[row, TITLE] - (leaves_one_out and case == TITLE), 0)
            upper = max(counts[row, UPPER] - (leaves_one_out and case >= UPPER), 0)
        seen, kind = small + title + upper, table[word, TRAITS] & (HAS_DIGIT | HAS_MARK)
        if case == CASELESS:
            band = 2 + (kind & HAS_DIGIT)
        elif not seen:
            band = 100 + 10 * min(table[word, LETTERS], 5) + kind
        else:
            band = 10 + 10 * (upper > title) + 20 * (seen < 3)
            for edge in _BANDS:
                band += title + upper + 0.1 > edge * (seen + 0.2)
        is_known = seen > 0 or (band == 2 and table[word, ENDING] < 2**21)  # or a single mark
        views[word, 0], views[word, 1] = table[word, KEY] if is_known else band, band
        views[word, 2] = band == 10 and seen >= _SETTLED


@plain_kernel
def _seen_at(views: Any, ids: Any, at: Any) -> Any:
    """The key and the band."""
    if 0 <= at < len(ids):
        return views[np.uintp(ids[at]), 0], views[np.uintp(ids[at]), 1]
    return np.uint64(1), np.uint64(1)


@inlined
def _hashed(salt: Any, first: Any, second: Any, third: Any) -> Any:
    return absorb(absorb(absorb(seed_of(salt), first), second), third)


@plain_kernel
def _write_features(
    table: np.ndarray, views: np.ndarray, ids: np.ndarray, at: int, size: int, rows: np.ndarray
) -> None:
    """`ids` are those of one sentence."""
    word, band = _seen_at(views, ids, at)
    rows[0] = _hashed(0, word, 0, 0)
    rows[1] = _hashed(1, band, table[ids[at], ENDING], 0)
    rows[2] = _hashed(2, band, _seen_at(views, ids, at - 1)[1], _seen_at(views, ids, at + 1)[1])
    for side in range(2):
        step, first = 2 * side - 1, 3 + 4 * side
        near, near_band = _seen_at(views, ids, at + step)
        rows[first] = _hashed(first, word, near, 0)
        rows[first + 1] = _hashed(first + 1, band, near, 0)
        rows[first + 2] = _hashed(first + 2, word, near_band, 0)
        rows[first + 3] = _hashed(first + 3, band, near, _seen_at(views, ids, at + 2 * step)[1])
    for feature in range(_FEATURES):
        rows[feature] &= np.uint64(size - 1)


@kernel
def _learn(
    table: np.ndarray,
    views: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
    is_doubtful: np.ndarray,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    rows = np.empty(_FEATURES, np.uint64)
    for sentence in range(len(bounds) - 1):
        own = ids[bounds[sentence] : bounds[sentence + 1]]
        for at, word in enumerate(own):
            case = table[word, CASE]
            if case == CASELESS or (at and views[word, 2]) or is_doubtful[bounds[sentence] + at]:
                continue
            _write_features(table, views, own, at, len(weights), rows)
            title, upper = 0.0, 0.0
            for row in rows:
                title, upper = title + weights[row, 0], upper + weights[row, 1]
            title, upper = np.exp(min(title, 30)), np.exp(min(upper, 30))
            total = 1 + title + upper
            miss = 1 - (1 if case == SMALL else title if case == TITLE else upper) / total
            for row in rows[: _FEATURES * (miss > 1 - _SURE)]:
                squares[row] += miss * miss
                rate = _RATE / np.sqrt(squares[row])
                weights[row, 0] -= rate * (title / total - (case == TITLE))
                weights[row, 1] -= rate * (upper / total - (case >= UPPER))


@plain_kernel
def write_cases(
    table: np.ndarray,
    views: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
    is_doubtful: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    cases: np.ndarray,
) -> None:
    """Each token's new case, or CASELESS where it stays as it is."""
    for sentence in range(len(bounds) - 1):
        own = ids[bounds[sentence] : bounds[sentence + 1]]
        for at, word in enumerate(own):
            token = bounds[sentence] + at
            if not is_doubtful[token] or table[word, CASE] == CASELESS:
                cases[token] = CASELESS
                continue
            written, case = table[word, CASE], SMALL
            if not (at and views[word, 2]):
                _write_features(table, views, own, at, len(weights), rows)
                title, upper = 0, 0
                for row in rows:
                    title, upper = title + weights[row, 0], upper + weights[row, 1]
                if max(title, upper) / _STEPS + _BOLDNESS > 0:
                    case = TITLE if title >= upper else UPPER
                elif at == 0 and written != SMALL:
                    case = TITLE
            cases[token] = CASELESS if case == written and case != UPPER else case


@plain_kernel
def write_recased(letters: np.ndarray, case: int, row: int, tables: Any, out: np.ndarray) -> None:
    """`row` is the word's in the truecaser, and `tables` are `Truecaser.for_recasing`."""
    lower, upper, capitals = tables
    mask, is_first = np.int64(capitals[row]) if row >= 0 and capitals[row] else -1, True
    for at in range(len(letters)):
        char = letters[at]
        if case != CASELESS and char < TABLE_SIZE:
            char = lower[char]
            is_capital = mask >> min(at, 63) & 1 if case == UPPER else case == TITLE and is_first
            is_first &= upper[char] == char
            char = upper[char] if is_capital else char
        out[at] = char


@kernel
def _recased(
    chars: np.ndarray,
    bounds: np.ndarray,
    tables: Any,
    table: np.ndarray,
    ids: np.ndarray,
    cases: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A type for each word in each case that it takes: their characters, bounds and tokens."""
    numbers, new_ids = np.zeros((len(table), CASELESS + 1), np.int32), np.empty_like(ids)
    out, edges = np.empty(4 * len(chars), np.uint32), np.zeros(4 * len(table) + 1, np.int64)
    count = 0
    for token, word in enumerate(ids):
        case, row = cases[token], table[word, ROW]
        if not numbers[word, case]:
            letters = chars[bounds[word] : bounds[word + 1]]
            write_recased(letters, case, row, tables, out[edges[count] :])
            edges[count + 1], count = edges[count] + len(letters), count + 1
            numbers[word, case] = count
        new_ids[token] = numbers[word, case] - 1
    return out[: edges[count]], edges[: count + 1], new_ids
