"""What the page says about a token: its spacing, the field that it fills, and the field that the
same word filled elsewhere in its document. A field's name is the word before a colon."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from slf_app.compute.keys import distinct, pair_keys
from slf_app.features.channels import Channel
from slf_app.features.spelling import SHAPE, WORD, spelling_keys
from slf_app.tokens.batch import Batch
from slf_app.tokens.gaps import GLUED, NEW_DOCUMENT, NEW_LINE
from slf_app.tokens.words import DIGIT, LOWER, classes_of

SPACING, FIELD, OTHER_FIELD = "spacing", "field of the line", "field of another mention"
SOURCES: list[tuple[list[str], list[str], list[str]]] = [
    ([SPACING] * 2, [SPACING] * 3, []),
    ([], [FIELD] * 5 + [OTHER_FIELD], []),
]
_SALT = 200
_COLONS = (ord(":"), ord("："))
_JOINERS = np.array([ord(mark) for mark in "@/-"])
_DISTANCES = np.array([1, 2, 3, 4, 6, 9, 16, 32, 64])
_SHORT_VALUE = 6  # tokens: a word further from the colon is prose, not the field's value
_LONGEST_COUNTED = 10


def _channel(wide: Sequence[np.ndarray], centre: Sequence[np.ndarray], salt: int) -> Channel:
    """From features with a value for each token, of which few combinations occur."""
    firsts, rows = distinct(reduce(pair_keys, (*wide, *centre)))
    values = np.column_stack([each[firsts].astype(np.uint64) for each in (*wide, *centre)])
    keys = pair_keys(salt + np.arange(values.shape[1]), values)
    wide_keys, centre_keys = np.hsplit(keys, [len(wide)])
    return Channel(rows, wide_keys, centre_keys, np.zeros((len(firsts), 0), np.float32))


def _latest(marked: np.ndarray) -> np.ndarray:
    """For each token, the last marked one up to it."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))


def _spacing(batch: Batch, shapes: np.ndarray, initials: np.ndarray) -> Channel:
    """A run is what stands between two spaces, such as an address that is cut at its @."""
    before = batch.gaps.clip(max=NEW_LINE)
    sides = before * 3 + np.roll(before, -1)
    run_starts = np.flatnonzero(before != GLUED)
    marks = np.bitwise_or.reduceat((initials[:, None] == _JOINERS) @ [1, 2, 4], run_starts)
    numbers = np.add.reduceat(classes_of(initials) == DIGIT, run_starts, dtype=np.int64)
    lengths = np.diff(run_starts, append=len(sides))
    numbers_in_run = numbers.clip(max=4).repeat(lengths)
    runs = marks.repeat(lengths) + 8 * numbers_in_run
    is_word = classes_of(initials) <= LOWER
    sized = pair_keys(shapes, batch.token_lengths.clip(max=np.where(is_word, 3, _LONGEST_COUNTED)))
    return _channel(
        [pair_keys(shapes, sides), sized],
        [pair_keys(runs, sides), pair_keys(runs, shapes), numbers_in_run],
        _SALT,
    )


def _fields(batch: Batch, words: np.ndarray, shapes: np.ndarray, initials: np.ndarray) -> Channel:
    tokens, line_starts = np.arange(len(words)), _latest(batch.gaps >= NEW_LINE)
    names_a_field = np.isin(initials, _COLONS) & np.roll(classes_of(initials) != DIGIT, 1)
    colons = _latest(names_a_field)
    distances = tokens - np.maximum(colons, line_starts)
    is_near = distances < _DISTANCES[-1]
    names = _latest(classes_of(initials) <= LOWER)[colons]
    fields = words[names] * ((colons > line_starts) & is_near)
    openers = words[line_starts] * (tokens - line_starts < _DISTANCES[-1])
    bands = np.digitize(distances, _DISTANCES)

    documents = np.cumsum(batch.gaps == NEW_DOCUMENT)
    firsts, numbers = distinct(pair_keys(documents, words))
    first_mentions = firsts[numbers]
    is_value = (
        (distances <= _SHORT_VALUE)
        & (classes_of(initials) != LOWER)
        & (classes_of(initials) <= DIGIT)
    )
    other_fields = (fields * is_value)[first_mentions] * (line_starts[first_mentions] < line_starts)
    centre = [
        openers,
        fields,
        pair_keys(fields, bands),
        pair_keys(fields, shapes),
        pair_keys(openers, shapes),
        other_fields,
    ]
    return _channel([], centre, _SALT + 10)


def layout_channels(batch: Batch) -> list[Channel]:
    types, ids = batch.words.types, batch.words.ids
    words, shapes = (spelling_keys(types)[:, each].take(ids) for each in (WORD, SHAPE))
    initials = types.chars.take(types.bounds[:-1], mode="clip").take(ids)
    return [_spacing(batch, shapes, initials), _fields(batch, words, shapes, initials)]
