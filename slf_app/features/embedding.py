"""A vector for any word: its own, or the sum of those of its pieces."""

from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.kernel import inlined, kernel, plain_kernel, reordering_kernel
from slf_app.compute.keys import KeyIndex, absorb, pair_keys, position_of, positions_in, seed_of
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


@kernel
def _word_or_gram_rows(
    chars: np.ndarray, bounds: np.ndarray, whole: np.ndarray, index: Any
) -> tuple[np.ndarray, np.ndarray]:
    ranks, edges = positions_in(index, whole), np.zeros(len(bounds), np.int64)
    keys = np.empty(_GRAM_SIZES * len(chars) + len(whole), np.uint64)
    for word in range(len(whole)):
        if ranks[word] >= 0:
            keys[edges[word]], edges[word + 1] = whole[word], edges[word] + 1
        else:
            letters = chars[bounds[word] : bounds[word + 1]]
            edges[word + 1] = _write_grams(letters, keys, edges[word])
    return positions_in(index, keys[: edges[-1]]), edges


@inlined
def _longest_piece(chars: Any, start: Any, end: Any, salt: Any, index: Any, keys: Any) -> Any:
    key, size = seed_of(salt), min(end - start, _LONGEST_PIECE)
    for at in range(size):
        keys[at] = key = absorb(key, chars[start + at])
    while size > 1 and position_of(index, keys[size - 1]) < 0:
        size -= 1
    return position_of(index, keys[size - 1]), size


@kernel
def piece_rows(chars: np.ndarray, bounds: np.ndarray, index: Any) -> tuple[np.ndarray, np.ndarray]:
    """Cut each word from the left into the longest known pieces, as WordPiece does."""
    rows, edges, filled = np.empty(len(chars), np.int32), np.zeros(len(bounds), np.int64), 0
    keys = np.empty(_LONGEST_PIECE, np.uint64)
    for word in range(len(bounds) - 1):
        start, end = bounds[word], min(bounds[word + 1], bounds[word] + _LETTERS_READ)
        while start < end:
            salt = WORD_START if start == bounds[word] else INSIDE_WORD
            rows[filled], size = _longest_piece(chars, start, end, salt, index, keys)
            start, filled = start + size, filled + 1
        edges[word + 1] = filled
    return rows[:filled], edges


@reordering_kernel
def _directions(vectors: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    out = np.zeros((len(bounds) - 1, vectors.shape[1]), np.float32)
    for word in range(len(out)):
        total = out[word]
        for position in range(bounds[word], bounds[word + 1]):
            ahead = rows[min(position + LOOKAHEAD, len(rows) - 1)] * len(total)
            for line in range(0, len(total), 4 * CACHE_LINE):
                prefetch(vectors, ahead + line)
            if rows[position] >= 0:
                vector = vectors[rows[position]]
                for column in range(len(total)):
                    total[column] += np.float32(vector[column])
        squares = np.float32(1e-9)
        for column in range(len(total)):
            squares += total[column] * total[column]
        scale = np.float32(_LENGTH / np.sqrt(squares))
        for column in range(len(total)):
            total[column] *= scale
    return out


_OTHER_CASES = Words.of(["Capitalised", "lower", "UPPER"])


def keys_with_case(words: Words) -> np.ndarray:
    """For each word its key, and then those of its other cases, in the order in which to try."""
    keys, others = spelling_keys(words), spelling_keys(_OTHER_CASES)[:, CAPS]
    cases = np.column_stack([keys[:, CAPS], np.tile(others, (len(keys), 1))])
    return pair_keys(keys[:, WORD, None], cases)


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
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def ranks(self, types: Words) -> np.ndarray:
        """Whole words come first, by falling frequency. One without a vector of its own gets -1."""
        return self._index.find(word_keys(types))

    def whole_rows(self, types: Words) -> np.ndarray:
        """In a table of whole words: each type's row in the nearest case, or -1."""
        found = self._index.find(keys_with_case(types))
        return found[np.arange(len(found)), (found >= 0).argmax(axis=1)]

    def look_up(self, types: Words) -> np.ndarray:
        if self.cut == "whole words":
            found = _directions(self.vectors, self.whole_rows(types), np.arange(len(types) + 1))
            return found * np.float32(_WHOLE_WORD_WEIGHT)
        words, index = types if self.keeps_case else types.lowered(), self._index.parts
        if self.cut == "word pieces":
            rows, bounds = piece_rows(words.chars, words.bounds, index)
        else:
            rows, bounds = _word_or_gram_rows(words.chars, words.bounds, word_keys(types), index)
        return _directions(self.vectors, rows, bounds)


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
        weight = np.float32(max(np.log1p(rank) - 3, 0.8))
        for column in range(out.shape[1]):
            out[word, column] = weight * values[word, np.uintp(first + column)]


@reordering_kernel
def _mean_directions(
    shares: np.ndarray, rows: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's sentence, and each sentence's topic."""
    size = shares.shape[1]
    sentences, sums = np.empty(len(rows), np.int32), np.zeros((len(bounds) - 1, size), np.float32)
    for sentence in range(len(sums)):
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
    return sentences, sums


def topics_of(shares: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> Channel:
    """`rows` has each token's row of `shares`."""
    sentences, topics = _mean_directions(shares, rows, bounds)
    none = np.empty((len(topics), 0), np.uint64)
    return Channel(sentences, none, none, topics)


def topic_channel(batch: Batch, embedding: Embedding, values: np.ndarray) -> Channel:
    """The last columns of `values` are the embedding's vectors of the batch's types."""
    shares = np.empty((len(values), embedding.vectors.shape[1]), np.float32)
    write_shares(values, embedding.ranks(batch.words.types), shares)
    return topics_of(shares, batch.words.ids, batch.bounds)
