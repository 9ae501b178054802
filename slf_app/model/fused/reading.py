"""The steps from characters to the words that the tagger sees: `Tokeniser.cut` and
`Respelling.view`, with each chunk and word worked out once."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from unicodedata import normalize

import numpy as np

from slf_app.compute.kernel import inlined, plain_kernel, routine_step
from slf_app.compute.keys import absorb, key_of, pair_key, probe, write_positions
from slf_app.compute.routine import Bundle, Step
from slf_app.features import letter_case, truecasing
from slf_app.features.letter_case import CASELESS, ROW, describe_case, mark_doubtful
from slf_app.features.truecasing import Truecaser, write_cases, write_recased, write_views
from slf_app.model.fused.desk import (
    CACHE_IS_FULL,
    CONFIDENCE,
    DOUBTFUL_CASE,
    IRREGULAR,
    LINE_BREAKS,
    LONG_DOCUMENT,
    NEW_CHUNKS,
    NEW_WORDS,
    ODD_CHUNKS,
    TOO_MANY_TOKENS,
    UNCOMPOSED,
    Room,
)
from slf_app.model.respelling import (
    LONGEST_REPLACEMENT,
    Respelling,
    leave_out,
    write_kinds,
    write_parts,
    write_respelled,
)
from slf_app.tokens.chunks import class_of, cut_if_plain, mark_pieces, mark_turns
from slf_app.tokens.gaps import NEW_DOCUMENT, write_gaps
from slf_app.tokens.sentence_ends import write_bounds, write_roles
from slf_app.tokens.tokeniser import Tokeniser, part_texts, simple_characters
from slf_app.tokens.words import CAPITAL, SPACE, TABLE_SIZE, Words, character_tables, chars_to_text
from slf_app.tokens.wraps import line_table, rewrap, unwrap

_BLANK = ord(" ")
_NFC_GROWTH = 3  # the most characters that one can become
_LOOSE_ACCENT = re.compile("[\u0300-\u036f]")


@plain_kernel
def _copy(source: np.ndarray, start: int, end: int, target: np.ndarray, at: int) -> int:
    for position in range(start, end):
        target[np.uintp(at + position - start)] = source[np.uintp(position)]
    return at + end - start


@routine_step
def _find_chunks(own: Any, desk: Any) -> int:
    chars, classes, (slots, keys, spread) = desk.chars[1:], own.classes, desk.chunk_index
    starts, ends, wanted, numbers = desk.run_starts, desk.run_ends, desk.run_keys, desk.run_chunks
    desk.first_chunk, desk.first_word = desk.chunk_count, desk.word_count
    desk.flags, desk.found_count = desk.flags & CONFIDENCE, 0
    count, start, key, size = 0, 0, spread, desk.size
    chars[size] = _BLANK
    for at in range(size + 1):
        if class_of(classes, chars[at]) != SPACE:
            key = absorb(key, chars[at])
            continue
        starts[count], ends[count], wanted[count] = start, at, key
        count, start, key = count + (at > start), at + 1, spread
    write_positions(desk.chunk_index, wanted[:count], numbers)
    desk.run_count, desk.fresh_bounds[0], filled = count, 0, 0
    for run in range(count):
        if numbers[run] < 0:
            slot = probe(slots, keys, wanted[run], spread)
            if slots[slot] < 0:
                if desk.chunk_count == len(keys):
                    return CACHE_IS_FULL
                slots[slot], keys[desk.chunk_count] = desk.chunk_count, wanted[run]
                desk.chunk_count, desk.flags = desk.chunk_count + 1, desk.flags | NEW_CHUNKS
                filled = _copy(chars, starts[run], ends[run], desk.fresh, filled)
                desk.fresh_bounds[desk.chunk_count - desk.first_chunk] = filled
            numbers[run] = slots[slot]
    return 0


@routine_step
def _cut_plain_chunks(own: Any, desk: Any) -> int:
    chars, bounds, is_edge, count, filled = desk.fresh, desk.fresh_bounds, desk.is_edge, 0, 0
    for chunk in range(desk.chunk_count - desk.first_chunk):
        start, end, is_plain = bounds[chunk], bounds[chunk + 1], True
        for at in range(start, end):
            is_edge[at] = at == start
            is_plain &= class_of(own.is_simple, chars[at]) != 0
        if is_plain and own.cuts:
            is_plain = cut_if_plain(chars[start:end], own.classes, own.shortened, is_edge[start:])
        if not is_plain:
            filled = _copy(chars, start, end, desk.odd_chars, filled) + 1
            desk.odd_chars[filled - 1], desk.odd[count], count = _BLANK, chunk, count + 1
            desk.flags |= ODD_CHUNKS
    desk.odd_count, desk.odd_size, desk.length_count = count, filled, 0
    return 0


def _cut_odd_chunks(tokeniser: Tokeniser, desk: Bundle) -> int:
    """An accent that composes with no letter might do so once that is respelled."""
    spaced = chars_to_text(desk["odd_chars"][: desk["odd_size"]])
    if not spaced.isascii():
        if _LOOSE_ACCENT.search(composed := normalize("NFC", spaced)):
            return IRREGULAR
        desk["flags"] |= UNCOMPOSED * (composed != spaced)
    lengths = [*tokeniser.piece_lengths(spaced)]
    desk["odd_lengths"][: len(lengths)], desk["length_count"] = lengths, len(lengths)
    return 0


@routine_step
def _cut_at_turns(own: Any, desk: Any) -> int:
    size = desk.fresh_bounds[desk.chunk_count - desk.first_chunk]
    mark_turns(desk.fresh[:size], own.classes, desk.is_edge)
    return 0


@plain_kernel
def _word_of(desk: Any, key: np.uint64, length: int) -> Any:
    """Its number. A new one gets room for its letters, or -1 if there is none."""
    (slots, keys, spread), bounds, word = desk.word_index, desk.letter_bounds, desk.word_count
    slot = probe(slots, keys, key, spread)
    if slots[slot] < 0 and word < len(keys) and bounds[word] + length <= len(desk.letters):
        slots[slot], keys[word], bounds[word + 1] = word, key, bounds[word] + length
        desk.word_count, desk.flags = word + 1, desk.flags | NEW_WORDS
    return np.int64(slots[slot])


@routine_step
def _add_chunks(own: Any, desk: Any) -> int:
    chars, bounds, is_edge = desk.fresh, desk.fresh_bounds, desk.is_edge
    mark_pieces(bounds, desk.odd[: desk.odd_count], desk.odd_lengths[: desk.length_count], is_edge)
    piece, salt = np.int64(desk.piece_bounds[desk.first_chunk]), np.int64(desk.word_index[2])
    for chunk in range(desk.chunk_count - desk.first_chunk):
        start = bounds[chunk]
        for end in range(start + 1, bounds[chunk + 1] + 1):
            if end == bounds[chunk + 1] or is_edge[end]:
                new = desk.word_count
                word = _word_of(desk, key_of(chars, start, end, salt), end - start)
                if word < 0 or piece == len(desk.pieces):
                    return CACHE_IS_FULL
                if word == new:
                    _copy(chars, start, end, desk.letters, desk.letter_bounds[word])
                    desk.widths[word] = end - start
                desk.pieces[piece], piece, start = word, piece + 1, end
        desk.piece_bounds[desk.first_chunk + chunk + 1] = piece
    return 0


def _compose(desk: Bundle) -> int:
    bounds = desk["letter_bounds"][desk["first_word"] : desk["word_count"] + 1]
    letters = desk["letters"][bounds[0] :]
    written = Words(letters[: bounds[-1] - bounds[0]], bounds - bounds[0])
    words = Words.of([normalize("NFC", each) for each in written.strings])
    if len(words.chars) > len(letters):
        return CACHE_IS_FULL
    letters[: len(words.chars)], bounds[:] = words.chars, words.bounds + bounds[0]
    return 0


@inlined
def new_bounds(desk: Any) -> np.ndarray:
    """Those of the new words' letters."""
    return desk.letter_bounds[desk.first_word : desk.word_count + 1]


