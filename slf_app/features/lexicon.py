"""A table of what is known about words from elsewhere, such as SLF values or word vectors."""

from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.features.spelling import ATTRIBUTES, spelling_keys
from slf_app.stored import HalfMatrix, IdMatrix, Keys, Stored, require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.words import Words

COLUMN = "column:"
"""An attribute is one of the spelling's, or this and the name of a column."""


@lru_cache(1024)
def name_key(name: str) -> int:
    return int(Words.of([name]).keys()[0])


def attribute_column(batch: Batch, attribute: str) -> Column:
    """The column whose types settle the attribute."""
    return batch.words if attribute in ATTRIBUTES else batch.columns[attribute.removeprefix(COLUMN)]


def attribute_keys(types: Words, attribute: str) -> np.ndarray:
    if attribute in ATTRIBUTES:
        return spelling_keys(types)[:, ATTRIBUTES.index(attribute)].copy()
    return pair_keys(name_key(attribute), types.keys())


class Lexicon(Stored):
    """Both tables have one more row than there are keys: the last is for unknown words."""

    name: str
    attribute: str = "word"
    keys: Keys
    values: HalfMatrix
    """Real-valued features."""
    groups: IdMatrix
    """Discrete features, such as cluster ids."""

    @model_validator(mode="after")
    def _has_a_row_for_each_key(self) -> Self:
        require(len(self.values) == len(self.groups) == len(self.keys) + 1, "a table lacks rows")
        return self

    @classmethod
    def of(
        cls,
        name: str,
        keys: np.ndarray,
        values: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        attribute: str = "word",
    ) -> Self:
        none = np.zeros((len(keys) + 1, 0))
        return cls(
            name=name,
            attribute=attribute,
            keys=keys,
            values=(none if values is None else values).astype(np.float16),
            groups=(none if groups is None else groups).astype(np.int32),
        )

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    @cached_property
    def _values(self) -> np.ndarray:
        return self.values.astype(np.float32)

    @cached_property
    def _group_keys(self) -> np.ndarray:
        salts = pair_keys(name_key(self.name), np.arange(self.groups.shape[1]))
        return pair_keys(salts, self.groups)

    @property
    def tables(self) -> tuple[Any, ...]:
        return self._index.parts, self._group_keys, self._values

    def look_up(self, types: Words) -> tuple[np.ndarray, np.ndarray]:
        """The keys of each type's discrete features, and its real-valued ones."""
        rows = self._index.find(attribute_keys(types, self.attribute))
        return self._group_keys.take(rows, 0), self._values.take(rows, 0)
