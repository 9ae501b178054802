"""The steps from the words that a tagger sees to its emissions: `Compiler.lattice`, with each
word's row and each row of a context channel made once."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from slf_app.compute.kernel import routine_step
from slf_app.compute.keys import KeyIndex, absorb, pair_key, probe, write_positions
from slf_app.compute.lanes import prefetch
from slf_app.compute.routine import Bundle, Step
from slf_app.compute.sums import product_scratch, write_product
from slf_app.features import layout
from slf_app.features.embedding import (
    row_scratch,
    write_directions,
    write_rows,
    write_shares,
    write_topics,
)
from slf_app.features.features import SPELLING_COLUMNS, write_shape_pairs
from slf_app.features.gazetteer import write_entry_roles
from slf_app.features.layout import write_fields, write_spacing
from slf_app.features.spelling import ATTRIBUTES, SHAPE, WORD, write_keys
from slf_app.learners.lattice import add_window, edge_row, empty_table, loop_hints
from slf_app.learners.linear import LinearTagger, add_to_middle
from slf_app.model.fused.desk import NEW_WORDS, TOO_MANY_ROWS, Room
from slf_app.model.fused.reading import new_bounds
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE
from slf_app.tokens.words import character_tables

_WORDS_AT_ONCE = 64


@routine_step
def _spell(own: Any, desk: Any) -> int:
    first, spelled = desk.first_word, desk.spelled
    write_keys(desk.letters, new_bounds(desk), own.characters, desk.lowered, spelled)
    for new in range(desk.word_count - first):
        desk.word_keys[first + new] = spelled[new, WORD]
        desk.shapes[first + new] = spelled[new, SHAPE]
    return 0


def spelling_step() -> Step:
    return Step(_spell, Bundle(characters=character_tables()), NEW_WORDS)


@routine_step
def _look_up_lexicon(own: Any, desk: Any) -> int:
    (index, groups, values), count = own.lexicon, desk.word_count - desk.first_word
    wanted, rows, all_keys, all_values = desk.wanted[:count], desk.places, own.keys, own.values
    for new in range(count):
        wanted[new] = desk.spelled[new, own.attribute]
    write_positions(index, wanted, rows)
    for new in range(count):
        rows[new] = rows[new] if rows[new] >= 0 else len(values) - 1
        prefetch(values, rows[new] * values.shape[1])
    for new in range(count):
        row, first_key, first_value = np.uintp(rows[new]), own.first_key, own.first_value
        for column in range(groups.shape[1]):
            all_keys[new, np.uintp(first_key + column)] = groups[row, column]
        for column in range(values.shape[1]):
            all_values[new, np.uintp(first_value + column)] = values[row, column]
    return 0


@routine_step
def _look_up_vectors(own: Any, desk: Any) -> int:
    chars, bounds = desk.letters if own.keeps_case else desk.lowered, new_bounds(desk)
    by_grams, by_pieces, by_words = own.indices
    for first in range(0, len(bounds) - 1, _WORDS_AT_ONCE):
        end = min(first + _WORDS_AT_ONCE, len(bounds) - 1)
        some, spelled = bounds[first : end + 1], desk.spelled[first:end]
        write_rows(chars, some, spelled, by_grams, by_pieces, by_words, own.scratch)
        write_directions(own.vectors, own.weight, own.scratch, own.values[first:end], own.first)
    return 0


@routine_step
def _share_topics(own: Any, desk: Any) -> int:
    first, end = desk.first_word, desk.word_count
    write_positions(own.index, desk.word_keys[first:end], desk.places)
    write_shares(own.values, desk.places, own.shares[first:end])
    return 0


@routine_step
def _pick_keys(own: Any, desk: Any) -> int:
    desk.first_row, desk.row_count = desk.first_word, desk.word_count - desk.first_word
    for new in range(desk.row_count):
        for column in range(len(own.columns)):
            own.keys[new, column] = desk.spelled[new, own.columns[column]]
    return 0


@routine_step
def _multiply(own: Any, desk: Any) -> int:
    """This and the next fill the rows of a table that the step before has named."""
    write_product(own.values[: desk.row_count], own.strips, own.block, own.table[desk.first_row :])
    return 0


@routine_step
def _add_keyed(own: Any, desk: Any) -> int:
    count = desk.row_count * own.each
    out = own.table[desk.first_row : desk.first_row + desk.row_count]
    write_positions(own.index, own.keys[:count], own.members)
    add_to_middle(own.members[:count], own.each, own.weights, own.bounds, out)
    return 0


@routine_step
def _add_channel(own: Any, desk: Any) -> int:
    rows, bounds = desk.rows if own.is_context else desk.seen_ids, desk.seen_bounds
    hints, out, is_context = own.hints, own.emissions, own.is_context != 0
    for sentence in range(desk.seen_sentences):
        at, desk.is_settled[sentence] = bounds[sentence], False
        some = rows[at : bounds[sentence + 1]]
        add_window(own.table, some, is_context, own.width, hints[0], hints[1], own.starts, out, at)
    return 0


@routine_step
def _find_rows(own: Any, desk: Any) -> int:
    """From each token's values in a context channel to its row, and to the keys of new rows."""
    (slots, keys, spread), values, wide, centre = own.index, own.values, own.wide, own.centre
    if 2 * own.count > len(keys):
        own.count = 0
        for slot in range(len(slots)):
            slots[slot] = -1
    desk.first_row, rows, table = own.count, desk.rows, own.table
    for token in range(desk.seen_count):
        key = spread
        for column in range(values.shape[1]):
            key = absorb(key, values[token, column])
        slot = probe(slots, keys, key, spread)
        if slots[slot] < 0:
            row, new = own.count, own.count - desk.first_row
            if row == len(keys):
                return TOO_MANY_ROWS
            slots[slot], keys[row], own.count = row, key, row + 1
            for column in range(values.shape[1]):
                value = values[token, column]
                feature = pair_key(own.salt + column, value) if own.salt else value
                if column < wide.shape[1]:
                    wide[new, column] = feature
                else:
                    centre[new, column - wide.shape[1]] = feature
            for column in range(table.shape[1]):
                table[np.uintp(row), column] = 0
        rows[token] = slots[slot]
    desk.row_count = own.count - desk.first_row
    return 0