@routine_step
def _find_roles(own: Any, desk: Any) -> int:
    write_roles(desk.letters, new_bounds(desk), own.for_roles, desk.roles[desk.first_word :])
    return 0


@routine_step
def _list_tokens(own: Any, desk: Any) -> int:
    ids, starts, ends, count = desk.ids, desk.starts, desk.ends, 0
    bounds, pieces, widths, written = desk.piece_bounds, desk.pieces, desk.widths, desk.written_ids
    for run in range(desk.run_count):
        chunk, at = np.uintp(desk.run_chunks[run]), desk.run_starts[run]
        first, end = bounds[chunk], bounds[chunk + np.uintp(1)]
        if count + end - first >= len(ids):
            return TOO_MANY_TOKENS
        for piece in range(first, end):
            ids[count] = written[count] = word = pieces[piece]
            starts[count], at = at, at + widths[np.uintp(word)]
            ends[count], count = at, count + 1
    desk.token_count, sizes = count, desk.sizes[: desk.text_count]
    write_gaps(desk.chars[1:], starts[:count], ends, desk.gaps)
    if part_texts(sizes, starts[:count], desk.gaps, desk.token_bounds, desk.own_starts):
        desk.flags |= LINE_BREAKS
    return 0


@routine_step
def _unwrap(own: Any, desk: Any) -> int:
    gaps = desk.gaps[: desk.token_count]
    unwrap(desk.chars[1:], desk.starts, desk.ends, gaps, own.classes, own.lines, desk.is_wrap)
    return 0


