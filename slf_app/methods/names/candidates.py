"""Stretches of raw text that might be names, found without any label."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from slf_app.compute.keys import KeyIndex, distinct, pair_keys
from slf_app.features.embedding import Embedding
from slf_app.features.instances import starts_with_capital
from slf_app.features.lexicon import Lexicon
from slf_app.features.spelling import word_keys
from slf_app.features.vectors import slots_of, type_vectors, unit
from slf_app.learners.instances.detector import openings
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.phrases import phrase_keys, totals
from slf_app.tokens.words import CAPITAL, LOWER, Words, classes_of

# How often a word must have a capital inside sentences, for one at an opening to count.
_RATE_AT_AN_OPENING = 0.5
_COMMON_NOUN_RATE = 0.9
# The share of a word's mentions that must go on with one small word and a capital, to join them.
_JOINING_SHARE, _JOINING_SHARE_OF_A_NOUN = 0.35, 0.05
_USUAL_JOINER_SHARE = 0.15
_CALENDAR = """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April
May June July August September October November December Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct
Nov Dec"""
"""English gives these a capital, and they are a tenth of all that have one in its news."""

_FUNCTION_WORDS = 60
_LONGEST_TERM, _LEAST_MENTIONS, _MOST_TERMS = 5, 4, 30_000


def _next(batch: Batch, flags: np.ndarray) -> np.ndarray:
    shifted = np.roll(flags, -1)
    shifted[batch.bounds[1:] - 1] = False
    return shifted


def _previous(batch: Batch, flags: np.ndarray) -> np.ndarray:
    shifted = np.roll(flags, 1)
    shifted[batch.bounds[:-1]] = False
    return shifted


def is_all_capitals(types: Words) -> np.ndarray:
    return np.array([each.isupper() for each in types.strings], bool)


def _initials(batch: Batch) -> np.ndarray:
    types = batch.words.types
    return classes_of(types.chars.take(types.bounds[:-1], mode="clip")).take(batch.words.ids)


def by_capitals(batch: Batch, capital_rates: Lexicon) -> Spans:
    """Runs of capitalised words, with small words that often join them, as in Bank of Japan."""
    types, ids = batch.words.types, batch.words.ids
    words, rates = word_keys(types).take(ids), capital_rates.look_up(types)[1][:, 0].take(ids)
    is_small = _initials(batch) == LOWER
    is_name = _meant_capitals(batch, words, rates, is_small)
    is_idle = (batch.token_lengths == 1) | (
        KeyIndex(word_keys(Words.of(_CALENDAR.split()))).find(words) >= 0
    )
    is_name &= ~is_idle | _next(batch, is_name) | _previous(batch, is_name)
    is_name |= _joiners(batch, words, rates, is_name, is_small)
    starts = np.flatnonzero(is_name & ~_previous(batch, is_name))
    return Spans(
        starts, np.flatnonzero(is_name & ~_next(batch, is_name)) + 1, np.zeros_like(starts)
    )


def _meant_capitals(
    batch: Batch, words: np.ndarray, rates: np.ndarray, is_small: np.ndarray
) -> np.ndarray:
    """Kozareva's frequency repair: at an opening or in a headline a capital counts only if the
    word usually has one, or the pair that it starts does."""
    has_capital = starts_with_capital(batch.words.types).take(batch.words.ids)
    is_headline = ~np.logical_or.reduceat(is_small, batch.bounds[:-1]).repeat(batch.lengths)
    is_headline &= is_all_capitals(batch.words.types).take(batch.words.ids)
    is_free, capital_follows = ~is_headline & ~openings(batch), _next(batch, has_capital)
    pairs = distinct(pair_keys(words, np.roll(words, -1)))[1]
    lead = np.bincount(pairs, (is_free & capital_follows) * (2.0 * has_capital - 1))[pairs]
    opens_a_pair = has_capital & capital_follows & (lead > 0)
    is_meant = has_capital & (is_free | (rates >= _RATE_AT_AN_OPENING))
    return is_meant | opens_a_pair | _previous(batch, opens_a_pair)


def _joiners(
    batch: Batch, words: np.ndarray, rates: np.ndarray, is_name: np.ndarray, is_small: np.ndarray
) -> np.ndarray:
    """One or two small words between capitals. After a common noun, the text's usual joiners
    (of, de, del) need little evidence."""
    numbers, joins = distinct(words)[1], np.zeros(len(words), bool)
    mentions = np.bincount(numbers, is_name)
    leads_to_a_name = is_name
    for size in (1, 2):
        leads_to_a_name = is_small & _next(batch, leads_to_a_name)
        lefts = np.flatnonzero(is_name & _next(batch, leads_to_a_name))
        pairs = distinct(pair_keys(words[lefts], words[lefts + 1]))[1]
        shares = np.bincount(pairs)[pairs] / (mentions[numbers[lefts]] + 3)
        is_noun, joiners = rates[lefts] < _COMMON_NOUN_RATE, numbers[lefts + 1]
        is_usual = np.bincount(joiners, is_noun)[joiners] > _USUAL_JOINER_SHARE * is_noun.sum()
        kept = lefts[
            shares > np.where(is_noun & is_usual, _JOINING_SHARE_OF_A_NOUN, _JOINING_SHARE)
        ]
        joins[kept + 1] = joins[kept + size] = True
    return joins


def by_recurrence(batch: Batch, embedding: Embedding) -> Spans:
    """Where capitals do not help: any few words that recur, without a function word or a mark
    other than a hyphen. They overlap."""
    types, ids = batch.words.types, batch.words.ids
    words, ranks = word_keys(types).take(ids), embedding.ranks(types).take(ids)
    is_content = np.isin(_initials(batch), (CAPITAL, LOWER)) & ~np.isin(
        ranks, range(_FUNCTION_WORDS)
    )
    is_barrier = ~is_content & (words != word_keys(Words.of(["-"])))
    limits, firsts = batch.bounds[1:].repeat(batch.lengths), np.flatnonzero(is_content)
    parts = []
    for size in range(1, _LONGEST_TERM + 1):
        starts = firsts[firsts + size <= limits[firsts]]
        spans = Spans(starts, starts + size, np.zeros_like(starts))
        parts.append(spans.take(is_content[spans.ends - 1] & (totals(is_barrier, spans) == 0)))
    spans = Spans.joined(parts)
    phrases = distinct(phrase_keys(words, spans))[1]
    counts = np.bincount(phrases)
    counts[np.argsort(-counts, kind="stable")[_MOST_TERMS:]] = 0
    return spans.take(counts[phrases] >= _LEAST_MENTIONS)


SHAPES = 4
"""A vector ends with so many numbers for the length and the letter case of its phrase."""
_EDGE_WEIGHT, _SHAPE_WEIGHT = 0.6, 0.3


def token_keys(batch: Batch) -> np.ndarray:
    """Letter case is ignored, so a name in a headline is the same phrase."""
    return word_keys(batch.words.types).take(batch.words.ids)


@dataclass(frozen=True, eq=False)
class PhraseTable:
    mentions: Spans
    """Each has the number of its phrase as its label."""
    keys: np.ndarray
    counts: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, batch: Batch, spans: Spans, embedding: Embedding) -> "PhraseTable":
        keys = phrase_keys(token_keys(batch), spans)
        firsts, phrases = distinct(keys)
        counts, types = np.bincount(phrases), type_vectors(embedding, batch)
        shares, everyone = (1 / counts[phrases]).astype(np.float32), np.arange(len(spans))
        mean = sparse.csr_matrix((shares, (phrases, everyone)), (len(firsts), len(spans)))
        words, first, last, before, after = (
            unit(mean @ slot @ types) for slot in slots_of(batch, spans)
        )
        trust = (counts / (counts + 1)).astype(np.float32)[:, None]
        parts = [words, _EDGE_WEIGHT * first, _EDGE_WEIGHT * last, trust * before, trust * after]
        vectors = unit(np.hstack([*parts, _SHAPE_WEIGHT * (mean @ _shapes(batch, spans))]))
        return cls(replace(spans, labels=phrases), keys[firsts], counts, vectors)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)


def _shapes(batch: Batch, spans: Spans) -> np.ndarray:
    is_upper = is_all_capitals(batch.words.types)
    sizes, shouts = spans.ends - spans.starts, is_upper[batch.words.ids[spans.starts]]
    return np.column_stack([sizes == 1, sizes == 2, sizes > 2, shouts]).astype(np.float32)
