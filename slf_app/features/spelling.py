"""The attributes of a word that follow from its spelling, as keys."""

from itertools import groupby
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from slf_app.compute.kernel import inlined, plain_kernel
from slf_app.compute.keys import absorb, seed_of
from slf_app.tokens.words import (
    CAPITAL,
    DIGIT,
    LOWER,
    TABLE_SIZE,
    Words,
    character_tables,
    classes_of,
)

# An attribute's position here salts its keys, so the order is part of the model format.
ATTRIBUTES = (
    *("word", "cased", "caps", "shape"),
    *("prefix1", "prefix2", "prefix3", "prefix4", "suffix1", "suffix2", "suffix3", "suffix4"),
)
WORD, CASED, CAPS, SHAPE, _PREFIXES = range(5)
_AFFIX_LENGTH = 4
_SUFFIXES = _PREFIXES + _AFFIX_LENGTH
_SHAPE_LETTERS = np.array([ord(letter) for letter in "Aa0"], np.uint32)
CAPS_NAMES = ("no capital", "Initial capital", "ALL CAPITALS", "inner Capital")
_known: WeakKeyDictionary[Words, np.ndarray] = WeakKeyDictionary()


@inlined
def _caps(initial: Any, capitals: Any, smalls: Any) -> Any:
    if capitals == 0:
        return 0
    return 2 if smalls == 0 else 1 if initial else 3


@plain_kernel
def write_keys(
    chars: np.ndarray, bounds: np.ndarray, tables: Any, folded: np.ndarray, keys: np.ndarray
) -> None:
    """`tables` are the `character_tables`. `folded` gets the characters in lower case."""
    lower, classes = tables
    for row in range(len(bounds) - 1):
        first, length = bounds[row], bounds[row + 1] - bounds[row]
        word, cased, shape = seed_of(WORD), seed_of(CASED), seed_of(SHAPE)
        capitals, smalls, previous, initial = 0, 0, np.uint32(0), False
        for position in range(length):
            char = chars[first + position]
            kind = classes[min(char, TABLE_SIZE - 1)]
            folded[first + position] = small = lower[char] if char < TABLE_SIZE else char
            word, cased = absorb(word, small), absorb(cased, char)
            letter = _SHAPE_LETTERS[kind] if kind <= DIGIT else char
            if letter != previous:
                shape, previous = absorb(shape, letter), letter
            capitals += kind == CAPITAL
            smalls += kind == LOWER
            initial |= position == 0 and kind == CAPITAL
        keys[row, WORD], keys[row, CASED], keys[row, SHAPE] = word, cased, shape
        keys[row, CAPS] = absorb(seed_of(CAPS), _caps(initial, capitals, smalls))
        prefix, suffix = seed_of(_PREFIXES), seed_of(_SUFFIXES)
        for size in range(_AFFIX_LENGTH):
            # Past the word's length comes a filler, so that each size has keys of its own.
            prefix = absorb(prefix, folded[first + size] if size < length else 0)
            suffix = absorb(suffix, folded[first + length - 1 - size] if size < length else 0)
            keys[row, _PREFIXES + size], keys[row, _SUFFIXES + size] = prefix, suffix


def spelling_keys(words: Words) -> np.ndarray:
    """A row for each word, and a column for each of ATTRIBUTES."""
    keys = _known.get(words)
    if keys is None:
        composed = words.composed()
        keys, chars = np.empty((len(words), len(ATTRIBUTES)), np.uint64), composed.chars
        write_keys(chars, composed.bounds, character_tables(), np.empty_like(chars), keys)
        _known[words] = keys
    return keys


def word_keys(words: Words) -> np.ndarray:
    return np.ascontiguousarray(spelling_keys(words)[:, WORD])


def _shape(word: str, classes: list[int]) -> str:
    letters = (
        "Aa0"[kind] if kind <= DIGIT else char for char, kind in zip(word, classes, strict=True)
    )
    return "".join(letter for letter, _ in groupby(letters))


def attribute_values(words: Words, attribute: str) -> Words:
    """What the keys of an attribute stand for, for people to read."""
    words = words.composed()
    if attribute in ("word", "cased"):
        return words.lowered() if attribute == "word" else words
    if attribute.startswith(("prefix", "suffix")):
        size, lowered = int(attribute[-1]), words.lowered().strings
        return Words.of([word[:size] if attribute[0] == "p" else word[-size:] for word in lowered])
    rows = [row.tolist() for row in np.split(classes_of(words.chars), words.bounds[1:-1])]
    if attribute == "shape":
        return Words.of(list(map(_shape, words.strings, rows)))
    kinds = (
        _caps.py_func(row[:1] == [CAPITAL], row.count(CAPITAL), row.count(LOWER)) for row in rows
    )
    return Words.of([CAPS_NAMES[kind] for kind in kinds])