@routine_step
def _match_entries(own: Any, desk: Any) -> int:
    bounds = desk.seen_bounds[: desk.seen_sentences + 1]
    write_entry_roles(desk.word_keys, desk.seen_ids, bounds, own.indices, desk.rows)
    for token in range(desk.seen_count):
        own.values[token] = own.role_keys[desk.rows[token]]
    return 0


@routine_step
def _pair_shapes(own: Any, desk: Any) -> int:
    bounds = desk.seen_bounds[: desk.seen_sentences + 1]
    write_shape_pairs(desk.shapes, desk.seen_ids, bounds, own.values)
    return 0


@routine_step
def _read_layout(own: Any, desk: Any) -> int:
    types = desk.word_keys, desk.shapes, desk.initials, desk.lengths
    ids = desk.seen_ids[: desk.seen_count]
    write_spacing(types, ids, desk.seen_gaps, own.classes, own.spacing)
    write_fields(types, ids, desk.seen_gaps, own.classes, own.scratch, own.fields)
    return 0


@routine_step
def _find_topics(own: Any, desk: Any) -> int:
    desk.first_row, desk.row_count = 0, desk.seen_sentences
    if desk.row_count > len(own.topics):
        return TOO_MANY_ROWS
    ids, bounds = desk.seen_ids[: desk.seen_count], desk.seen_bounds[: desk.row_count + 1]
    write_topics(own.shares, ids, bounds, desk.rows, own.topics)
    return 0


def row_bytes(tagger: LinearTagger) -> int:
    features = tagger.features
    topic = features.embeddings[-1].vectors.shape[1] if features.topic else 0
    return 4 * (len(tagger.edge) + topic)


