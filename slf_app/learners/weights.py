"""A linear tagger's weights, and the rows of them that a batch's features pick."""

from typing import NamedTuple

import numpy as np

from slf_app.compute.keys import KeyIndex
from slf_app.compute.sums import Groups
from slf_app.features.channels import Channel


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
