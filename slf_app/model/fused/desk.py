"""What all steps share: the chunks and words met so far, and scratch for the texts at hand.

A word is a token's type, or such a type in another case. Chunks and words are only ever added, so
those of the texts at hand that are new start at `first_chunk` and `first_word`.
"""

from typing import Any, NamedTuple

import numpy as np

from slf_app.compute.keys import KeyIndex
from slf_app.compute.routine import Bundle
from slf_app.features.spelling import ATTRIBUTES

# The desk's flags, by which steps are skipped.
CONFIDENCE, NEW_CHUNKS, ODD_CHUNKS, UNCOMPOSED, NEW_WORDS = (1 << bit for bit in range(5))
LINE_BREAKS, DOUBTFUL_CASE, LONG_DOCUMENT, NESTS, PIECES = (1 << bit for bit in range(5, 10))
# Why a routine ends early.
CACHE_IS_FULL, TOO_MANY_TOKENS, TOO_MANY_ROWS, IRREGULAR = range(1, 5)

ROW_FORMAT = "qqqqd"
"""Of a span in `out`: its text's number, its start and end there, its label and its confidence."""
_CHUNKS_A_WORD, _PIECES_A_WORD, _CHARS_A_WORD = 2, 4, 32
WORD_BYTES = 300
"""About what a word takes here, beside its rows of scores."""
_KEPT_COUNTS = ("chunk_count", "word_count", "viewed_count")
_COUNTS = (
    *("flags", "size", "text_count", "first_chunk", "first_word", "run_count", "odd_count"),
    *("odd_size", "length_count", "token_count", "sentence_count", "seen_count", "seen_sentences"),
    *("first_row", "row_count", "first_found", "found_count", "span_count"),
)


class Room(NamedTuple):
    chars: int = 2**16
    tokens: int = 2**14
    rows: int = 2**12
    """In the table of each channel but the words'."""


def _arrays(size: int, dtype: type, *names: str) -> dict[str, np.ndarray]:
    return {name: np.empty(size, dtype) for name in names}


def empty_cache(words: int) -> dict[str, Any]:
    """Memory is taken from the system only as it is filled."""
    return {
        **dict.fromkeys(_KEPT_COUNTS, 0),
        "chunk_index": KeyIndex.with_room(_CHUNKS_A_WORD * words).parts,
        "piece_bounds": np.zeros(_CHUNKS_A_WORD * words + 1, np.int32),
        "pieces": np.empty(_PIECES_A_WORD * words, np.int32),
        "word_index": KeyIndex.with_room(words).parts,
        # Each word as the tagger reads it, and the same in lower case.
        **_arrays(_CHARS_A_WORD * words, np.uint32, "letters", "lowered"),
        "letter_bounds": np.zeros(words + 1, np.int64),
        "widths": np.empty(words, np.int32),  # in the text
        "roles": np.empty(words, np.uint16),
        "initials": np.empty(words, np.uint32),
        **_arrays(words, np.int64, "lengths", "capitals", "kinds"),
        **_arrays(words, np.uint64, "word_keys", "shapes"),
        # Scratch, for the new words.
        "spelled": np.empty((words, len(ATTRIBUTES)), np.uint64),
        "wanted": np.empty(words, np.uint64),
        "places": np.empty(words, np.int32),
    }


def new_desk(cache: dict[str, Any], room: Room, layers: int) -> Bundle:
    chars, tokens = room.chars + 2, room.tokens + 1
    out = np.empty((layers * tokens, len(ROW_FORMAT)), np.int64)
    return Bundle(
        **dict.fromkeys(_COUNTS, 0),
        **cache,
        # The texts, after a byte order mark. A run is a chunk where it stands.
        **_arrays(chars, np.uint32, "chars", "fresh"),
        **_arrays(chars, np.int64, "sizes", "token_bounds", "run_starts", "run_ends"),
        run_keys=np.empty(chars, np.uint64),
        run_chunks=np.empty(chars, np.int32),
        # The new chunks are in `fresh`, and those that need the pattern also in `odd_chars`.
        **_arrays(chars, np.int64, "fresh_bounds", "odd", "odd_lengths"),
        odd_chars=np.empty(chars, np.uint32),
        is_edge=np.empty(chars, np.bool_),
        **_arrays(tokens, np.int32, "written_ids", "ids", "seen_ids", "rows", "tags"),
        **_arrays(tokens, np.int64, "starts", "ends", "own_starts", "bounds"),
        **_arrays(tokens, np.int64, "seen", "seen_bounds"),
        **_arrays(tokens, np.uint8, "gaps", "seen_gaps"),
        parts=np.zeros(tokens, np.uint8),
        **_arrays(tokens, np.bool_, "is_wrap", "is_doubtful", "is_barred", "is_settled"),
        # Starts, ends and labels: among the tokens that were seen, and then among all.
        **{name: np.empty((3, len(out)), np.int64) for name in ("layer_spans", "found", "spans")},
        **_arrays(len(out), np.float64, "found_confidences", "confidences"),
        out=out,
        out_floats=out.view(np.float64),
    )


def cache_of(desk: Bundle, cache: dict[str, Any]) -> dict[str, Any]:
    return cache | {name: desk[name] for name in _KEPT_COUNTS}


def forget(desk: Bundle, chunks: int, words: int) -> None:
    """All but so many. A probe for an earlier key never passes the slot of a later one."""
    for (slots, _, _), count in ((desk["chunk_index"], chunks), (desk["word_index"], words)):
        slots[slots >= count] = -1
    desk["chunk_count"], desk["word_count"] = chunks, words
    desk["viewed_count"] = min(desk["viewed_count"], words)


def forget_later_half(desk: Bundle) -> None:
    """Frequent words come early."""
    chunks = desk["chunk_count"] // 2
    pieces = desk["pieces"][: desk["piece_bounds"][chunks]]
    forget(desk, chunks, int(pieces.max(initial=-1)) + 1)
