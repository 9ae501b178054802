"""Texts as rules read them: end to end, with what each character looks like to a reader."""

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Self

import numpy as np
import regex

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.ragged import gather, lengths_to_bounds
from slf_app.documents.spans import Range
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.gaps import NEW_DOCUMENT
from slf_app.tokens.words import Words, chars_to_text, text_to_chars

SMALL, CAPITAL, DIGIT, ALONE, MARK, UNSEEN, UNSEEN_BREAK, HYPHEN, BLANK = range(1, 10)
"""Kinds of character. ALONE is a sign, or a letter of a script that puts no space after a name."""
KIND, TWIN, FACTOR, TERM, WIDTH = range(5)
"""Columns of `JoinedTexts.table`. A character turns a hash into hash * FACTOR + TERM, as would
the WIDTH letters that it stands for. Its TWIN is the plain character that it looks like."""

_KINDS = {
    UNSEEN_BREAK: r"[\0\u200b\ufeff]",
    BLANK: r"[\s\x1c-\x1f]",
    UNSEEN: r"[\p{Cf}\p{Variation_Selector}]",
    HYPHEN: r"[\p{Pd}\u2212\u2043_]",
    MARK: r"[\p{M}\u1160-\u11ff\uff9e\uff9f]",  # Hangul's vowels and finals act as accents do
    DIGIT: r"\p{Nd}",
    ALONE: r"[\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}ーʼʻ]",
    CAPITAL: r"[\p{Lu}\p{Lt}]",
}
_TWINS = dict.fromkeys("’‘ʼʻ´`′", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("⁄∕", "/")
_LOST_IN_CAPITALS = regex.compile(r"(?<=i)\u0307|(?<=\p{Greek})\u0301")
_MULTIPLIER, _WORD_SIZE = 0x9E3779B97F4A7C15, 2**64
_GAPS = ("", " ", "\n", "\n\n", "\n")


@cache
def kind_of(char: str) -> int:
    return next((kind for kind, pattern in _KINDS.items() if regex.match(pattern, char)), SMALL)


def _twin(char: str) -> str:
    if kind_of(char) == DIGIT:
        return str(unicodedata.digit(char, 0))
    if kind_of(char) == HYPHEN and char != "_":
        return "-"
    plain = unicodedata.normalize("NFKC", _TWINS.get(char, char))
    return _TWINS.get(plain, plain) if len(plain) == 1 else char


def _row(char: str) -> tuple[int, ...]:
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", _twin(char)).casefold())
    factor, term, width = 1, 0, 0
    for each in _LOST_IN_CAPITALS.sub("", folded.replace("ı", "i")):
        if kind_of(each) == MARK:  # only added, so that their order does not count
            term += pow(ord(each), 7, _WORD_SIZE)
        else:
            factor, term, width = factor * _MULTIPLIER, term * _MULTIPLIER + ord(each), width + 1
    return kind_of(char), ord(_twin(char)), factor % _WORD_SIZE, term % _WORD_SIZE, width


@cache
def _table() -> np.ndarray:
    """A row for each code point, filled when it is first met. The rest takes no memory."""
    return np.zeros((0x110000, 5), np.uint64)


@plain_kernel
def _are_known(chars: np.ndarray, table: np.ndarray) -> bool:
    known = True
    for position in range(len(chars)):
        known &= table[chars[position], KIND] != 0
    return known


class JoinedTexts:
    """Each text has a line break after it. Matches are ranges of the whole."""

    def __init__(self, text: str, starts: Sequence[int]) -> None:
        self.text, self.chars, self.table = text, text_to_chars(text), _table()
        self.starts, self.bounds = starts, np.array(starts, np.int64)
        """Where each text starts, and last the length of the whole."""
        if not _are_known(self.chars, self.table):
            for point in map(ord, set(text)):
                if not self.table[point, KIND]:
                    kind, *rest = _row(chr(point))
                    self.table[point, 1:] = np.array(rest, np.uint64)
                    self.table[point, KIND] = kind  # last, since other threads may be reading

    @classmethod
    def of(cls, texts: Sequence[str]) -> "JoinedTexts":
        starts = accumulate([len(each) + 1 for each in texts], initial=0)
        return JoinedTexts("\n".join([*texts, ""]), list(starts))

    def owner(self, position: int) -> int:
        return bisect_right(self.starts, position) - 1


class BatchText(JoinedTexts):
    """A batch's documents put together again, for tokens that come without their text."""

    token_starts: np.ndarray
    token_ends: np.ndarray

    @classmethod
    def of_batch(cls, batch: Batch) -> Self:
        pieces = Words.joined([Words.of(_GAPS), batch.words.types])
        order = np.full(2 * batch.token_count + 1, NEW_DOCUMENT)
        order[:-1:2], order[1::2] = batch.gaps, batch.words.ids + len(_GAPS)
        places = lengths_to_bounds(np.diff(pieces.bounds)[order])
        text = chars_to_text(gather(pieces.chars, pieces.bounds[order], pieces.bounds[order + 1]))
        starts = places[1:-1:2].copy()
        joined = cls(text, [0, *starts[batch.gaps == NEW_DOCUMENT].tolist(), len(text)])
        joined.token_starts, joined.token_ends = starts, places[2::2].copy()
        return joined

    def tokens(self, ranges: Sequence[Range], widen: bool = True) -> Spans:
        """Those that each range touches; unless `widen`, only those wholly inside it."""
        starts, ends = np.array(ranges, np.int64).reshape(-1, 2).T
        if widen:
            firsts = self.token_ends.searchsorted(starts, "right")
            lasts = self.token_starts.searchsorted(ends)
        else:
            firsts = self.token_starts.searchsorted(starts)
            lasts = self.token_ends.searchsorted(ends, "right")
        return Spans(firsts, lasts, np.zeros_like(firsts)).take(firsts < lasts)


def _is_in_a_word(char: str) -> bool:
    return kind_of(char) in (SMALL, CAPITAL, DIGIT, MARK, UNSEEN)


def widened(text: str, ranges: Sequence[Range]) -> list[Range]:
    """So that none starts or ends amid letters and digits. They are in order, in joined texts."""
    found, done = [], 0
    for start, end in ranges:
        if end > done:
            while start > done and _is_in_a_word(text[start]) and _is_in_a_word(text[start - 1]):
                start -= 1
            while _is_in_a_word(text[end]) and _is_in_a_word(text[end - 1]):
                end += 1
            found.append((start, done := end))
    return found


def narrowed(text: str, ranges: Sequence[Range]) -> list[Range]:
    """To the words that lie wholly inside each. A compound or an address is one word."""

    def is_inside(at: int) -> bool:
        before, after = at - 1 - (text[at - 1] in joiners), at + (text[at] in joiners)
        return after - before < 3 and _is_in_a_word(text[before]) and _is_in_a_word(text[after])

    found, joiners = [], "-_/.@&"
    for start, end in ranges:
        while start < end and is_inside(start):
            start += 1
        while start < end and is_inside(end):
            end -= 1
        if start < end:
            found.append((start, end))
    return found
