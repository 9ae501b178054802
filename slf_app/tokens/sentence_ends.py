"""Where sentences end. The rule works on tokens, so it needs no language and always agrees with
the tokeniser."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.keys import KeyIndex
from slf_app.tokens.batch import Column
from slf_app.tokens.gaps import GLUED
from slf_app.tokens.words import CAPITAL, LOWER, Words, classes_of

ABBREVIATIONS = frozenset(
    """Mr Mrs Ms Dr Prof St Jr Sr Gen Gov Sen Rep Rev Lt Col Sgt Capt Mt Inc Corp Co Ltd Bros vs
    Jan Feb Aug Sept Oct Nov Dec Fig Figs fig Eq al approx cf Sra Srta Dra Lic Ing Ud Uds EE UU
    Mme Mlle bzw ca Nr Str vgl ggf Tel Mio Mrd Dhr Mevr""".split()  # noqa: SIM905
)
LONGEST_SENTENCE = 400
_LONG_SENTENCE = 80  # past this, a full stop ends a sentence even before a small letter
_LONGEST_JOIN = 200  # past this, no learned exception holds a sentence open
_STOP, _WIDE_STOP, _CLOSER, _CARRIES_ON, _SHORTENED, _INNER = (1 << bit for bit in range(6))
_SHORT_WORD, _SHORT_NAME = 3, 5


@cache
def abbreviations() -> KeyIndex:
    return KeyIndex(Words.of(sorted(ABBREVIATIONS)).keys())


def stop_keys(types: Words) -> np.ndarray:
    """What can be learned about a full stop after each word. A long word in small letters stands
    for itself. Any other stands for its kind, since abbreviations and numbers are too many to list.
    """
    types = types.composed()
    kinds, lengths = classes_of(types.chars[types.bounds[:-1]]), np.diff(types.bounds)
    is_long = lengths > np.where(kinds == LOWER, _SHORT_WORD, _SHORT_NAME)
    is_lettered = kinds <= LOWER
    kind_keys = (1 + 2 * kinds + (is_long & is_lettered)).astype(np.uint64)
    # Halved, since they are stored as JSON numbers.
    return np.where(is_long & (kinds == LOWER), types.keys() >> np.uint64(32), kind_keys)


def _roles(types: Words, inner_stops: Sequence[int]) -> np.ndarray:
    types = types.composed()
    first, lengths = types.chars[types.bounds[:-1]], np.diff(types.bounds)

    def starts_with(chars: str) -> np.ndarray:
        return np.isin(first, [ord(char) for char in chars])

    small = (classes_of(first) == LOWER) & (first < 0x590)  # later scripts have no capitals
    initial = (classes_of(first) == CAPITAL) & (lengths == 1)
    shortened = initial | (abbreviations().find(types.keys()) >= 0)
    inner = np.isin(stop_keys(types), np.array(inner_stops, np.uint64)) if inner_stops else False
    return (
        _STOP * starts_with(".!?…؟।")
        + _WIDE_STOP * starts_with("。！？")
        + _CLOSER * (starts_with("\"'”’“»«)]」』") & (lengths <= 2))
        + _CARRIES_ON * (small | starts_with(",;:)].!?"))
        + _SHORTENED * shortened
        + _INNER * inner
    ).astype(np.uint8)


@kernel
def _sentence_starts(roles: np.ndarray, gaps: np.ndarray, ending_gap: int) -> np.ndarray:
    opens = np.zeros(len(roles) + 1, np.bool_)
    opens[0] = opens[-1] = True
    first, stop = 0, 0
    for token in range(1, len(roles)):
        before, role, length = roles[token - 1], roles[token], token - first
        if not before & _CLOSER:
            excuses = _SHORTENED | (_INNER if length < _LONGEST_JOIN else 0)
            shortened = length > 1 and roles[token - 2] & excuses
            stop = before & (_WIDE_STOP if shortened else _STOP | _WIDE_STOP)
        if stop & _WIDE_STOP:
            ends_here = not role & (_CLOSER | _WIDE_STOP)
        else:
            spaced = gaps[token] != GLUED
            ends_here = stop != 0 and spaced and (not role & _CARRIES_ON or length > _LONG_SENTENCE)
        if ends_here or gaps[token] >= ending_gap or length >= LONGEST_SENTENCE:
            opens[token], first, stop = True, token, 0
    return opens


def sentence_bounds(
    words: Column, gaps: np.ndarray, ending_gap: int, inner_stops: Sequence[int]
) -> np.ndarray:
    """A gap as wide as `ending_gap` ends a sentence whatever stands before it."""
    roles = _roles(words.types, inner_stops).take(words.ids)
    return np.flatnonzero(_sentence_starts(roles, gaps, ending_gap))
