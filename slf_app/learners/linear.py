"""The linear-chain tagger that both CRF learners produce, and how its weights compile to a table of
emissions. A word's row is kept once it is made."""

from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import KeyIndex
from slf_app.compute.row_cache import RowCache, Tables
from slf_app.compute.sums import Groups, add_rows, in_strips, multiply
from slf_app.features.channels import Channel
from slf_app.features.embedding import topics_of, write_shares
from slf_app.features.features import Features
from slf_app.features.spelling import CASED, spelling_keys
from slf_app.learners.lattice import Lattice, empty_table
from slf_app.learners.tagger import FeatureTagger
from slf_app.stored import Keys, Matrix, Vector, require
from slf_app.tokens.batch import Batch
from slf_app.tokens.words import Words


class Weights(NamedTuple):
    """Rows of scores by offset and tag; `centre` has the middle offset only."""

    wide: np.ndarray
    centre: np.ndarray
    dense: np.ndarray
    edge: np.ndarray


class FeatureRows(NamedTuple):
    """One channel's features as numbers of weight rows, and its place in the table."""

    wide: Groups
    centre: Groups
    dense: np.ndarray
    table_rows: slice
    dense_rows: slice

    def compile(self, weights: Weights, table: np.ndarray, rows: slice = slice(None)) -> None:
        own = table[self.table_rows]
        if self.dense.shape[1]:
            np.matmul(self.dense[rows], weights.dense[self.dense_rows], out=own[rows])
        else:
            own[rows] = 0
        self.wide.add(weights.wide, own, rows)
        middle = (own.shape[1] - weights.centre.shape[1]) // 2
        self.centre.add(weights.centre, own, rows, target_at=middle)


def feature_rows(channels: list[Channel], wide: KeyIndex, centre: KeyIndex) -> list[FeatureRows]:
    parts, row, dense_row = [], 0, 0
    for channel in channels:
        groups = (
            Groups.of_matrix(wide.find(channel.wide)),
            Groups.of_matrix(centre.find(channel.centre)),
        )
        places = (
            slice(row, row + len(channel)),
            slice(dense_row, dense_row + channel.dense.shape[1]),
        )
        parts.append(FeatureRows(*groups, channel.dense, *places))
        row, dense_row = places[0].stop, places[1].stop
    return parts


_KEPT_BYTES = 2**26
_WORDS_AT_ONCE = 2048  # their real-valued features stay in a core's own cache


class Compiler:
    def __init__(self, features: Features, weights: Weights, wide: KeyIndex, centre: KeyIndex):
        self.features, self.width = features, weights.centre.shape[1]
        self.keyed = (wide, weights.wide), (centre, weights.centre)
        cuts = accumulate((len(values) for _, _, values in features.sources()), initial=0)
        self.dense = [in_strips(weights.dense[first:last]) for first, last in pairwise(cuts)]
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
            self._write(channel, self.dense[number], context[first:])
            np.add(channel.rows, first, out=rows[number])
            first += len(channel)
        return Lattice(tables[0], rows, batch.bounds, self.width, context)

    def _write_words(self, types: Words, numbers: np.ndarray, tables: Tables) -> None:
        for first in range(0, len(numbers), _WORDS_AT_ONCE):
            some = slice(first, first + _WORDS_AT_ONCE)
            words = types.take(numbers[some])
            channel = self.features.word_channel(words)
            self._write(channel, self.dense[0], tables[0][some])
            if self.features.topic:
                ranks = self.features.embeddings[-1].ranks(words)
                write_shares(channel.dense, ranks, tables[1][some])

    def _write(self, channel: Channel, dense: np.ndarray, out: np.ndarray) -> None:
        """`out` is zeros."""
        if channel.dense.size:
            multiply(channel.dense, dense, out)
        for keys, (index, weights) in zip((channel.wide, channel.centre), self.keyed, strict=True):
            if keys.size:
                members, bounds = index.find(keys).ravel(), np.empty(len(keys) + 1, np.int64)
                add_to_middle(members, keys.shape[1], weights, bounds, out[: len(keys)])


@plain_kernel
def add_to_middle(
    members: np.ndarray, each: int, weights: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> None:
    """To each row of `out`, `each` rows of weights. `bounds` is scratch."""
    for row in range(len(out) + 1):
        bounds[row] = row * each
    length, zero = weights.shape[1], np.int64(0)
    middle = (out.shape[1] - length) // 2
    add_rows(bounds, members, zero, len(out), weights, zero, out, middle, length)


class LinearTagger(FeatureTagger):
    kind: Literal["linear"] = "linear"
    can_explain: ClassVar[bool] = True
    wide_keys: Keys
    centre_keys: Keys
    wide: Matrix
    centre: Matrix
    dense: Matrix
    edge: Vector

    @model_validator(mode="after")
    def _weights_fit_the_features(self) -> Self:
        tags = len(self.tag_set)
        size = self.features.window * tags
        values = sum(len(each[2]) for each in self.features.sources())
        wanted = [
            (len(self.wide_keys), size),
            (len(self.centre_keys), tags),
            (values, size),
            (size,),
        ]
        require([each.shape for each in self.weights] == wanted, "weights have the wrong shape")
        return self

    @property
    def weights(self) -> Weights:
        return Weights(self.wide, self.centre, self.dense, self.edge)

    @cached_property
    def indices(self) -> tuple[KeyIndex, KeyIndex]:
        return KeyIndex(self.wide_keys), KeyIndex(self.centre_keys)

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.features, self.weights, *self.indices)

    def lattice(self, batch: Batch) -> Lattice:
        return self.compiler.lattice(batch)
