"""Word lists, whose entries may have several words. Letter case is ignored."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.compute.ragged import positions_of
from slf_app.corpus.batch import Batch, Spans
from slf_app.corpus.formats.cells import read_cells, restore, separator_of
from slf_app.corpus.formats.grid import plain
from slf_app.corpus.formats.records import Reading
from slf_app.corpus.formats.refusals import is_workbook, refuse_foreign
from slf_app.corpus.formats.source import sources_of
from slf_app.corpus.tokeniser import Tokeniser
from slf_app.errors import InputError
from slf_app.features.channels import Channel
from slf_app.features.lexicon import name_key
from slf_app.features.spelling import word_keys
from slf_app.options.reading import ReadOptions
from slf_app.stored import Keys, Stored

LONGEST_ENTRY = 20
MOST_LISTS = 50
_ENTRY_NAMES = {"entry", "word", "words", "phrase", "name", "term", "text", "pattern"}
_LIST_NAMES = {"label", "list", "class", "type", "tag", "category"}
WordLists = dict[str, list[str]]


def read_word_lists(*paths: Path) -> WordLists:
    """Lists of one name in several files are one list."""
    lists: WordLists = {}
    for path in paths:
        for name, entries in _read(path).items():
            lists.setdefault(name, []).extend(entries)
    return lists


def _read(path: Path) -> WordLists:
    """An entry a line, named after the file; or a table of entries and the list each belongs to."""
    lists: WordLists = {}
    for source in sources_of(path):
        refuse_foreign(source)
        is_table = is_workbook(source) or source.suffix in (".csv", ".tsv")
        if is_table and not is_workbook(source) and source.suffix != ".csv":
            is_table = separator_of(source.head_lines) == "\t"
        if is_table or (source.head.count("\t") and separator_of(source.head_lines) == "\t"):
            rows = [cells for _, cells in read_cells(Reading(source, ReadOptions(), []))]
        else:
            rows = [[line] for _, line in source.lines()]
        rows = [[restore(cell.strip()) for cell in row] for row in rows if "".join(row).strip()]
        entry, name = 0, 1
        for position, row in enumerate(rows[:10]):
            names = [plain(cell) for cell in row]
            if set(names) & _ENTRY_NAMES and (
                set(names) & _LIST_NAMES or (is_table and not position)
            ):
                entry = next(at for at, each in enumerate(names) if each in _ENTRY_NAMES)
                name = next((at for at, each in enumerate(names) if each in _LIST_NAMES), len(row))
                rows = rows[position + 1 :]
                break
        for row in rows:
            if len(row) > entry and row[entry]:
                title = row[name] if len(row) > name and row[name] else source.path.stem
                lists.setdefault(title, []).append(row[entry])
    if not lists:
        raise InputError(f"{path.name}: the word list is empty. Give an entry a line.")
    if len(lists) > MOST_LISTS:
        raise InputError(
            f"{path.name}: its second column names {len(lists):,} lists, past the limit of "
            f"{MOST_LISTS}. "
            "Give the entry first and its label second, or an entry a line in a .txt."
        )
    return lists


class Gazetteer(Stored):
    name: str
    entries: Keys
    beginnings: Keys
    """The keys of all first words, first two words and so on, to stop a search early."""

    @classmethod
    def of(cls, name: str, entries: Sequence[str], tokeniser: Tokeniser) -> Self:
        cut = tokeniser.cut(entries)
        words, edges = cut.batch.words, cut.batch.bounds[cut.text_bounds]
        keys, lengths = word_keys(words.types).take(words.ids), np.diff(edges)
        state, beginnings = np.zeros(len(entries), np.uint64), []
        for size in range(LONGEST_ENTRY):
            going = np.flatnonzero(lengths > size)
            state[going] = pair_keys(state[going], keys[edges[going] + size])
            beginnings.append(state[going])
        whole = np.unique(state[(lengths > 0) & (lengths <= LONGEST_ENTRY)])
        return cls(name=name, entries=whole, beginnings=np.unique(np.concatenate(beginnings)))

    @cached_property
    def _indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.entries), KeyIndex(self.beginnings)

    def matches(self, batch: Batch) -> Spans:
        """From left to right, the longest entry that starts at each free token."""
        entries, beginnings = self._indices
        keys = word_keys(batch.words.types).take(batch.words.ids)
        starts, limits = np.arange(len(keys)), batch.bounds[1:].repeat(batch.lengths)
        state, longest = np.zeros(len(keys), np.uint64), np.zeros(len(keys), np.int64)
        for size in range(1, LONGEST_ENTRY + 1):
            state = pair_keys(state, keys[starts + size - 1])
            longest[starts[entries.find(state) >= 0]] = size
            going = (beginnings.find(state) >= 0) & (starts + size < limits[starts])
            starts, state = starts[going], state[going]
            if not len(starts):
                break
        kept, free = [], 0
        for start, size in zip(
            np.flatnonzero(longest).tolist(), longest[longest > 0].tolist(), strict=True
        ):
            if start >= free:
                kept.append(start)
                free = start + size
        found = np.array(kept, np.int64)
        return Spans(found, found + longest[found], np.zeros_like(found))

    def channel(self, batch: Batch) -> Channel:
        """A token is outside an entry, or its inner, last, first or only word."""
        found, rows = self.matches(batch), np.zeros(batch.token_count, np.int32)
        rows[positions_of(found.starts, found.ends)] = 1
        rows[found.ends - 1] += 1
        rows[found.starts] += 2
        return Channel.of_keys(rows, pair_keys(name_key(self.name), np.arange(5))[:, None])
