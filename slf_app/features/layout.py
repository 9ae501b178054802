"""What the page says about a token: its spacing, the field that it fills, and the field that the
same word filled elsewhere in its document. A field's name is the word before a colon."""

from functools import reduce
from typing import Any

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import SPREAD, distinct, empty_slots, pair_key, pair_keys, write_firsts
from slf_app.features.channels import Channel
from slf_app.features.spelling import SHAPE, WORD, spelling_keys
from slf_app.tokens.batch import Batch
from slf_app.tokens.chunks import class_of
from slf_app.tokens.gaps import GLUED, NEW_DOCUMENT, NEW_LINE
from slf_app.tokens.words import DIGIT, LOWER, character_tables

SPACING, FIELD, OTHER_FIELD = "spacing", "field of the line", "field of another mention"
SOURCES: list[tuple[list[str], list[str], list[str]]] = [
    ([SPACING] * 2, [SPACING] * 3, []),
    ([], [FIELD] * 5 + [OTHER_FIELD], []),
]
SALTS = (200, 210)
"""A feature's key is that of its value, with its channel's salt plus its column."""
_COLON, _WIDE_COLON, _AT, _SLASH, _HYPHEN = map(ord, ":：@/-")
_DISTANCES, _FAR = (1, 2, 3, 4, 6, 9, 16, 32, 64), 64
_SHORT_VALUE = 6  # tokens: a word further from the colon is prose, not the field's value
_LONGEST_COUNTED = 10

# In both kernels `types` has each type's word key, shape key, first character and length, and
# `out` gets a row of values for each token.


@plain_kernel
def write_spacing(
    types: Any, ids: np.ndarray, gaps: np.ndarray, classes: np.ndarray, out: np.ndarray
) -> None:
    """A run is what stands between two spaces, such as an address that is cut at its @."""
    (_, shapes, initials, lengths), end, run, numbers = types, 0, 0, 0
    for token in range(len(ids)):
        if token == end:
            run, numbers = 0, 0
            while end == token or (end < len(ids) and gaps[end] == GLUED):
                mark = initials[ids[end]]
                run |= (mark == _AT) + 2 * (mark == _SLASH) + 4 * (mark == _HYPHEN)
                numbers, end = min(numbers + (class_of(classes, mark) == DIGIT), 4), end + 1
            run += 8 * numbers
        word, after = ids[token], gaps[token + 1] if token + 1 < len(ids) else NEW_LINE
        sides, shape = 3 * min(gaps[token], NEW_LINE) + min(after, NEW_LINE), shapes[word]
        longest = 3 if class_of(classes, initials[word]) <= LOWER else _LONGEST_COUNTED
        out[token, 0] = pair_key(shape, sides)
        out[token, 1] = pair_key(shape, min(lengths[word], longest))
        out[token, 2] = pair_key(run, sides)
        out[token, 3] = pair_key(run, shape)
        out[token, 4] = numbers


def value_tables(tokens: int) -> list[np.ndarray]:
    return [np.empty((tokens, len(wide) + len(centre)), np.uint64) for wide, centre, _ in SOURCES]


def field_scratch(tokens: int) -> tuple[Any, ...]:
    keys, firsts = np.empty(tokens, np.uint64), np.empty(tokens, np.int32)
    return keys, firsts, empty_slots(tokens), SPREAD


@plain_kernel
def write_fields(
    types: Any,
    ids: np.ndarray,
    gaps: np.ndarray,
    classes: np.ndarray,
    scratch: Any,
    out: np.ndarray,
) -> None:
    (words, shapes, initials, _), (keys, firsts, slots, spread) = types, scratch
    document, none = 0, np.uint64(0)
    for token in range(len(ids)):
        document += gaps[token] == NEW_DOCUMENT
        keys[token] = pair_key(document, words[ids[token]])
    write_firsts(keys[: len(ids)], slots, spread, firsts)
    line, colon, name, last_word, follows_a_number = 0, 0, 0, 0, False
    for token in range(len(ids)):
        mark, shape = initials[ids[token]], shapes[ids[token]]
        kind = class_of(classes, mark)
        line = token if gaps[token] >= NEW_LINE else line
        last_word = token if kind <= LOWER or gaps[token] == NEW_DOCUMENT else last_word
        if (mark == _COLON or mark == _WIDE_COLON) and not follows_a_number:  # noqa: SIM109
            colon, name = token, last_word
        distance, band, follows_a_number = token - max(colon, line), 0, kind == DIGIT
        for edge in _DISTANCES:
            band += distance >= edge
        field = words[ids[name]] if colon > line and distance < _FAR else none
        opener = words[ids[line]] if token - line < _FAR else none
        is_value = distance <= _SHORT_VALUE and kind != LOWER and kind <= DIGIT
        keys[token] = field if is_value else none  # from here on, the field that it fills
        out[token, 0], out[token, 1] = opener, field
        out[token, 2] = pair_key(field, band)
        out[token, 3] = pair_key(field, shape)
        out[token, 4] = pair_key(opener, shape)
        out[token, 5] = keys[firsts[token]] if firsts[token] < line else none


def _channel(values: np.ndarray, number: int) -> Channel:
    """From features with a value for each token, of which few combinations occur."""
    firsts, rows = distinct(reduce(pair_keys, values.T))
    keys = pair_keys(SALTS[number] + np.arange(values.shape[1]), values[firsts])
    wide_keys, centre_keys = np.hsplit(keys, [len(SOURCES[number][0])])
    return Channel(rows, wide_keys, centre_keys, np.zeros((len(firsts), 0), np.float32))


def layout_channels(batch: Batch) -> list[Channel]:
    words, count = batch.words.types, batch.token_count
    keys = (spelling_keys(words)[:, each].copy() for each in (WORD, SHAPE))
    types = *keys, words.initials, np.diff(words.bounds)
    tokens = types, batch.words.ids, batch.gaps, character_tables()[1]
    spacing, fields = value_tables(count)
    write_spacing(*tokens, spacing)
    write_fields(*tokens, field_scratch(count), fields)
    return [_channel(spacing, 0), _channel(fields, 1)]