class Scorer:
    """For one layer, and a cache of so many `words`."""

    def __init__(self, tagger: LinearTagger, words: int) -> None:
        self._compiler, self._features, self._words = tagger.compiler, tagger.features, words
        self._table = self._empty_table(words)
        self._table[edge_row(self._table)] = tagger.edge
        self._shares = np.empty((words, row_bytes(tagger) // 4 - len(tagger.edge)), np.float32)

    def _empty_table(self, rows: int) -> np.ndarray:
        return empty_table(rows, self._features.window, self._compiler.width)

    def steps(self, room: Room, emissions: np.ndarray) -> Iterator[Step]:
        features, tokens = self._features, room.tokens
        yield from (step._replace(needs=NEW_WORDS) for step in self._new_words())
        yield self._sum(self._table, emissions)
        keys = np.empty(tokens, np.uint64)
        for each in features.gazetteers:
            tables = Bundle(indices=each.indices, role_keys=each.role_keys, values=keys)
            yield Step(_match_entries, tables)
            yield from self._context(keys.reshape(-1, 1), 1, 0, room, emissions)
        if features.shape_pairs:
            yield Step(_pair_shapes, Bundle(values=keys))
            yield from self._context(keys.reshape(-1, 1), 1, 0, room, emissions)
        if features.layout:
            spacing, fields = values = layout.value_tables(tokens)
            classes, scratch = character_tables()[1], layout.field_scratch(tokens)
            tables = Bundle(classes=classes, scratch=scratch, spacing=spacing, fields=fields)
            yield Step(_read_layout, tables)
            for own, (wide, _, _), salt in zip(values, layout.SOURCES, layout.SALTS, strict=True):
                yield from self._context(own, len(wide), salt, room, emissions)
        if features.topic:
            topics = np.empty((room.rows, self._shares.shape[1]), np.float32)
            yield Step(_find_topics, Bundle(shares=self._shares, topics=topics))
            yield self._product(topics, -1, table := self._empty_table(room.rows))
            yield self._sum(table, emissions)

    def _new_words(self) -> Iterator[Step]:
        features = self._features
        sources, columns = features.sources()[0], SPELLING_COLUMNS[features.spelling]
        wide, centre = (np.empty((self._words, len(each)), np.uint64) for each in sources[:2])
        values = np.empty((self._words, len(sources[2])), np.float32)
        for keys, own in zip((wide, centre), columns, strict=True):
            yield Step(_pick_keys, Bundle(keys=keys, columns=own))
        key, value = len(columns[0]), 0
        for lexicon in features.lexicons:
            places = {"keys": wide, "values": values, "first_key": key, "first_value": value}
            attribute = ATTRIBUTES.index(lexicon.attribute)
            tables = Bundle(lexicon=lexicon.tables, attribute=attribute, **places)
            yield Step(_look_up_lexicon, tables)
            key, value = key + lexicon.groups.shape[1], value + lexicon.values.shape[1]
        for each in features.embeddings:
            tables = Bundle(
                indices=each.indices,
                keeps_case=int(each.keeps_case),
                vectors=each.vectors,
                weight=each.weight,
                scratch=row_scratch(_WORDS_AT_ONCE),
                values=values,
                first=value,
            )
            yield Step(_look_up_vectors, tables)
            value += each.vectors.shape[1]
        if features.topic:
            index = features.embeddings[-1].index.parts
            yield Step(_share_topics, Bundle(index=index, values=values, shares=self._shares))
        yield self._product(values, 0, self._table)
        yield from self._keyed(wide, centre, self._table)

    def _product(self, values: np.ndarray, channel: int, table: np.ndarray) -> Step:
        strips = self._compiler.dense[channel]
        block = product_scratch(strips)
        return Step(_multiply, Bundle(values=values, strips=strips, block=block, table=table))

    def _keyed(self, wide: np.ndarray, centre: np.ndarray, table: np.ndarray) -> Iterator[Step]:
        for keys, (index, weights) in zip((wide, centre), self._compiler.keyed, strict=True):
            if keys.size:
                tables = Bundle(
                    keys=keys.ravel(),
                    each=keys.shape[1],
                    index=index.parts,
                    weights=weights,
                    members=np.empty(keys.size, np.int32),
                    bounds=np.empty(len(keys) + 1, np.int64),
                    table=table,
                )
                yield Step(_add_keyed, tables)

    def _context(
        self, values: np.ndarray, wide_count: int, salt: int, room: Room, emissions: np.ndarray
    ) -> Iterator[Step]:
        """Without a salt the values are the keys."""
        table, index = self._empty_table(room.rows), KeyIndex.with_room(room.rows).parts
        wide = np.empty((room.rows, wide_count), np.uint64)
        centre = np.empty((room.rows, values.shape[1] - wide_count), np.uint64)
        keys = {"values": values, "salt": salt, "wide": wide, "centre": centre}
        yield Step(_find_rows, Bundle(**keys, index=index, count=0, table=table))
        yield from self._keyed(wide, centre, table)
        yield self._sum(table, emissions)

    def _sum(self, table: np.ndarray, emissions: np.ndarray) -> Step:
        tables = Bundle(
            table=table,
            is_context=int(table is not self._table),
            width=self._compiler.width,
            hints=loop_hints(table.shape[1], self._compiler.width),
            starts=np.empty(LONGEST_SENTENCE + self._features.window, np.int64),
            emissions=emissions,
        )
        return Step(_add_channel, tables)
