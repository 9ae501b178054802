"""From a linear tagger's weights to a batch's lattice. A word's row is kept once it is made."""

from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.keys import KeyIndex, positions_in
from slf_app.compute.products import in_strips, multiply
from slf_app.compute.row_cache import RowCache, Tables
from slf_app.compute.sums import add_rows
from slf_app.features.channels import Channel
from slf_app.features.features import Features
from slf_app.features.spelling import CASED, spelling_keys
from slf_app.features.topic import topics_of, write_shares
from slf_app.learners.lattice import Lattice, empty_table
from slf_app.learners.weights import Weights
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words

_KEPT_BYTES = 2**26
_WORDS_AT_ONCE = 2048  # their real-valued features stay in a core's own cache


class Compiler:
    def __init__(self, features: Features, weights: Weights, wide: KeyIndex, centre: KeyIndex):
        self.features, self.width = features, weights.centre.shape[1]
        self._keyed = wide.parts, weights.wide, centre.parts, weights.centre
        cuts = accumulate((len(values) for _, _, values in features.sources()), initial=0)
        self._dense = [in_strips(weights.dense[first:last]) for first, last in pairwise(cuts)]
        endings = [empty_table(0, features.window, self.width)]
        endings[0][0] = weights.edge
        if features.topic:
            endings.append(np.zeros((0, features.embeddings[-1].vectors.shape[1]), np.float32))
        self._words = RowCache(endings, _KEPT_BYTES)

    def lattice(self, batch: Batch) -> Lattice:
        types = batch.words.types
        keys = spelling_keys(types)[:, CASED].copy()
        tables, type_rows = self._words.rows(keys, partial(self._write_words, types))
        word_rows = type_rows.take(batch.words.ids)
        channels = self.features.context_channels(batch)
        if self.features.topic:
            channels.append(topics_of(tables[1], word_rows, batch.bounds))
        context = empty_table(sum(map(len, channels)), self.features.window, self.width)
        rows, first = np.empty((1 + len(channels), len(word_rows)), np.int32), 0
        rows[0] = word_rows
        for number, channel in enumerate(channels, 1):
            self._write(channel, self._dense[number], context[first:])
            np.add(channel.rows, first, out=rows[number])
            first += len(channel)
        return Lattice(tables[0], rows, batch.bounds, self.width, context)

    def _write_words(self, types: Words, numbers: np.ndarray, tables: Tables) -> None:
        for first in range(0, len(numbers), _WORDS_AT_ONCE):
            some = slice(first, first + _WORDS_AT_ONCE)
            words = types.take(numbers[some])
            channel = self.features.word_channel(words)
            self._write(channel, self._dense[0], tables[0][some])
            if self.features.topic:
                ranks = self.features.embeddings[-1].ranks(words)
                write_shares(channel.dense, ranks, tables[1][some])

    def _write(self, channel: Channel, dense: np.ndarray, out: np.ndarray) -> None:
        """`out` is zeros."""
        if channel.dense.size:
            multiply(channel.dense, dense, out)
        if channel.wide.size or channel.centre.size:
            keys = np.ascontiguousarray(channel.wide), np.ascontiguousarray(channel.centre)
            _add_keyed(*keys, *self._keyed, out)


@kernel
def _add_keyed(
    wide_keys: np.ndarray,
    centre_keys: np.ndarray,
    wide_index: Any,
    wide: np.ndarray,
    centre_index: Any,
    centre: np.ndarray,
    out: np.ndarray,
) -> None:
    for keys, index, weights in (
        (wide_keys, wide_index, wide),
        (centre_keys, centre_index, centre),
    ):
        bounds = np.empty(len(keys) + 1, np.int64)
        for row in range(len(bounds)):
            bounds[row] = row * keys.shape[1]
        members, length = positions_in(index, keys.reshape(-1)), weights.shape[1]
        middle, zero = (out.shape[1] - length) // 2, np.int64(0)
        add_rows(bounds, members, zero, len(keys), weights, zero, out, middle, length)
