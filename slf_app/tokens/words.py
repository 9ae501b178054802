"""Strings as arrays of code points, which kernels can read."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.keys import string_keys
from slf_app.compute.ragged import gather, lengths_to_bounds

CAPITAL, LOWER, DIGIT, SPACE, OTHER = range(5)
TABLE_SIZE = 0x10000
"""Characters past the basic plane, emoji mostly, are OTHER and have no lower case."""
CASED_END = 0x590
"""Later scripts have no capitals, but for a few rare ones."""
INVISIBLE = "\u00ad\u2060\u200c"
"""Soft hyphens and their like, which stand inside a word and do not change it."""
_FIRST_ACCENT = 0x300


@cache
def character_tables() -> tuple[np.ndarray, np.ndarray]:
    """Each code point's lower case, and its class. Letters without case count as LOWER."""
    points = np.arange(TABLE_SIZE, dtype=np.uint32)
    letters = points.view("U1")
    capital = np.strings.isupper(letters)
    lower = points.copy()
    lower[capital] = [ord(letter.lower()[0]) for letter in letters[capital].tolist()]
    classes = np.full(TABLE_SIZE, OTHER, np.uint8)
    classes[np.strings.isalpha(letters)] = LOWER
    classes[capital] = CAPITAL
    classes[np.strings.isdigit(letters)] = DIGIT
    classes[np.strings.isspace(letters)] = SPACE
    classes[[0, 0x200B, 0xFEFF]] = SPACE  # invisible, and no part of any word
    return lower, classes


def classes_of(chars: np.ndarray) -> np.ndarray:
    return character_tables()[1].take(chars, mode="clip")


def text_to_chars(text: str) -> np.ndarray:
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def chars_to_text(chars: np.ndarray) -> str:
    return str(chars.data, "utf-32-le", "surrogatepass")


def decomposed_bounds(chars: np.ndarray) -> np.ndarray:
    """Where each character would start in NFD, which is alike for all encodings of a text."""
    points, numbers = np.unique(chars, return_inverse=True)
    widths = [len(unicodedata.normalize("NFD", chr(point))) for point in points.tolist()]
    return lengths_to_bounds(np.array(widths, np.int64).take(numbers))


@plain_kernel
def _highest(chars: np.ndarray) -> int:
    highest = 0
    for position in range(len(chars)):
        highest = max(highest, chars[position])
    return highest


@plain_kernel
def has_any(chars: np.ndarray, table: np.ndarray) -> bool:
    """Whether a table with an entry for each character has other than 0 for any of these."""
    found = False
    for position in range(len(chars)):
        found |= table[np.uintp(min(chars[position], TABLE_SIZE - 1))] != 0
    return found


@kernel
def _may_have_accents(chars: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    found = np.empty(len(bounds) - 1, np.bool_)
    for word in range(len(found)):
        found[word] = _highest(chars[bounds[word] : bounds[word + 1]]) >= _FIRST_ACCENT
    return found


@kernel
def _lowered(chars: np.ndarray, lower: np.ndarray) -> np.ndarray:
    lowered = np.empty(len(chars), np.uint32)
    for position, char in enumerate(chars):
        lowered[position] = lower[char] if char < TABLE_SIZE else char
    return lowered


@kernel
def _cut(chars: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.zeros(len(starts) + 1, np.int64)
    for word in range(len(starts)):
        bounds[word + 1] = bounds[word] + ends[word] - starts[word]
    return gather(chars, starts, ends), bounds


@dataclass(frozen=True, eq=False)
class Words:
    chars: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Words":
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return cls(text_to_chars("".join(strings)), lengths_to_bounds(lengths))

    @classmethod
    def cut_from(cls, chars: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> "Words":
        return cls(*_cut(chars, starts, ends))

    @classmethod
    def joined(cls, parts: Sequence["Words"]) -> "Words":
        lengths = np.concatenate([np.diff(part.bounds) for part in parts])
        return cls(np.concatenate([part.chars for part in parts]), lengths_to_bounds(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def text(self) -> str:
        return chars_to_text(self.chars)

    @cached_property
    def strings(self) -> list[str]:
        text, bounds = self.text, self.bounds.tolist()
        return [text[start:end] for start, end in pairwise(bounds)]

    @property
    def initials(self) -> np.ndarray:
        return self.chars.take(self.bounds[:-1], mode="clip")

    def take(self, numbers: np.ndarray) -> "Words":
        starts, ends = self.bounds[:-1][numbers], self.bounds[1:][numbers]
        return Words.cut_from(self.chars, starts, ends)

    def composed(self) -> "Words":
        """In NFC, as features read words: an accent counts the same however it is encoded."""
        return self if _highest(self.chars) < _FIRST_ACCENT else self._recomposed or self

    @cached_property
    def _recomposed(self) -> "Words | None":
        """Python holds the GIL meanwhile, so it sees only the words that could change."""
        numbers = _may_have_accents(self.chars, self.bounds).nonzero()[0]
        suspects = self.take(numbers)
        if unicodedata.is_normalized("NFC", suspects.text):
            return None
        composed = Words.of([unicodedata.normalize("NFC", each) for each in suspects.strings])
        order = np.arange(len(self))
        order[numbers] = len(self) + np.arange(len(numbers))
        return Words.joined([self, composed]).take(order)

    def lowered(self) -> "Words":
        """And composed."""
        words = self.composed()
        return Words(_lowered(words.chars, character_tables()[0]), words.bounds)

    def keys(self, salt: int = 0) -> np.ndarray:
        return string_keys(self.chars, self.bounds[:-1], self.bounds[1:], salt)
