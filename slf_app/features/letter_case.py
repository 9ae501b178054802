"""How words are cased, and which lines' capitals say nothing: those that are all in one case
against the habit of their words. `counts` has that habit, and `table` a row for each type."""

from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.keys import absorb, position_of, seed_of
from slf_app.tokens.chunks import class_of
from slf_app.tokens.gaps import NEW_LINE
from slf_app.tokens.words import CAPITAL, CASED_END, DIGIT, TABLE_SIZE

# How a word is written. The first three are counted and predicted, with MIXED counting as UPPER.
SMALL, TITLE, UPPER, MIXED, CASELESS = range(5)
# The columns of the table of a batch's types.
KEY, CASE, ROW, LETTERS, CAPITALS, ENDING, TRAITS = range(7)
_PLAIN, HAS_DIGIT, HAS_MARK, _INNER_CAPITAL, _COLON = (1 << bit for bit in range(5))

_COLON_MARK = ord(":")
_SHORT_WORD = 4  # letters: these stay small in a headline, and in capitals are often acronyms
_USUAL_SURPRISE, _ENOUGH_SURPRISE = 1.0, 3.0
_SMALL_OPENING = 5.0  # the surprise at a sentence that has no capital at all
_SMALL_VALUE = 2.0  # and at a field's short value that has none
_TITLE_WORD = 0.7  # what each word must bring, or any long list of names would pass for a headline
_LONG_LINE = 4  # words: fewer may well be all small


def case_table(count: int) -> np.ndarray:
    return np.empty((count, TRAITS + 1), np.int64)


@plain_kernel
def describe_case(
    chars: np.ndarray, bounds: np.ndarray, tables: Any, index: Any, table: np.ndarray
) -> None:
    """`tables` are the `character_tables`."""
    lower, classes = tables
    for word in range(len(bounds) - 1):
        key, letters, capitals, mask, ending, kind = seed_of(0), 0, 0, 0, 0, _PLAIN
        initial, after_letter = False, False
        for at in range(bounds[word + 1] - bounds[word]):
            char = chars[np.uintp(bounds[word] + at)]
            small, its_class = lower[char] if char < TABLE_SIZE else char, class_of(classes, char)
            key, ending = absorb(key, small), (ending << 21 | small) & (2**63 - 1)
            if its_class == CAPITAL:
                initial |= letters == 0
                capitals, mask = capitals + 1, mask | (at < 63) << (at & 63)
                kind |= _INNER_CAPITAL * after_letter
            elif its_class >= DIGIT:
                kind |= HAS_DIGIT if its_class == DIGIT else HAS_MARK
            after_letter = its_class < DIGIT
            letters += after_letter and (char < CASED_END or 0x1E00 <= char < 0x2000)
        case = UPPER if capitals == letters else MIXED
        case = TITLE if capitals == 1 and initial else case if capitals else SMALL
        table[word, KEY], table[word, ROW] = key, position_of(index, key)
        table[word, CASE], table[word, LETTERS] = case if letters else CASELESS, letters
        table[word, CAPITALS], table[word, ENDING] = mask, ending
        table[word, TRAITS] = kind | _COLON * (ending == _COLON_MARK)


