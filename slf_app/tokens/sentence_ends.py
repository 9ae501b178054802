"""Where sentences end. The rule works on tokens, so it needs no language and always agrees with
the tokeniser."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel
from slf_app.compute.keys import KeyIndex, position_of, string_keys
from slf_app.tokens.batch import Column
from slf_app.tokens.gaps import GLUED
from slf_app.tokens.words import (
    CAPITAL,
    LOWER,
    TABLE_SIZE,
    Words,
    character_tables,
    classes_of,
    text_to_chars,
)

ABBREVIATIONS = frozenset(
    """Mr Mrs Ms Dr Prof St Jr Sr Gen Gov Sen Rep Rev Lt Col Sgt Capt Mt Inc Corp Co Ltd Bros vs
    Jan Feb Aug Sept Oct Nov Dec Fig Figs fig Eq al approx cf Sra Srta Dra Lic Ing Ud Uds EE UU
    Mme Mlle bzw ca Nr Str vgl ggf Tel Mio Mrd Dhr Mevr""".split()  # noqa: SIM905
)
LONGEST_SENTENCE = 400
_LONG_SENTENCE = 80  # past this, a full stop ends a sentence even before a small letter
_LONGEST_JOIN = 200  # past this, no learned exception holds a sentence open
_STOP, _WIDE_STOP, _CLOSER, _CARRIES_ON, _SHORTENED, _INNER = (1 << bit for bit in range(6))
_CASED_END = 0x590  # later scripts have no capitals
_SHORT_WORD, _SHORT_NAME = 3, 5


@cache
def abbreviations() -> KeyIndex:
    return KeyIndex(Words.of(sorted(ABBREVIATIONS)).keys())


@inlined
def _stop_key(kind: Any, length: Any, key: Any) -> Any:
    is_long = length > (_SHORT_WORD if kind == LOWER else _SHORT_NAME)
    if is_long and kind == LOWER:
        return key >> np.uint64(32)  # halved, since they are stored as JSON numbers
    return np.uint64(1 + 2 * kind + (is_long and kind == CAPITAL))


@kernel
def _stop_keys(kinds: np.ndarray, lengths: np.ndarray, keys: np.ndarray) -> np.ndarray:
    for word in range(len(keys)):
        keys[word] = _stop_key(kinds[word], lengths[word], keys[word])
    return keys


def stop_keys(types: Words) -> np.ndarray:
    """What can be learned about a full stop after each word. A long word in small letters stands
    for itself. Any other stands for its kind, since abbreviations and numbers are too many to list.
    """
    types = types.composed()
    kinds = classes_of(types.chars[types.bounds[:-1]])
    return _stop_keys(kinds, np.diff(types.bounds), types.keys())


@cache
def _roles_by_first_character() -> np.ndarray:
    roles = np.zeros(TABLE_SIZE, np.uint8)
    roles[:_CASED_END][character_tables()[1][:_CASED_END] == LOWER] = _CARRIES_ON
    for role, marks in (
        (_STOP, ".!?…؟।"),
        (_WIDE_STOP, "。！？"),
        (_CLOSER, "\"'”’“»«)]」』"),
        (_CARRIES_ON, ",;:)].!?"),
    ):
        roles[text_to_chars(marks)] |= role
    return roles


@kernel
def _roles(
    chars: np.ndarray,
    bounds: np.ndarray,
    classes: np.ndarray,
    by_first: np.ndarray,
    shortened: Any,
    inner: Any,
) -> np.ndarray:
    keys = string_keys(chars, bounds[:-1], bounds[1:], np.int64(0))
    roles = np.empty(len(keys), np.uint8)
    for word, key in enumerate(keys):
        first, length = min(chars[bounds[word]], TABLE_SIZE - 1), bounds[word + 1] - bounds[word]
        role = by_first[first] & ~(_CLOSER * (length > 2))
        if (classes[first] == CAPITAL and length == 1) or position_of(shortened, key) >= 0:
            role |= _SHORTENED
        if position_of(inner, _stop_key(classes[first], length, key)) >= 0:
            role |= _INNER
        roles[word] = role
    return roles


@kernel
def _sentence_starts(
    roles: np.ndarray, ids: np.ndarray, gaps: np.ndarray, ending_gap: int
) -> np.ndarray:
    opens = np.zeros(len(ids) + 1, np.bool_)
    opens[0] = opens[-1] = True
    first, stop = 0, 0
    for token in range(1, len(ids)):
        before, role, length = roles[ids[token - 1]], roles[ids[token]], token - first
        if not before & _CLOSER:
            excuses = _SHORTENED | (_INNER if length < _LONGEST_JOIN else 0)
            shortened = length > 1 and roles[ids[token - 2]] & excuses
            stop = before & (_WIDE_STOP if shortened else _STOP | _WIDE_STOP)
        if stop & _WIDE_STOP:
            ends_here = not role & (_CLOSER | _WIDE_STOP)
        else:
            spaced = gaps[token] != GLUED
            ends_here = stop != 0 and spaced and (not role & _CARRIES_ON or length > _LONG_SENTENCE)
        if ends_here or gaps[token] >= ending_gap or length >= LONGEST_SENTENCE:
            opens[token], first, stop = True, token, 0
    return opens


class SentenceEnds:
    def __init__(self, ending_gap: int, inner_stops: Sequence[int]) -> None:
        """A gap as wide as `ending_gap` ends a sentence whatever stands before it."""
        self._ending_gap, self._inner = ending_gap, KeyIndex(np.array(inner_stops, np.uint64))

    def bounds(self, words: Column, gaps: np.ndarray) -> np.ndarray:
        types, tables = words.types.composed(), (character_tables()[1], _roles_by_first_character())
        roles = _roles(types.chars, types.bounds, *tables, abbreviations().parts, self._inner.parts)
        return _sentence_starts(roles, words.ids, gaps, self._ending_gap).nonzero()[0]
