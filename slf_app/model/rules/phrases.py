"""Finding any number of phrases wherever a reader would see them, in one pass over the text.

A phrase is a hash of its letters and signs, without its spaces and inner hyphens. Two masks say
where the text may have a gap, and where it must. A match starts and ends at the edge of a word.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel
from slf_app.compute.keys import KeyIndex, position_of, seed_of
from slf_app.model.rules.texts import (
    ALONE,
    BLANK,
    CAPITAL,
    DIGIT,
    FACTOR,
    HYPHEN,
    KIND,
    MARK,
    SMALL,
    TERM,
    UNSEEN_BREAK,
    WIDTH,
    JoinedTexts,
)

_NO_EDGE, _TURN, _EDGE = range(3)
"""A turn is where a capital follows a small letter, or letters meet digits."""
_SHORTEST_AT_A_TURN = 4  # "Al" is not seen in "AlGaAs"
_SHORTEST_RUN_TOGETHER = 7  # "Mary Ann" is seen in "maryann", but "Al An" is not in "Alan"
_DIGITS_OF_A_NUMBER = 6  # which people group as they like
_STOP, _SOFT_HYPHEN = map(ord, ".\u00ad")


@inlined
def _kind(table: Any, char: Any) -> Any:
    return np.int64(table[char, KIND])


@inlined
def _width(table: Any, char: Any) -> Any:
    return np.int64(table[char, WIDTH])


@inlined
def _edge(before: Any, after: Any) -> Any:
    if before == ALONE or after == ALONE:
        return _EDGE
    is_turn = (before == DIGIT) != (after == DIGIT) or (before == SMALL and after == CAPITAL)
    return _TURN if is_turn else _NO_EDGE


@inlined
def _absorbed(state: Any, table: Any, chars: Any, at: Any) -> Any:
    """Turkish and Greek capitals lose a mark that the small letters have."""
    char, before = chars[at], chars[at - 1]
    if (char == 0x307 and before in (73, 105)) or (char == 0x301 and 0x370 <= before < 0x400):
        return state
    return state * table[char, FACTOR] + table[char, TERM]


@inlined
def _bit(width: Any) -> Any:
    return np.uint64(1) << np.uint64(width & 63)


@kernel
def _hashed(
    chars: np.ndarray, bounds: np.ndarray, groups: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each phrase's key and masks, and the keys of all its beginnings."""
    rows = np.zeros((3, len(groups)), np.uint64)
    beginnings, count = np.empty(len(chars), np.uint64), 0
    for phrase in range(len(groups)):
        first, end, digits = bounds[phrase], bounds[phrase + 1], 0
        while first < end and table[chars[first], KIND] == BLANK:
            first += 1
        while first < end and table[chars[end - 1], KIND] == BLANK:
            end -= 1
        for at in range(first, end):
            digits += table[chars[at], KIND] == DIGIT
        state, width, before, has_gap = seed_of(groups[phrase]), 0, ALONE, False
        for at in range(first, end):
            kind = _kind(table, chars[at])
            kind = ALONE if kind == HYPHEN and at in (first, end - 1) else kind
            has_gap |= kind >= HYPHEN
            if kind <= ALONE:
                if width and (has_gap or _edge(before, kind) or digits >= _DIGITS_OF_A_NUMBER):
                    beginnings[count], count = state, count + 1
                    rows[1, phrase] |= _bit(width)
                    if has_gap:
                        rows[2, phrase] |= _bit(width)
                before, has_gap = kind, False
            if kind <= MARK:
                state = _absorbed(state, table, chars, at)
                width += _width(table, chars[at])
        rows[0, phrase] = state
        if width >= _SHORTEST_RUN_TOGETHER:
            rows[2, phrase] = 0
    return rows, beginnings[:count].copy()