@kernel
def case_occurrences(table: np.ndarray, ids: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Of each type that has a case: inside a sentence, unless that is all in one case."""
    seen = np.zeros(len(table), np.int64)
    for sentence in range(len(bounds) - 1):
        own, words, smalls, uppers = ids[bounds[sentence] : bounds[sentence + 1]], 0, 0, 0
        for word in own:
            case = table[word, CASE]
            words += case != CASELESS
            smalls += case == SMALL
            uppers += case == UPPER or (case == TITLE and table[word, LETTERS] == 1)
        if not (smalls == words >= _LONG_LINE or uppers == words > 1):
            for word in own[1:]:
                seen[word] += table[word, CASE] != CASELESS
    return seen


@plain_kernel
def _surprise(table: Any, counts: Any, word: Any) -> Any:
    """At how a word is written, beyond what is usual."""
    case, row = min(table[word, CASE], UPPER), table[word, ROW]
    is_long = table[word, LETTERS] > _SHORT_WORD and table[word, TRAITS] & HAS_DIGIT == 0
    same, seen = 0.01 if case == UPPER and is_long else 0.3, 1.0
    if row >= 0:
        same += counts[row, case]
        seen += counts[row, SMALL] + counts[row, TITLE] + counts[row, UPPER]
    return max(np.log(seen / same) - _USUAL_SURPRISE, 0)


@plain_kernel
def _judge(
    table: np.ndarray, counts: np.ndarray, ids: np.ndarray, opens: bool, is_doubtful: np.ndarray
) -> bool:
    """Marks these tokens if they are all in one case, and surprisingly so. If they `open` a
    sentence, a first capital says nothing."""
    first = 0
    while first < len(ids) and table[ids[first], CASE] == CASELESS:
        first += 1
    if first == len(ids):
        return True
    opener = table[ids[first], CASE]
    is_small, is_title, is_upper = True, opener != SMALL, True
    for at in range(first, len(ids)):
        case, letters = table[ids[at], CASE], table[ids[at], LETTERS]
        if case != CASELESS:
            is_small &= case == SMALL or (opens and at == first and case == TITLE)
            is_title &= case != SMALL or letters <= _SHORT_WORD or table[ids[at], TRAITS] != _PLAIN
            is_upper &= case == UPPER or (case == TITLE and letters == 1)
        if not (is_small or is_title or is_upper):
            return False
    total = _SMALL_OPENING * (opens and is_small and opener == SMALL and first == 0)
    total += _SMALL_VALUE * (not opens and is_small and len(ids) <= _LONG_LINE)
    for at in range(first + (opens and not is_upper), len(ids)):
        case = table[ids[at], CASE]
        if case != CASELESS and (is_small or is_upper or case == TITLE):
            total += _surprise(table, counts, ids[at]) - _TITLE_WORD * (case == TITLE)
    if total > _ENOUGH_SURPRISE:
        for at in range(len(ids)):  # a headline leaves NATO and McCoy as they are
            is_doubtful[at] = is_upper or not table[ids[at], TRAITS] & _INNER_CAPITAL
    return total > _ENOUGH_SURPRISE


@plain_kernel
def _mark_shouts(
    table: np.ndarray, counts: np.ndarray, ids: np.ndarray, is_doubtful: np.ndarray
) -> None:
    """Runs of words in capitals, such as a name, among ordinary ones."""
    first, total = 0, 0.0
    for at in range(len(ids) + 1):
        if at < len(ids) and table[ids[at], CASE] == UPPER:
            # An unknown word is most likely an acronym, unless it follows a first name.
            may_be_a_name = (
                table[ids[at], ROW] >= 0
                or at > first
                or (at > 1 and table[ids[at - 1], CASE] == TITLE)
            )
            if may_be_a_name and table[ids[at], LETTERS] >= _SHORT_WORD:
                total += _surprise(table, counts, ids[at])
            continue
        for token in range(first, at if total > _ENOUGH_SURPRISE else first):
            is_doubtful[token] = True
        first, total = at + 1, 0.0


@plain_kernel
def mark_doubtful(
    table: np.ndarray,
    counts: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
    gaps: np.ndarray,
    marks: np.ndarray,
) -> bool:
    """The tokens whose case says nothing: a sentence, or else a line or a field of it. Returns
    whether there are any."""
    for token in range(len(ids)):
        marks[token] = False
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        opens = start >= 0  # always, but a literal would have `_judge` compiled twice
        if _judge(table, counts, ids[start:end], opens, marks[start:end]):
            continue
        has_parts = False
        for token in range(start, end):
            word = np.uintp(ids[token])
            has_parts |= (table[word, CASE] == UPPER) | (table[word, TRAITS] & _COLON != 0)
            has_parts |= (token > start) & (gaps[token] >= NEW_LINE)
        if not has_parts:
            continue
        _mark_shouts(table, counts, ids[start:end], marks[start:end])
        first = start
        for token in range(start + 1, end + 1):
            if token == end or gaps[token] >= NEW_LINE or table[ids[token - 1], TRAITS] & _COLON:
                if token - first < end - start:
                    _judge(table, counts, ids[first:token], first == start, marks[first:token])
                first = token
    any_marked = False
    for token in range(len(ids)):
        any_marked |= marks[token]
    return any_marked
