"""The tokeniser's kernels. A chunk is what stands between white space, and `classes` is the table
of all characters' classes."""

from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.keys import absorb, distinct_strings, position_of, seed_of
from slf_app.tokens.words import CAPITAL, CASED_END, DIGIT, LOWER, SPACE, TABLE_SIZE

LONGEST_RUN = 200
_OPENERS, _CLOSERS = (tuple(map(ord, marks)) for marks in ('(["“„«¿¡', ',;:!?)]"”»%'))
_FULL_STOP, _BLANK, _ZERO, _NINE = map(ord, ". 09")


@plain_kernel
def class_of(classes: Any, char: Any) -> Any:
    return classes[np.uintp(min(char, TABLE_SIZE - 1))]


@kernel
def find_chunks(
    chars: np.ndarray, classes: np.ndarray, spread: np.uint64
) -> tuple[np.ndarray, ...]:
    """Their starts, and their `distinct_strings`."""
    turns, count, was_solid = np.empty(len(chars) + 2, np.int64), 0, False
    for position in range(len(chars)):
        is_solid = class_of(classes, chars[position]) != SPACE
        turns[np.uintp(count)] = position  # kept only at a turn, which spares a branch
        count, was_solid = count + (is_solid != was_solid), is_solid
    turns[count] = len(chars)
    starts, ends = np.empty((count + 1) // 2, np.int64), np.empty((count + 1) // 2, np.int64)
    for chunk in range(len(starts)):
        starts[chunk], ends[chunk] = turns[2 * chunk], turns[2 * chunk + 1]
    joined, bounds, numbers = distinct_strings(chars, starts, ends, spread)
    return starts, joined, bounds, numbers


@plain_kernel
def cut_if_plain(
    chunk: np.ndarray, classes: np.ndarray, shortened: Any, is_edge: np.ndarray
) -> bool:
    start, end, stops = 0, len(chunk), 0
    if end == 1:
        return True
    while start < end and chunk[start] in _OPENERS:
        start += 1
    while start < end and (chunk[end - 1] in _CLOSERS or chunk[end - 1] == _FULL_STOP):
        end, stops = end - 1, stops + (chunk[end - 1] == _FULL_STOP)
    key, is_plain = seed_of(0), 0 < end - start <= LONGEST_RUN and stops < 2
    for position in range(start, end):
        char = chunk[position]
        is_letter = class_of(classes, char) <= LOWER and char < CASED_END
        is_plain &= is_letter or _ZERO <= char <= _NINE
        key = absorb(key, char)
    if not is_plain or (stops and (end - start < 4 or position_of(shortened, key) >= 0)):
        return False
    for position in range(len(chunk)):
        is_edge[position] = position <= start or position >= end
    return True


@kernel
def cut_plain_words(
    chars: np.ndarray, bounds: np.ndarray, classes: np.ndarray, shortened: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Most chunks are a word or a whole number between simple marks, which every style cuts alike.
    Marks where their tokens start. Also returns the other chunks, for the slow pattern: their
    numbers, and their characters with a space after each."""
    is_edge, doubtful = np.zeros(len(chars) + 1, np.bool_), np.empty(len(bounds), np.int64)
    spaced, count, filled = np.empty(len(chars) + len(bounds), np.uint32), 0, 0
    for number in range(len(bounds) - 1):
        chunk = chars[bounds[number] : bounds[number + 1]]
        is_edge[bounds[number]] = True
        if not cut_if_plain(chunk, classes, shortened, is_edge[bounds[number] :]):
            for position, char in enumerate(chunk):
                spaced[filled + position] = char
            spaced[filled + len(chunk)], doubtful[count] = _BLANK, number
            count, filled = count + 1, filled + len(chunk) + 1
    is_edge[-1] = True
    return is_edge, doubtful[:count], spaced[:filled]


@plain_kernel
def mark_pieces(
    bounds: np.ndarray, chunks: np.ndarray, lengths: np.ndarray, is_edge: np.ndarray
) -> None:
    """`lengths` are those of the chunks' pieces, one after another."""
    piece = 0
    for chunk in chunks:
        position = bounds[chunk]
        while position < bounds[chunk + 1] and piece < len(lengths):
            is_edge[position] = True
            position, piece = position + lengths[piece], piece + 1


@plain_kernel
def mark_turns(chars: np.ndarray, classes: np.ndarray, is_edge: np.ndarray) -> None:
    """Where a capital follows a small letter, and where letters meet digits."""
    for position in range(1, len(chars)):
        before, after = class_of(classes, chars[position - 1]), class_of(classes, chars[position])
        if before != after and max(before, after) <= DIGIT:
            is_edge[position] |= before != CAPITAL or after != LOWER


@kernel
def expand(
    chunk_ids: np.ndarray,
    chunk_starts: np.ndarray,
    chunk_bounds: np.ndarray,
    edges: np.ndarray,
    piece_types: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put the pieces of its distinct chunk in the place of each chunk of the text."""
    first_pieces, piece, count = np.empty(len(chunk_bounds), np.int64), 0, 0
    for chunk, start in enumerate(chunk_bounds):
        while edges[piece] < start:
            piece += 1
        first_pieces[chunk] = piece
    for chunk in chunk_ids:
        count += first_pieces[chunk + 1] - first_pieces[chunk]
    ids = np.empty(count, np.int32)
    starts = np.empty(count, np.int64)
    ends = np.empty(count, np.int64)
    token = 0
    for position, chunk in enumerate(chunk_ids):
        shift = chunk_starts[position] - edges[first_pieces[chunk]]
        for piece in range(first_pieces[chunk], first_pieces[chunk + 1]):
            ids[token] = piece_types[piece]
            starts[token], ends[token] = edges[piece] + shift, edges[piece + 1] + shift
            token += 1
    return ids, starts, ends
