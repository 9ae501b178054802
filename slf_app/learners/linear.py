"""The linear-chain tagger that both CRF learners produce."""

from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.keys import KeyIndex
from slf_app.compute.sums import Groups
from slf_app.features.channels import Channel, stacked_rows
from slf_app.learners.lattice import Lattice, edge_row, empty_table
from slf_app.learners.tagger import FeatureTagger
from slf_app.stored import Keys, Matrix, Vector, require
from slf_app.tokens.batch import Batch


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

    def lattice(self, batch: Batch) -> Lattice:
        channels = self.features.channels(batch)
        table = empty_table(sum(map(len, channels)), self.features.window, len(self.tag_set))
        for part in feature_rows(channels, *self.indices):
            part.compile(self.weights, table)
        table[edge_row(table)] = self.edge
        return Lattice(table, stacked_rows(channels), batch.bounds, len(self.tag_set))
