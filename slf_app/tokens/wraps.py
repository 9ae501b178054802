"""Which line breaks only wrap a text. Each text is judged alone, by its own width.

A line is full if the next word would not have fitted on it. Full lines are wrapped ones if they
break off in mid-sentence, as prose does and a list of equally long entries does not.
"""

from typing import Any

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.tokens.chunks import class_of
from slf_app.tokens.gaps import GLUED, NEW_DOCUMENT, NEW_LINE, SPACED
from slf_app.tokens.words import CASED_END, LOWER

_NARROWEST, _WIDEST = 18, 160
_RAGGED = 0.85  # of the width: how short a line may fall in a proportional font
_BY_HAND = 0.4  # and in a copy of handwriting
_CUED_SHARE = 0.3  # of the lines
_OVERLONG = 1.6  # times the longest line that breaks off
_FIELD_NAME = 3  # tokens
_LONGEST_WORD = 25  # scripts without spaces break anywhere
_STOPS, _CLOSERS = (tuple(map(ord, marks)) for marks in (".!?…。！？؟।", "\"'”’»)]"))
_BULLETS, _COMMA, _COLON = tuple(map(ord, "•◦▪‣·*")), ord(","), ord(":")
_DASHES = tuple(map(ord, "-–—"))

# The columns of the table of lines.
_FIRST, _LENGTH, _NEEDS, _TRAITS = range(4)
# A line's traits.
_HAS_SPACE, _CLOSED, _OPEN_ENDED, _SMALL_START = (1 << bit for bit in range(4))
_BULLET, _DASHED, _FIELD, _LAST = (1 << bit for bit in range(4, 8))


@plain_kernel
def _is_small(classes: Any, char: Any) -> Any:
    return char < CASED_END and class_of(classes, char) == LOWER


@plain_kernel
def _describe(
    chars: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    gaps: np.ndarray,
    classes: np.ndarray,
    first: int,
    end: int,
    line: np.ndarray,
) -> None:
    """The line of the tokens from `first` up to `end`."""
    second, last_word, last_char = first + 1, end - 1, ends[end - 1] - 1
    while second < end and gaps[second] == GLUED:
        second += 1
    while last_word > first and gaps[last_word] == GLUED:
        last_word -= 1
    while last_char > starts[first] and chars[last_char] in _CLOSERS:
        last_char -= 1
    opener, word_length = chars[starts[first]], ends[second - 1] - starts[first]
    is_last = end == len(gaps) or gaps[end] > NEW_LINE
    is_initial = (
        last_char == starts[last_word] + 1 and class_of(classes, chars[last_char - 1]) <= LOWER
    )
    is_field = False
    for token in range(first, min(first + _FIELD_NAME + 1, end)):
        is_field |= chars[ends[token] - 1] == _COLON
    is_open_ended = chars[last_char] == _COMMA or _is_small(classes, chars[starts[last_word]])
    line[_FIRST], line[_LENGTH] = first, ends[end - 1] - starts[first]
    line[_NEEDS] = 1 + min(word_length, _LONGEST_WORD)
    line[_TRAITS] = (
        _HAS_SPACE * (second < end or end - first > _NARROWEST)
        + _CLOSED * (chars[last_char] in _STOPS and (is_last or not is_initial))
        + _OPEN_ENDED * is_open_ended
        + _SMALL_START * _is_small(classes, opener)
        + _BULLET * (opener in _BULLETS)
        + _FIELD * is_field
        + _DASHED * (opener in _DASHES and word_length == 1)
        + _LAST * is_last
    )


@plain_kernel
def _is_full(lines: Any, at: Any, width: Any) -> Any:
    """A list's items and a form's fields have lines of their own anyway."""
    traits, following = lines[at, _TRAITS], lines[at + 1, _TRAITS]
    beyond = 0 if following & _LAST else lines[at + 2, _TRAITS]
    is_listed = following & _DASHED and (traits | beyond) & (_DASHED | _CLOSED)
    goes_on = following & _SMALL_START and not traits & _CLOSED
    if is_listed or following & _BULLET or traits & following & _FIELD:
        return False
    room = _RAGGED * width if goes_on else width
    return room - lines[at + 1, _NEEDS] < lines[at, _LENGTH] and (
        lines[at, _LENGTH] <= width or not traits & _HAS_SPACE
    )