@routine_step
def _find_sentences(own: Any, desk: Any) -> int:
    ids = desk.ids[: desk.token_count]
    desk.sentence_count = count = write_bounds(desk.roles, ids, desk.gaps, own.rule, desk.bounds)
    if own.finds_wraps and desk.flags & LINE_BREAKS:
        rewrap(desk.is_wrap, desk.bounds[: count + 1], desk.gaps)
    return 0


@routine_step
def _respell(own: Any, desk: Any) -> int:
    bounds, letters, spelled, edges = new_bounds(desk), desk.letters, own.letters, own.bounds
    if write_respelled(letters, bounds, own.for_spelling, spelled, edges) or own.lowers:
        first, size = bounds[0], edges[len(bounds) - 1]
        if first + size > len(letters):
            return CACHE_IS_FULL
        for at in range(size):
            char = spelled[at]
            letters[first + at] = own.lower[char] if own.lowers and char < TABLE_SIZE else char
        for word in range(len(bounds)):
            bounds[word] = first + edges[word]
    return 0


@routine_step
def _judge_case(own: Any, desk: Any) -> int:
    table, ids = own.table, desk.ids[: desk.token_count]
    describe_case(
        desk.letters, new_bounds(desk), own.characters, own.index, table[desk.first_word :]
    )
    bounds = desk.bounds[: desk.sentence_count + 1]
    if mark_doubtful(table, own.counts, ids, bounds, desk.gaps, desk.is_doubtful):
        desk.flags |= DOUBTFUL_CASE
    return 0


@routine_step
def _restore_case(own: Any, desk: Any) -> int:
    table, views, ids, edges = own.table, own.views, desk.ids, desk.letter_bounds
    first, bounds = desk.viewed_count, desk.bounds[: desk.sentence_count + 1]
    write_views(table[first : desk.word_count], own.counts, False, views[first:])
    desk.viewed_count = desk.word_count
    write_cases(table, views, ids, bounds, desk.is_doubtful, own.weights, own.features, own.cases)
    for token in range(desk.token_count):
        old, case, new = ids[token], own.cases[token], desk.word_count
        if case != CASELESS:
            letters = desk.letters[edges[old] : edges[old + 1]]
            word = _word_of(desk, pair_key(desk.word_index[1][old], case), len(letters))
            if word < 0:
                return CACHE_IS_FULL
            if word == new:
                out, table[word, ROW] = desk.letters[edges[word] :], -1
                write_recased(letters, case, table[old, ROW], own.for_recasing, out)
            ids[token] = word
    return 0


@routine_step
def _hide_tokens(own: Any, desk: Any) -> int:
    ids, bounds = desk.ids[: desk.token_count], desk.bounds[: desk.sentence_count + 1]
    write_kinds(desk.letters, new_bounds(desk), own.classes, desk.kinds[desk.first_word :])
    write_parts(desk.kinds, own.for_parts, ids, bounds, desk.gaps, desk.parts)
    return 0


