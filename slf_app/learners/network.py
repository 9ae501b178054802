"""The tagger of the `window-net` learner. It needs no torch: its first layer compiles per type."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.keys import KeyIndex
from slf_app.features.channels import stacked_rows
from slf_app.learners.lattice import Lattice, edge_row, empty_table
from slf_app.learners.tagger import FeatureTagger
from slf_app.stored import Keys, Matrix, Stored, Vector, require
from slf_app.tokens.batch import Batch


class LookupTable(Stored):
    """The last row is for values that were not seen."""

    keys: Keys
    vectors: Matrix

    @model_validator(mode="after")
    def _has_a_row_for_each_key(self) -> Self:
        require(len(self.vectors) == len(self.keys) + 1, "a lookup table lacks rows")
        return self

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)


class NetworkTagger(FeatureTagger):
    kind: Literal["network"] = "network"
    lookups: tuple[LookupTable, ...]
    """One for each discrete feature, channel by channel."""
    first: Matrix
    """From each channel's vectors and real values to the hidden units, offset by offset."""
    edge: Vector
    first_bias: Vector
    second: Matrix
    second_bias: Vector

    @model_validator(mode="after")
    def _layers_fit_together(self) -> Self:
        sources, hidden, tags = self.features.sources(), len(self.first_bias), len(self.tag_set)
        require(
            len(self.lookups) == sum(len(a) + len(b) for a, b, _ in sources),
            "a lookup table is missing",
        )
        inputs = sum(each.vectors.shape[1] for each in self.lookups) + sum(
            len(c) for _, _, c in sources
        )
        size = self.features.window * hidden
        shapes = [each.shape for each in (self.first, self.edge, self.second, self.second_bias)]
        require(
            hidden and shapes == [(inputs, size), (size,), (hidden, tags), (tags,)],
            "layers have the wrong shape",
        )
        return self

    def lattice(self, batch: Batch) -> Lattice:
        channels, hidden = self.features.channels(batch), len(self.first_bias)
        table = empty_table(sum(map(len, channels)), self.features.window, hidden)
        lookups, row, weight_row = iter(self.lookups), 0, 0
        for channel in channels:
            vectors = [
                lookup.vectors.take(lookup.index.find(keys), axis=0)
                for keys, lookup in zip([*channel.wide.T, *channel.centre.T], lookups, strict=False)
            ]
            inputs = np.concatenate([*vectors, channel.dense], axis=1)
            weights = self.first[weight_row : weight_row + inputs.shape[1]]
            np.matmul(inputs, weights, out=table[row : row + len(channel)])
            row, weight_row = row + len(channel), weight_row + len(weights)
        table[edge_row(table)] = self.edge
        first_layer = Lattice(table, stacked_rows(channels), batch.bounds, hidden)
        scores = np.empty((batch.token_count, len(self.tag_set)), np.float32)
        for bounds in first_layer.pieces():
            units = first_layer.emissions(bounds)[:, :hidden] + self.first_bias
            scores[bounds[0] : bounds[-1]] = (
                units.clip(-1, 1, out=units) @ self.second + self.second_bias
            )
        return Lattice.of_emissions(scores, batch.bounds)
