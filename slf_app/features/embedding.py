"""A vector for any word: its own, or the sum of those of its pieces."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.kernel import inlined, kernel, plain_kernel, plain_reordering_kernel
from slf_app.compute.keys import (
    KeyIndex,
    absorb,
    pair_key,
    pair_keys,
    position_of,
    seed_of,
    write_positions,
)
from slf_app.compute.lanes import CACHE_LINE, LOOKAHEAD, prefetch
from slf_app.features.channels import Channel
from slf_app.features.spelling import CAPS, WORD, spelling_keys, word_keys
from slf_app.stored import ByteMatrix, Keys, Stored, require
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

WORD_START, INSIDE_WORD = 100, 101
"""The salts of pieces' keys."""
_SHORTEST_GRAM, _LONGEST_GRAM, _LONGEST_PIECE = 3, 5, 24
_GRAM_SIZES = _LONGEST_GRAM - _SHORTEST_GRAM + 1
_LETTERS_READ = 40
_OTHER_CASES = (1, 0, 2)  # to try in turn, by their numbers in `CAPS_NAMES`
_EDGE = ord(" ")
_STEPS = 3.5  # in a typical number of a stored vector, which then compresses to under four bits
_LENGTH = 2.0  # of a word's vector; it weighs the vectors against the other features
_WHOLE_WORD_WEIGHT = 1.6  # published vectors have seen far more text than ours


@plain_kernel
def _write_grams(chars: np.ndarray, keys: np.ndarray, filled: int) -> int:
    length = min(len(chars), _LETTERS_READ)
    for start in range(-1, length - 1):
        key = seed_of(INSIDE_WORD)
        for at in range(start, min(start + _LONGEST_GRAM, length + 1)):
            key = absorb(key, chars[at] if 0 <= at < length else _EDGE)
            if at + 1 - start >= _SHORTEST_GRAM:
                keys[filled] = key
                filled += 1
    return filled