@plain_kernel
def _breaks_off(lines: Any, at: Any, width: Any) -> Any:
    is_long = lines[at, _LENGTH] >= max(_BY_HAND * width, _NARROWEST)
    is_open = not lines[at, _TRAITS] & (_CLOSED | _LAST)
    return is_long and is_open and not lines[at + 1, _TRAITS] & (_BULLET | _DASHED | _FIELD)


@plain_kernel
def _mark_ragged_prose(lines: np.ndarray, width: int, is_wrap: np.ndarray) -> None:
    """Uneven lines are wrapped ones too, if many go on in small letters in a text that otherwise
    has capitals and full stops."""
    cued, closed, capitals = 0, 0, 0
    for at in range(len(lines)):
        cued += _breaks_off(lines, at, width) and (lines[at + 1, _TRAITS] & _SMALL_START) != 0
        closed += (lines[at, _TRAITS] & _CLOSED) != 0
        capitals += not lines[at, _TRAITS] & _SMALL_START
    if closed and capitals > 1 and cued > max(2, _CUED_SHARE * len(lines)):
        for at in range(len(lines)):
            if _breaks_off(lines, at, width):
                is_wrap[lines[at + 1, _FIRST]] = True


@plain_kernel
def _mark_wraps(lines: np.ndarray, is_wrap: np.ndarray) -> None:
    """For the lines of one text. A block is a run of full lines, and the line that ends it."""
    width, overlong = 0, 0
    for at in range(len(lines)):
        if lines[at, _TRAITS] & (_HAS_SPACE | _CLOSED | _LAST) == _HAS_SPACE:
            width = max(width, lines[at, _LENGTH] * (lines[at, _LENGTH] <= _WIDEST))
    if width < _NARROWEST:
        return
    limit = _OVERLONG * width
    for at in range(len(lines)):
        if lines[at, _TRAITS] & _HAS_SPACE:
            overlong += lines[at, _LENGTH] > limit
            width = max(width, lines[at, _LENGTH] * (lines[at, _LENGTH] <= limit))

    votes, first, broken, cued = 0.0, 0, 0, 0
    for at in range(len(lines)):
        traits = lines[at, _TRAITS]
        if not traits & _LAST and _is_full(lines, at, width):
            is_cued = traits & _OPEN_ENDED or lines[at + 1, _TRAITS] & _SMALL_START
            broken += not traits & _CLOSED
            cued += not traits & _CLOSED and is_cued != 0
            continue
        is_prose = traits & _CLOSED and cued > 2 * overlong
        votes += broken if traits & _CLOSED else cued - 1.5 * (not traits & _LAST)
        for line in range(first, at):
            is_wrap[lines[line + 1, _FIRST]] = is_prose
        first, broken, cued = at + 1, 0, 0

    for at in range(len(lines) if votes > overlong else 0):
        if not lines[at, _TRAITS] & _LAST:
            is_wrap[lines[at + 1, _FIRST]] = _is_full(lines, at, width)
    _mark_ragged_prose(lines, width, is_wrap)


def line_table(count: int) -> np.ndarray:
    return np.empty((count, 4), np.int64)


@plain_kernel
def unwrap(
    chars: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    gaps: np.ndarray,
    classes: np.ndarray,
    lines: np.ndarray,
    is_wrap: np.ndarray,
) -> None:
    """Marks each token whose line break only wraps the text, and makes that gap a space. `lines`
    is scratch."""
    for token in range(len(gaps)):
        is_wrap[token] = False
    first, line = 0, 0
    for token in range(1, len(gaps) + 1):
        ends_text = token == len(gaps) or gaps[token] == NEW_DOCUMENT
        if ends_text or gaps[token] >= NEW_LINE:
            _describe(chars, starts, ends, gaps, classes, first, token, lines[line])
            first, line = token, line + 1
        if ends_text:
            _mark_wraps(lines[:line], is_wrap)
            line = 0
    for token in range(len(gaps)):
        gaps[token] = SPACED if is_wrap[token] else gaps[token]


@plain_kernel
def rewrap(is_wrap: np.ndarray, bounds: np.ndarray, gaps: np.ndarray) -> None:
    """A wrap where a sentence ends may have ended a paragraph too."""
    for sentence in range(len(bounds) - 1):
        if is_wrap[bounds[sentence]]:
            gaps[bounds[sentence]] = NEW_LINE
