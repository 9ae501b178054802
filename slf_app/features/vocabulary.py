"""The frequent words of a raw text, or the frequent values of an attribute, with their counts."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.keys import KeyIndex, distinct
from slf_app.features.lexicon import attribute_column, attribute_keys
from slf_app.features.spelling import ATTRIBUTES, attribute_values
from slf_app.raw.text import RawText
from slf_app.stored import Characters, CountArray, Keys, Stored, require
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

_CANDIDATES_PER_PLACE = 5  # while counting, keep this many times the words that will remain


class Vocabulary(Stored):
    """Most frequent first."""

    attribute: str
    keys: Keys
    counts: CountArray
    chars: Characters
    bounds: CountArray

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        require(len(self.keys) == len(self.counts) == len(self.bounds) - 1, "a table lacks rows")
        tiled = self.bounds[0] == 0 and self.bounds[-1] == len(self.chars)
        require(tiled and (np.diff(self.bounds) >= 0).all(), "a word is out of range")
        return self

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def words(self) -> Words:
        return Words(self.chars, self.bounds)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def frequencies(self) -> np.ndarray:
        """As a feature near 1 for common words, and with a last row for unknown ones."""
        return np.log1p(np.append(self.counts, 0)) / 8

    def rows_of(self, types: Words) -> np.ndarray:
        """Each type's row, or -1."""
        return self.index.find(attribute_keys(types, self.attribute))


class _Count(NamedTuple):
    keys: np.ndarray
    counts: np.ndarray
    examples: Words

    def merged(self) -> "_Count":
        firsts, numbers = distinct(self.keys)
        counts = np.bincount(numbers, self.counts, len(firsts)).astype(np.int64)
        return _Count(self.keys[firsts], counts, self.examples.take(firsts))

    def most_common(self, size: int, least: int = 1) -> "_Count":
        order = np.lexsort((self.keys, -self.counts))[
            : min(size, int((self.counts >= least).sum()))
        ]
        return _Count(self.keys[order], self.counts[order], self.examples.take(order))


def _count(attribute: str, batch: Batch) -> _Count:
    column = attribute_column(batch, attribute)
    counts = np.bincount(column.ids, minlength=len(column.types))
    return _Count(attribute_keys(column.types, attribute), counts, column.types).merged()


def _joined(parts: list[_Count]) -> _Count:
    keys, counts, examples = zip(*parts, strict=True)
    return _Count(np.concatenate(keys), np.concatenate(counts), Words.joined(examples)).merged()


def _gather(raw: RawText, attribute: str, least: int, most: int) -> Vocabulary:
    def counts_by_shard() -> Iterator[_Count]:
        return raw.map(partial(_count, attribute), "Counting words", attribute not in ATTRIBUTES)

    room, parts, pruned = _CANDIDATES_PER_PLACE * most, list[_Count](), False
    for part in counts_by_shard():
        parts.append(part)
        if sum(len(each.keys) for each in parts) > 2 * room:
            merged = _joined(parts)
            pruned |= len(merged.keys) > room
            parts = [merged.most_common(room)]
    total = _joined(parts)
    if pruned:  # a word that was dropped and came back has lost counts
        index, exact = KeyIndex(total.keys), np.zeros(len(total.keys) + 1, np.int64)
        for part in counts_by_shard():
            exact[index.find(part.keys)] += part.counts
        total = total._replace(counts=exact[:-1])
    keys, counts, examples = total.most_common(most, least)
    names = (
        attribute_values(examples, attribute) if attribute in ATTRIBUTES and len(keys) else examples
    )
    return Vocabulary(
        attribute=attribute, keys=keys, counts=counts, chars=names.chars, bounds=names.bounds
    )


def vocabulary_of(raw: RawText, attribute: str, least: int, most: int) -> Vocabulary:
    """The values seen at least `least` times, and at most `most` of them."""
    gather = partial(_gather, raw, attribute, least, most)
    if attribute not in ATTRIBUTES:  # a column depends on the tagger that fills it, too
        return gather()
    return raw.cached(Vocabulary, f"vocabulary {attribute} {least} {most}", gather)
