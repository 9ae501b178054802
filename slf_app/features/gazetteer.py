"""Word lists, whose entries may have several words. Letter case is ignored."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import KeyIndex, pair_key, pair_keys, position_of
from slf_app.features.channels import Channel
from slf_app.features.lexicon import name_key
from slf_app.features.spelling import word_keys
from slf_app.stored import Keys, Stored
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tokeniser import Tokeniser

LONGEST_ENTRY = 20


@plain_kernel
def write_entry_roles(
    keys: np.ndarray, ids: np.ndarray, bounds: np.ndarray, indices: Any, roles: np.ndarray
) -> None:
    """From left to right, the longest entry that starts at each free token. A token is outside
    an entry, or its inner, last, first or only word."""
    entries, beginnings = indices
    for sentence in range(len(bounds) - 1):
        start, limit = bounds[sentence], bounds[sentence + 1]
        while start < limit:
            state, end = np.uint64(0), start
            for token in range(start, limit):
                state = pair_key(state, keys[ids[token]])
                if position_of(beginnings, state) < 0:
                    break
                if position_of(entries, state) >= 0:
                    end = token + 1
            roles[start] = 0
            for token in range(start, end):
                roles[token] = 1 + (token == end - 1) + 2 * (token == start)
            start = max(end, start + 1)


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
    def indices(self) -> tuple[Any, Any]:
        return KeyIndex(self.entries).parts, KeyIndex(self.beginnings).parts

    @cached_property
    def role_keys(self) -> np.ndarray:
        return pair_keys(name_key(self.name), np.arange(5))

    def _roles(self, batch: Batch) -> np.ndarray:
        roles = np.empty(batch.token_count, np.int32)
        keys = word_keys(batch.words.types)
        write_entry_roles(keys, batch.words.ids, batch.bounds, self.indices, roles)
        return roles

    def matches(self, batch: Batch) -> Spans:
        roles = self._roles(batch)
        starts, lasts = np.flatnonzero(roles > 2), np.flatnonzero((roles == 2) | (roles == 4))
        return Spans(starts, lasts + 1, np.zeros_like(starts))

    def channel(self, batch: Batch) -> Channel:
        return Channel.of_keys(self._roles(batch), self.role_keys[:, None])
