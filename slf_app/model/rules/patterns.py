"""Regular expressions over texts. RE2 runs them in linear time, whoever wrote them."""

import re
import time
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import re2
import regex

from slf_app.compute.kernel import inlined, kernel
from slf_app.documents.spans import Range
from slf_app.errors import InputError, quote
from slf_app.model.rules.texts import BLANK, KIND, TWIN, UNSEEN, UNSEEN_BREAK, JoinedTexts

MOST_PATTERNS = 200
SPARE_SECONDS = 5.0
"""One search is linear, but a search for each match is not if each reads on to the text's end."""
_SECONDS_A_BYTE = 2e-5
_SEARCHES_A_CHECK = 64

_WHOLE_INPUT_ESCAPE = re.compile(r"(?<!\\)(?:\\\\)*\\[AzC]")
_ACCENTED = regex.compile(r"\P{M}[\p{M}\u1160-\u11ff]{1,8}")
_NOT_UTF_8 = 0xFF  # no pattern matches it, so no match runs into the next text


@lru_cache(MOST_PATTERNS)
def compiled(pattern: str) -> Any:
    """Raises ValueError for one that cannot serve as a rule."""
    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(
            f"the pattern {quote(pattern)} is not valid RE2 ({cause}). RE2 has no look-around "
            "or back-references; to mark part of a match, write (?P<span>...) around that part."
        ) from None
    if _WHOLE_INPUT_ESCAPE.search(pattern):
        raise ValueError(rf"the pattern {quote(pattern)} has \A, \z or \C. Use ^, $ or a dot.")
    if expression.fullmatch(b""):
        raise ValueError(f"the pattern {quote(pattern)} matches an empty text. Use + for *.")
    return expression


@inlined
def _put(out: Any, origins: Any, filled: Any, char: Any, origin: Any) -> Any:
    more = np.int64(char >= 0x80) + np.int64(char >= 0x800) + np.int64(char >= 0x10000)
    out[filled] = (0xFF80 >> more | char >> 6 * more) & 0xFF if more else char
    origins[filled] = origin
    for byte in range(1, more + 1):
        out[filled + byte] = 0x80 | char >> 6 * (more - byte) & 0x3F
        origins[filled + byte] = origin
    return filled + more + 1


@kernel
def _encoded(
    chars: np.ndarray, bounds: np.ndarray, table: np.ndarray, as_seen: bool
) -> tuple[np.ndarray, np.ndarray, bool]:
    """UTF-8 with one space, line break or blank line for each run of white space, and the
    character that each byte came from. Also whether anything looks like something else."""
    size = 4 * len(chars) + 3 * len(bounds)
    out, origins, filled, has_twins = np.empty(size, np.uint8), np.empty(size, np.uint32), 0, False
    for text in range(-1, len(bounds) - 1):  # an empty one first, so that all begin alike
        first, blank, breaks = filled, -1, 0
        for at in range(bounds[max(text, 0)], bounds[text + 1]):
            char, kind, twin = np.int64(chars[at]), table[chars[at], KIND], table[chars[at], TWIN]
            is_unseen = kind in (UNSEEN, UNSEEN_BREAK)
            has_twins |= is_unseen or (kind != BLANK and np.int64(twin) != char)
            if as_seen and is_unseen:
                continue
            if kind in (BLANK, UNSEEN_BREAK):
                blank = at if blank < 0 else blank
                breaks += char in (10, 0x85, 0x2028) or (char == 13 and chars[at + 1] != 10)
                breaks += 2 * (char in (12, 0x2029))
                continue
            if blank >= 0 and filled > first:
                for _ in range(1 + (breaks > 1)):
                    out[filled], origins[filled], filled = 10 if breaks else 32, blank, filled + 1
            filled = _put(out, origins, filled, np.int64(twin) if as_seen else char, at)
            blank, breaks = -1, 0
        for byte in (10, _NOT_UTF_8, 10):
            out[filled], origins[filled], filled = byte, max(blank, 0), filled + 1
    return out[:filled], origins[:filled], has_twins


def _composed(match: regex.Match[str]) -> str:
    """Of the same length, made up with a character that is not seen."""
    composed = unicodedata.normalize("NFC", match[0])
    return composed.ljust(len(match[0]), "\u2060") if len(composed) < len(match[0]) else match[0]


class PatternText:
    """Texts as they are written and, where that differs, as they are seen: with accents composed,
    nothing invisible, and the plain twin of each character. A pattern is tried on both."""

    def __init__(self, texts: JoinedTexts, as_seen: bool = True) -> None:
        out, origins, has_twins = _encoded(texts.chars, texts.bounds, texts.table, False)
        self._spellings = [(out.tobytes(), origins)]
        if as_seen and not unicodedata.is_normalized("NFC", texts.text):
            texts, has_twins = JoinedTexts(_ACCENTED.sub(_composed, texts.text), texts.starts), True
        if as_seen and has_twins:
            out, origins, _ = _encoded(texts.chars, texts.bounds, texts.table, True)
            self._spellings.append((out.tobytes(), origins))

    def find(self, pattern: str) -> list[Range]:
        """In order, the longer first. Those of the two spellings may overlap."""
        found = [
            (origins.item(start), origins.item(end))
            for text, origins in self._spellings
            for start, end in _matches(pattern, text)
            if start < end < len(text)
        ]
        if len(self._spellings) > 1:
            found.sort(key=lambda each: (each[0], -each[1]))
        return [each for each in found if each[0] < each[1]]


def _matches(pattern: str, text: bytes) -> Iterator[Range]:
    expression, position, searches, started = compiled(pattern), 0, 0, 0.0
    while position < len(text) and (found := expression.search(text, position)):
        start, end = found.span(expression.groupindex.get(b"span", 0))
        is_between_texts = text[start - 1 : start + 1] == b"\xff\n"
        yield start + is_between_texts, min(end, len(text) - 1)
        position, searches = max(found.end(), found.start() + 1), searches + 1
        if not searches % _SEARCHES_A_CHECK:
            started = started or time.thread_time()
            if time.thread_time() - started > SPARE_SECONDS + _SECONDS_A_BYTE * position:
                raise InputError(
                    f"The pattern {quote(pattern)} reads far past each of its matches, which "
                    "takes too long on this text. Give its repeats a bound, as in .{0,200} for .*"
                )
