"""Word lists, whose entries may have several words. Letter case is ignored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.keys import KeyIndex, absorb, pair_keys, position_of, seed_of
from slf_app.compute.ragged import positions_of
from slf_app.features.channels import Channel
from slf_app.features.lexicon import name_key
from slf_app.features.spelling import word_keys
from slf_app.stored import Keys, Stored
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tokeniser import Tokeniser

LONGEST_ENTRY = 20


@kernel
def _longest_entries(
    keys: np.ndarray, ids: np.ndarray, bounds: np.ndarray, entries: Any, beginnings: Any
) -> tuple[np.ndarray, np.ndarray]:
    found, count = np.empty((2, len(ids)), np.int64), 0
    for sentence in range(len(bounds) - 1):
        start, limit = bounds[sentence], bounds[sentence + 1]
        while start < limit:
            state, end = np.uint64(0), start
            for token in range(start, limit):
                state = absorb(seed_of(state), keys[ids[token]])
                if position_of(beginnings, state) < 0:
                    break
                if position_of(entries, state) >= 0:
                    end = token + 1
            if end > start:
                found[0, count], found[1, count] = start, end
                count += 1
            start = max(end, start + 1)
    return found[0, :count], found[1, :count]


class Gazetteer(Stored):
    name: str
    entries: Keys
    beginnings: Keys
    """The keys of all first words, first two words and so on, to stop a search early."""

    @classmethod
    def of(
        cls, name: str, entries: Sequence[str], tokeniser: Tokeniser, longest: int = LONGEST_ENTRY
    ) -> Self:
        cut = tokeniser.cut(entries)
        words, edges = cut.batch.words, cut.batch.bounds[cut.text_bounds]
        keys, lengths = word_keys(words.types).take(words.ids), np.diff(edges)
        state, beginnings = np.zeros(len(entries), np.uint64), []
        for size in range(min(longest, lengths.max(initial=1))):
            going = np.flatnonzero(lengths > size)
            state[going] = pair_keys(state[going], keys[edges[going] + size])
            beginnings.append(state[going])
        whole = np.unique(state[(lengths > 0) & (lengths <= longest)])
        return cls(name=name, entries=whole, beginnings=np.unique(np.concatenate(beginnings)))

    @cached_property
    def _indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.entries), KeyIndex(self.beginnings)

    def matches(self, batch: Batch) -> Spans:
        """From left to right, the longest entry that starts at each free token."""
        keys, indices = word_keys(batch.words.types), (each.parts for each in self._indices)
        starts, ends = _longest_entries(keys, batch.words.ids, batch.bounds, *indices)
        return Spans(starts, ends, np.zeros_like(starts))

    def channel(self, batch: Batch) -> Channel:
        """A token is outside an entry, or its inner, last, first or only word."""
        found, rows = self.matches(batch), np.zeros(batch.token_count, np.int32)
        rows[positions_of(found.starts, found.ends)] = 1
        rows[found.ends - 1] += 1
        rows[found.starts] += 2
        return Channel.of_keys(rows, pair_keys(name_key(self.name), np.arange(5))[:, None])