@routine_step
def _list_seen(own: Any, desk: Any) -> int:
    seen, ids, seen_ids, bounds = desk.seen, desk.ids, desk.seen_ids, desk.seen_bounds
    all_bounds, gaps = desk.bounds[: desk.sentence_count + 1], desk.seen_gaps
    count = leave_out(desk.parts, all_bounds, desk.gaps, seen, desk.is_barred, bounds, gaps)
    desk.seen_sentences, desk.seen_count = count, bounds[count]
    for token in range(bounds[count]):
        seen_ids[token] = ids[np.uintp(seen[token])]
    for sentence in range(1, count):
        if gaps[bounds[sentence]] != NEW_DOCUMENT:
            desk.flags |= LONG_DOCUMENT
    return 0


@routine_step
def _measure(own: Any, desk: Any) -> int:
    for word in range(desk.first_word, desk.word_count):
        start, end, capitals = desk.letter_bounds[word], desk.letter_bounds[word + 1], 0
        for at in range(start, end):
            capitals += class_of(own.classes, desk.letters[at]) == CAPITAL
        desk.initials[word], desk.lengths[word] = desk.letters[start], end - start
        desk.capitals[word] = capitals
    return 0


class Reader:
    """For a cache of so many `words`. It `measures` them for a tagger that reads documents."""

    def __init__(
        self, tokeniser: Tokeniser, respelling: Respelling | None, words: int, measures: bool
    ) -> None:
        self._tokeniser, self._respelling, self._words = tokeniser, respelling, words
        self._classes = Bundle(classes=character_tables()[1])
        self._measuring = [Step(_measure, self._classes, NEW_WORDS)] * measures
        self._case_tables = letter_case.case_table(words), truecasing.view_table(words)

    def steps(self, room: Room) -> Iterator[Step]:
        tokeniser, ends = self._tokeniser, self._tokeniser.sentence_ends
        classes, shortened = tokeniser.for_plain_words
        cutting = Bundle(
            classes=classes,
            shortened=shortened,
            is_simple=simple_characters(),
            cuts=int(tokeniser.splits != "spaces"),
            for_roles=ends.for_roles,
            rule=ends.rule,
            finds_wraps=int(tokeniser.finds_wraps),
            lines=line_table(room.tokens),
        )
        yield Step(_find_chunks, cutting)
        yield Step(_cut_plain_chunks, cutting, NEW_CHUNKS)
        yield Step(partial(_cut_odd_chunks, tokeniser), None, ODD_CHUNKS)
        if tokeniser.splits == "cases":
            yield Step(_cut_at_turns, cutting, NEW_CHUNKS)
        yield Step(_add_chunks, cutting, NEW_CHUNKS)
        if not self._respelling:  # then words are measured as they are written
            yield from self._measuring
        yield Step(_compose, None, UNCOMPOSED)
        yield Step(_find_roles, cutting, NEW_WORDS)
        yield Step(_list_tokens, cutting)
        if tokeniser.finds_wraps:
            yield Step(_unwrap, cutting, LINE_BREAKS)
        yield Step(_find_sentences, cutting)
        if self._respelling:
            yield from self._respelling_steps(self._respelling, room)
            yield from self._measuring
        yield Step(_list_seen, self._classes)

    def _respelling_steps(self, respelling: Respelling, room: Room) -> Iterator[Step]:
        (lower, classes), case = character_tables(), respelling.case
        spelling = Bundle(
            for_spelling=respelling.for_spelling,
            lower=lower,
            lowers=int(case == "lower"),
            letters=np.empty(_NFC_GROWTH * LONGEST_REPLACEMENT * room.chars, np.uint32),
            bounds=np.empty(self._words + 1, np.int64),
        )
        yield Step(_respell, spelling, NEW_WORDS)
        if isinstance(case, Truecaser):
            casing = Bundle(
                characters=(lower, classes),
                index=case.index.parts,
                counts=case.counts,
                weights=case.weights,
                for_recasing=case.for_recasing,
                table=self._case_tables[0],
                views=self._case_tables[1],
                features=truecasing.feature_scratch(),
                cases=np.empty(room.tokens, np.uint8),
            )
            yield Step(_judge_case, casing)
            yield Step(_restore_case, casing, DOUBTFUL_CASE)
        if respelling.kinds is not None:
            yield Step(_hide_tokens, Bundle(classes=classes, for_parts=respelling.for_parts))
