"""How a text capitalises its words: the frequencies behind Kozareva's statistical repair."""

from functools import cached_property
from typing import Self

import numpy as np

from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.corpus.batch import Batch
from slf_app.corpus.raw import RawText
from slf_app.features.instances import starts_with_capital
from slf_app.features.spelling import CASED, WORD, spelling_keys
from slf_app.stored import Keys, Stored

_ENOUGH_TOKENS = 10_000_000


def _words_and_pairs(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Each token's key regardless of case, and that key joined to the next token as written."""
    keys, ids = spelling_keys(batch.words.types), batch.words.ids
    words = keys[:, WORD].take(ids)
    return words, pair_keys(words, np.roll(keys[:, CASED].take(ids), -1))


def _net(keys: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, numbers = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(numbers, votes, len(distinct))


def _votes(batch: Batch) -> list[tuple[np.ndarray, np.ndarray]]:
    """For words and for pairs, how much more often they start with a capital than without."""
    votes = 2.0 * starts_with_capital(batch.words.types).take(batch.words.ids) - 1
    return [_net(keys, votes) for keys in _words_and_pairs(batch)]


class CommonWords(Stored):
    words: Keys
    """Those that are more often written without a capital."""
    guards: Keys
    """Pairs, such as La Mancha, whose first word is more often written with one."""

    @classmethod
    def of(cls, text: RawText) -> Self:
        def count() -> Self:
            parts = zip(*text.spread(_ENOUGH_TOKENS).map(_votes, "Counting capitals", False), strict=True)
            (words, word_votes), (pairs, pair_votes) = (
                _net(*map(np.concatenate, zip(*part, strict=True))) for part in parts
            )
            return cls(words=words[word_votes < 0], guards=pairs[pair_votes > 0])

        return text.cached(cls, "common words", count)

    @cached_property
    def _indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.words), KeyIndex(self.guards)

    def look_up(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """For each token: is it a common word, and does it open a guarded pair?"""
        words, pairs = _words_and_pairs(batch)
        return self._indices[0].find(words) >= 0, self._indices[1].find(pairs) >= 0
