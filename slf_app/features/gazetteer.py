"""Word lists, whose entries may have several words. Letter case is ignored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from slf_app.compute.keys import KeyIndex, pair_keys
from slf_app.compute.ragged import positions_of
from slf_app.features.channels import Channel
from slf_app.features.lexicon import name_key
from slf_app.features.spelling import word_keys
from slf_app.stored import Keys, Stored
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tokeniser import Tokeniser

LONGEST_ENTRY = 20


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