@inlined
def _longest(
    chars: Any, start: Any, limit: Any, state: Any, least: Any, table: Any, phrases: Any
) -> Any:
    """The end and the number of the longest phrase from `start` on, with `least` letters."""
    entries, beginnings, allowed, needed = phrases
    best, number, width, at = start, -1, 0, start
    gaps = edges = np.uint64(0)
    while at < limit:
        before = min(_kind(table, chars[at]), ALONE)
        state = _absorbed(state, table, chars, at)
        width += _width(table, chars[at])
        at += 1
        while at < limit and table[chars[at], KIND] == MARK:
            state = _absorbed(state, table, chars, at)
            at += 1
        end, has_gap, turn = at, False, _NO_EDGE
        while at < limit and table[chars[at], KIND] >= MARK:
            has_gap |= table[chars[at], KIND] >= HYPHEN
            turn = _TURN if table[chars[at], KIND] == UNSEEN_BREAK else turn
            at += 1
        after = _kind(table, chars[at]) if at < limit else ALONE
        edge = _EDGE if has_gap else max(turn, _edge(before, after))
        if edge == _NO_EDGE:
            continue
        edges |= _bit(width)
        for hyphens in range(1 + (table[chars[end], KIND] == HYPHEN)):
            found = position_of(entries, _absorbed(state, table, chars, end) if hyphens else state)
            is_long = width >= (least if edge == _EDGE else _SHORTEST_AT_A_TURN)
            if found >= 0 and is_long and not (gaps & ~allowed[found] or needed[found] & ~edges):
                best, number = end + hyphens, found
        is_hyphen = table[chars[end], KIND] == HYPHEN or chars[end] == _SOFT_HYPHEN
        if edge == _TURN or (is_hyphen and chars[end + 1] in (10, 13)):  # the word may go on
            continue
        if position_of(beginnings, state) < 0:
            break
        gaps |= _bit(width)
        if at < limit - 1 and chars[at] == _STOP and table[chars[at + 1], KIND] < ALONE:
            stopped = _absorbed(state, table, chars, at)
            at += position_of(beginnings, stopped) < 0 and position_of(entries, stopped) < 0
    return best, number


@kernel
def _found(
    chars: np.ndarray, bounds: np.ndarray, groups: np.ndarray, table: np.ndarray, phrases: Any
) -> np.ndarray:
    found, count = np.empty((len(chars), 3), np.int64), 0
    for text in range(len(bounds) - 1):
        seed = seed_of(groups[text] if len(groups) else 0)
        before, turn, done, limit = ALONE, _NO_EDGE, 0, bounds[text + 1]
        for start in range(bounds[text], limit - 1):
            kind = _kind(table, chars[start])
            if kind == UNSEEN_BREAK:
                turn = _TURN
            elif kind == BLANK:
                before = ALONE
            elif kind <= ALONE or kind == HYPHEN:
                edge = max(turn, _edge(before, min(kind, ALONE)))
                before, turn = min(kind, ALONE), _NO_EDGE
                if edge:
                    least = 1 if edge == _EDGE else _SHORTEST_AT_A_TURN
                    end, number = _longest(chars, start, limit, seed, least, table, phrases)
                    if number >= 0 and end > done:
                        found[count, 0], found[count, 1], found[count, 2] = start, end, number
                        count, done = count + 1, end
    return found[:count]


_NO_GROUPS = np.zeros(0, np.int64)


class PhraseFinder:
    """Blind to letter case, to how accents are encoded, to spacing, and to look-alike hyphens,
    apostrophes and digits. A phrase in a group is only found in the texts of that group."""

    def __init__(self, phrases: Sequence[str], groups: np.ndarray | None = None) -> None:
        joined = JoinedTexts.of(phrases)
        own = np.zeros(len(phrases), np.int64) if groups is None else groups
        (keys, allowed, needed), beginnings = _hashed(
            joined.chars, joined.bounds, own, joined.table
        )
        entries = KeyIndex(keys)
        firsts = entries.find(keys)  # of phrases that differ only in their gaps
        np.bitwise_or.at(allowed, firsts, allowed.copy())
        np.bitwise_and.at(needed, firsts, needed.copy())
        self._phrases = entries.parts, KeyIndex(beginnings).parts, allowed, needed

    def search(self, texts: JoinedTexts, groups: np.ndarray | None = None) -> list[list[int]]:
        """The start, the end and the number of the longest phrase at each place, in order. Two
        may overlap, but none lies inside another."""
        assert groups is None or len(groups) == len(texts.bounds) - 1
        own = _NO_GROUPS if groups is None else groups
        return _found(texts.chars, texts.bounds, own, texts.table, self._phrases).tolist()

    def find(self, text: str) -> list[list[int]]:
        return self.search(JoinedTexts.of([text]))
