"""How a text capitalises its words: as a feature, and for Kozareva's frequency repair."""

from functools import cached_property, partial

import numpy as np

from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.features.instances import starts_with_capital
from slf_app.features.lexicon import Lexicon
from slf_app.features.spelling import CASED, WORD, spelling_keys
from slf_app.features.vocabulary import Vocabulary
from slf_app.raw.text import RawText
from slf_app.stored import Keys, Stored
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import LOWER, classes_of

_ENOUGH_TOKENS = 10_000_000
_LEAST_SMALL_SHARE = 0.3
_RATE_BANDS = (0.05, 0.3, 0.7, 0.95)


def _capital_counts(vocabulary: Vocabulary, batch: Batch) -> np.ndarray:
    """For each word, its capitals and its occurrences inside sentences that are not headlines."""
    types, ids = batch.words.types, batch.words.ids
    smalls = (classes_of(types.chars[types.bounds[:-1]]) == LOWER).astype(np.int32).take(ids)
    counts = (
        np.add.reduceat(smalls, batch.bounds[:-1]) > _LEAST_SMALL_SHARE * batch.lengths
    ).repeat(batch.lengths)
    counts[batch.bounds[:-1]] = False
    seen, rows = np.bincount(ids[counts], minlength=len(types)), vocabulary.rows_of(types)
    return np.stack(
        [
            np.bincount(rows[rows >= 0], each[rows >= 0], len(vocabulary) + 1)
            for each in (seen * starts_with_capital(types), seen)
        ]
    )


def capital_rates(text: RawText, vocabulary: Vocabulary) -> Lexicon:
    """How often each word has a capital inside a sentence, and how frequent it is."""

    def count() -> Lexicon:
        capitals, seen = np.sum(
            list(text.map(partial(_capital_counts, vocabulary), "Counting capitals", False)), axis=0
        )
        rates = (capitals + 0.25) / (seen + 0.5)
        frequencies = vocabulary.frequencies()
        bands = np.where(seen > 0, np.digitize(rates, _RATE_BANDS), len(_RATE_BANDS) + 1)
        return Lexicon.of(
            "capitals in raw text",
            vocabulary.keys,
            np.column_stack([rates, frequencies]),
            bands[:, None],
        )

    return text.cached(Lexicon, f"capital rates {len(vocabulary)}", count)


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
    def of(cls, text: RawText, least: int = 1) -> "CommonWords":
        """One way of writing must lead by `least`, so nothing rarer than that is kept."""

        def count() -> "CommonWords":
            parts = zip(
                *text.spread(_ENOUGH_TOKENS).map(_votes, "Counting capitals", False), strict=True
            )
            (words, word_votes), (pairs, pair_votes) = (
                _net(*map(np.concatenate, zip(*part, strict=True))) for part in parts
            )
            return cls(words=words[word_votes <= -least], guards=pairs[pair_votes >= least])

        return text.cached(CommonWords, f"common words {least}", count)

    @cached_property
    def _indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.words), KeyIndex(self.guards)

    def look_up(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """For each token: is it a common word, and does it open a guarded pair?"""
        words, pairs = _words_and_pairs(batch)
        return self._indices[0].find(words) >= 0, self._indices[1].find(pairs) >= 0
