"""Where sentences end. The rule works on tokens, so it needs no language and always agrees with
the tokeniser."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.keys import KeyIndex, absorb, key_of, position_of, seed_of
from slf_app.tokens.batch import Column
from slf_app.tokens.gaps import GLUED
from slf_app.tokens.words import (
    CAPITAL,
    CASED_END,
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
_SMALL, _HAS_CAPITAL, _INNER_AS_NAME = (1 << bit for bit in range(6, 9))
_FULL_STOP = ord(".")
_SHORT_WORD, _SHORT_NAME = 3, 5


@cache
def abbreviations(any_case: bool = False) -> KeyIndex:
    cases = (str, str.lower, str.upper, str.title) if any_case else (str,)
    return KeyIndex(Words.of([case(each) for each in ABBREVIATIONS for case in cases]).keys())


@plain_kernel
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
    roles = np.zeros(TABLE_SIZE, np.uint16)
    roles[:CASED_END][character_tables()[1][:CASED_END] == LOWER] = _SMALL
    for role, marks in (
        (_STOP, ".!?…؟।"),
        (_WIDE_STOP, "。！？"),
        (_CLOSER, "\"'”’“»«)]」』"),
        (_CARRIES_ON, ",;:)].!?"),
    ):
        roles[text_to_chars(marks)] |= role
    return roles


@plain_kernel
def _carries_a_stop(word: Any, by_first: Any, shortened: Any) -> Any:
    """Whether a word that was cut at spaces alone has a sentence's last mark on it."""
    last = len(word) - 1
    while last and by_first[min(word[last], TABLE_SIZE - 1)] & _CLOSER:
        last -= 1
    key, is_dotted = seed_of(0), False
    for at in range(last):
        key, is_dotted = absorb(key, word[at]), is_dotted or word[at] == _FULL_STOP
    is_shortened = last < 2 or is_dotted or position_of(shortened, key) >= 0
    return by_first[min(word[last], TABLE_SIZE - 1)] & _STOP and not is_shortened


@plain_kernel
def write_roles(chars: np.ndarray, bounds: np.ndarray, tables: Any, roles: np.ndarray) -> None:
    """`tables` are `SentenceEnds.for_roles`."""
    classes, by_first, shortened, inner, marks_are_attached = tables
    for word in range(len(bounds) - 1):
        key = key_of(chars, bounds[word], bounds[word + 1], 0)
        first, length = min(chars[bounds[word]], TABLE_SIZE - 1), bounds[word + 1] - bounds[word]
        role = by_first[first] & ~(_CLOSER * (length > 2))
        if (classes[first] == CAPITAL and length == 1) or position_of(shortened, key) >= 0:
            role |= _SHORTENED
        if position_of(inner, _stop_key(classes[first], length, key)) >= 0:
            role |= _INNER
        if role & _SMALL and position_of(inner, _stop_key(np.uint8(CAPITAL), length, key)) >= 0:
            role |= _INNER_AS_NAME
        if classes[first] == CAPITAL:
            role |= _HAS_CAPITAL
        letters = chars[bounds[word] : bounds[word + 1]]
        if marks_are_attached and _carries_a_stop(letters, by_first, shortened):
            role |= _STOP
        roles[word] = role


@plain_kernel
def write_bounds(
    roles: np.ndarray, ids: np.ndarray, gaps: np.ndarray, rule: Any, bounds: np.ndarray
) -> int:
    """Returns the number of sentences. `stops` are the roles that may end one. A small letter
    carries one on only if it has had a capital, or if `cased` takes that for granted."""
    ending_gap, stops, cased = rule
    bounds[0], count = 0, min(len(ids), 1)
    first, stop, seen = 0, 0, cased
    for token in range(1, len(ids)):
        before, role, length = roles[ids[token - 1]], roles[ids[token]], token - first
        seen |= before
        has_capitals = seen & _HAS_CAPITAL
        if not before & _CLOSER:
            inner = _INNER if has_capitals else _INNER | _INNER_AS_NAME
            excuses = _SHORTENED | (inner if length < _LONGEST_JOIN else 0)
            shortened = length > 1 and roles[ids[token - 2]] & excuses
            stop = before & stops & (_WIDE_STOP if shortened else _STOP | _WIDE_STOP)
        if stop & _WIDE_STOP:
            ends_here = not role & (_CLOSER | _WIDE_STOP)
        else:
            spaced = gaps[token] != GLUED
            carries_on = role & (_CARRIES_ON | _SMALL if has_capitals else _CARRIES_ON)
            ends_here = stop != 0 and spaced and (not carries_on or length > _LONG_SENTENCE)
        if ends_here or gaps[token] >= ending_gap or length >= LONGEST_SENTENCE:
            bounds[count], count = token, count + 1
            first, stop, seen = token, 0, cased
    bounds[count] = len(ids)
    return count


@dataclass(frozen=True, eq=False)
class SentenceEnds:
    ending_gap: int
    """A gap this wide ends a sentence whatever stands before it."""
    inner_stops: KeyIndex
    shortened: KeyIndex
    at_stops: bool
    trusts_case: bool
    marks_are_attached: bool

    @property
    def for_roles(self) -> tuple[Any, ...]:
        tables = character_tables()[1], _roles_by_first_character()
        return *tables, self.shortened.parts, self.inner_stops.parts, int(self.marks_are_attached)

    @property
    def rule(self) -> tuple[int, int, int]:
        stops = (_STOP | _WIDE_STOP) * self.at_stops
        return self.ending_gap, stops, _HAS_CAPITAL * self.trusts_case

    def bounds(self, words: Column, gaps: np.ndarray) -> np.ndarray:
        types = words.types.composed()
        roles, bounds = np.empty(len(types), np.uint16), np.empty(len(gaps) + 1, np.int64)
        write_roles(types.chars, types.bounds, self.for_roles, roles)
        return bounds[: write_bounds(roles, words.ids, gaps, self.rule, bounds) + 1].copy()