@kernel
def gram_keys(chars: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The keys of each word's character n-grams, with its edges as characters, and their bounds."""
    keys = np.empty(_GRAM_SIZES * (bounds[-1] - bounds[0]), np.uint64)
    edges = np.zeros(len(bounds), np.int64)
    for word in range(len(bounds) - 1):
        edges[word + 1] = _write_grams(chars[bounds[word] : bounds[word + 1]], keys, edges[word])
    return keys[: edges[-1]], edges


@plain_kernel
def _word_or_gram_rows(
    chars: np.ndarray, bounds: np.ndarray, spelled: np.ndarray, index: Any, scratch: Any
) -> None:
    keys, rows, edges = scratch
    for word in range(len(spelled)):
        keys[word] = spelled[word, WORD]
    write_positions(index, keys[: len(spelled)], rows)
    for word in range(len(spelled)):
        if rows[word] >= 0:
            keys[edges[word]], edges[word + 1] = spelled[word, WORD], edges[word] + 1
        else:
            letters = chars[bounds[word] : bounds[word + 1]]
            edges[word + 1] = _write_grams(letters, keys, edges[word])
    write_positions(index, keys[: edges[len(spelled)]], rows)


@inlined
def _longest_piece(chars: Any, start: Any, end: Any, salt: Any, index: Any, keys: Any) -> Any:
    key, size = seed_of(salt), min(end - start, _LONGEST_PIECE)
    for at in range(size):
        keys[at] = key = absorb(key, chars[start + at])
    while size > 1 and position_of(index, keys[size - 1]) < 0:
        size -= 1
    return position_of(index, keys[size - 1]), size


@plain_kernel
def _piece_rows(
    chars: np.ndarray, bounds: np.ndarray, spelled: np.ndarray, index: Any, scratch: Any
) -> None:
    """Cut each word from the left into the longest known pieces, as WordPiece does."""
    (keys, rows, edges), filled = scratch, 0
    for word in range(len(bounds) - 1):
        start, end = bounds[word], min(bounds[word + 1], bounds[word] + _LETTERS_READ)
        while start < end:
            salt = WORD_START if start == bounds[word] else INSIDE_WORD
            rows[filled], size = _longest_piece(chars, start, end, salt, index, keys)
            start, filled = start + size, filled + 1
        edges[word + 1] = filled


@plain_kernel
def _whole_rows(
    chars: np.ndarray, bounds: np.ndarray, spelled: np.ndarray, index: Any, scratch: Any
) -> None:
    """Each word's row in the nearest case, or -1."""
    _, rows, edges = scratch
    for word in range(len(spelled)):
        row = position_of(index, pair_key(spelled[word, WORD], spelled[word, CAPS]))
        for case in _OTHER_CASES:
            if row < 0:
                row = position_of(index, pair_key(spelled[word, WORD], pair_key(CAPS, case)))
        rows[word], edges[word + 1] = row, word + 1


@plain_kernel
def write_rows(
    chars: np.ndarray,
    bounds: np.ndarray,
    spelled: np.ndarray,
    by_grams: Any,
    by_pieces: Any,
    by_words: Any,
    scratch: Any,
) -> None:
    """Finds the rows that add up to each word's vector, and their bounds. Of the three indices
    two are None, so that only one way is compiled."""
    if by_grams is not None:
        _word_or_gram_rows(chars, bounds, spelled, by_grams, scratch)
    if by_pieces is not None:
        _piece_rows(chars, bounds, spelled, by_pieces, scratch)
    if by_words is not None:
        _whole_rows(chars, bounds, spelled, by_words, scratch)


def row_scratch(words: int, chars: int | None = None) -> tuple[np.ndarray, ...]:
    """For `write_rows`: keys, and the rows with their bounds."""
    size = _GRAM_SIZES * (words * _LETTERS_READ if chars is None else chars) + words
    keys = np.empty(size + _LONGEST_PIECE, np.uint64)
    return keys, np.empty(size, np.int32), np.zeros(words + 1, np.int64)


def piece_rows(words: Words, index: KeyIndex) -> np.ndarray:
    _, rows, edges = scratch = row_scratch(len(words), len(words.chars))
    _piece_rows(words.chars, words.bounds, None, index.parts, scratch)
    return rows[: edges[-1]]


@plain_reordering_kernel
def write_directions(
    vectors: np.ndarray, weight: float, scratch: Any, out: np.ndarray, first: int
) -> None:
    """To the columns of `out` from `first` on."""
    _, rows, bounds = scratch
    for word in range(len(out)):
        total = out[word][first : first + vectors.shape[1]]
        for column in range(len(total)):
            total[column] = 0
        for position in range(bounds[word], bounds[word + 1]):
            ahead = rows[min(position + LOOKAHEAD, bounds[len(out)] - 1)] * len(total)
            for line in range(0, len(total), 4 * CACHE_LINE):
                prefetch(vectors, ahead + line)
            if rows[position] >= 0:
                vector = vectors[rows[position]]
                for column in range(len(total)):
                    total[column] += np.float32(vector[column])
        squares = np.float32(1e-9)
        for column in range(len(total)):
            squares += total[column] * total[column]
        scale = np.float32(_LENGTH * weight / np.sqrt(squares))
        for column in range(len(total)):
            total[column] *= scale


def keys_with_case(words: Words) -> np.ndarray:
    keys = spelling_keys(words)
    return pair_keys(keys[:, WORD], keys[:, CAPS])


def to_bytes(vectors: np.ndarray) -> np.ndarray:
    """Only directions count, so one scale serves the whole table."""
    typical = np.sqrt(np.square(vectors[:: 1 + len(vectors) // 5000]).mean())
    scale = _STEPS / max(typical, 1e-9)
    return (vectors * np.float32(scale)).round().clip(-127, 127).astype(np.int8)


class Embedding(Stored):
    name: str
    cut: Literal["n-grams", "word pieces", "whole words"]
    """With n-grams, a word that has a vector of its own is not cut. With whole words, one that
    has none gets zeros."""
    keeps_case: bool = False
    keys: Keys
    vectors: ByteMatrix

    @model_validator(mode="after")
    def _has_a_row_for_each_key(self) -> Self:
        require(len(self.keys) == len(self.vectors), "a table lacks rows")
        return self

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def ranks(self, types: Words) -> np.ndarray:
        """Whole words come first, by falling frequency. One without a vector of its own gets -1."""
        return self.index.find(word_keys(types))

    @property
    def indices(self) -> tuple[Any, ...]:
        """For `write_rows`."""
        cuts = ("n-grams", "word pieces", "whole words")
        return tuple(self.index.parts if self.cut == each else None for each in cuts)

    @property
    def weight(self) -> float:
        return _WHOLE_WORD_WEIGHT if self.cut == "whole words" else 1.0

    def _rows(self, types: Words) -> tuple[np.ndarray, ...]:
        words = types if self.keeps_case else types.lowered()
        scratch = row_scratch(len(words), len(words.chars))
        write_rows(words.chars, words.bounds, spelling_keys(types), *self.indices, scratch)
        return scratch

    def whole_rows(self, types: Words) -> np.ndarray:
        """In a table of whole words: each type's row in the nearest case, or -1."""
        return self._rows(types)[1][: len(types)]

    def look_up(self, types: Words) -> np.ndarray:
        out = np.empty((len(types), self.vectors.shape[1]), np.float32)
        write_directions(self.vectors, self.weight, self._rows(types), out, 0)
        return out


# What a sentence is about: the mean direction of its words' vectors, with rare words weighing most.
# It tells, say, a club in a match report from the town of the same name.
TOPIC = "topic of the sentence"
_RANK_OF_UNKNOWN = 500_000


@plain_kernel
def write_shares(values: np.ndarray, ranks: np.ndarray, out: np.ndarray) -> None:
    """What each type adds to a topic. The last columns of `values` are the types' vectors."""
    first = values.shape[1] - out.shape[1]
    for word in range(len(out)):
        rank = ranks[word] if ranks[word] >= 0 else _RANK_OF_UNKNOWN
        weight = np.float32(max(np.log1p(np.float64(rank)) - 3, 0.8))
        for column in range(out.shape[1]):
            out[word, column] = weight * values[word, np.uintp(first + column)]


@plain_reordering_kernel
def write_topics(
    shares: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    sentences: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Each token's sentence, and each sentence's topic."""
    size = shares.shape[1]
    for sentence in range(len(bounds) - 1):
        for column in range(size):
            sums[sentence, column] = 0
        for token in range(bounds[sentence], bounds[sentence + 1]):
            ahead = rows[min(token + LOOKAHEAD, len(rows) - 1)] * size
            for line in range(0, size, CACHE_LINE):
                prefetch(shares, ahead + line)
            sentences[token], row = sentence, np.uintp(rows[token])
            for column in range(size):
                sums[sentence, column] += shares[row, column]
        squares = np.float32(0)
        for column in range(size):
            squares += sums[sentence, column] * sums[sentence, column]
        scale = np.float32(1 / max(np.sqrt(squares), 1e-6))
        for column in range(size):
            sums[sentence, column] *= scale


def topics_of(shares: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> Channel:
    """`rows` has each token's row of `shares`."""
    sentences = np.empty(len(rows), np.int32)
    topics = np.empty((len(bounds) - 1, shares.shape[1]), np.float32)
    write_topics(shares, rows, bounds, sentences, topics)
    none = np.empty((len(topics), 0), np.uint64)
    return Channel(sentences, none, none, topics)


def topic_channel(batch: Batch, embedding: Embedding, values: np.ndarray) -> Channel:
    """The last columns of `values` are the embedding's vectors of the batch's types."""
    shares = np.empty((len(values), embedding.vectors.shape[1]), np.float32)
    write_shares(values, embedding.ranks(batch.words.types), shares)
    return topics_of(shares, batch.words.ids, batch.bounds)
