"""The loss of a linear-chain CRF and its gradient, computed per word type.

Weights compile to a table with a row for each type, and tokens add up rows. The gradient takes the
same way back: from tokens to types, and from types to features.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from slf_app.compute.keys import KeyIndex
from slf_app.compute.ragged import row_numbers
from slf_app.compute.sums import Groups
from slf_app.compute.threads import parallel_map
from slf_app.features.channels import distinct_keys, stacked_rows
from slf_app.learners import lbfgs
from slf_app.learners.chain import IMPOSSIBLE, Chain
from slf_app.learners.examples import Examples, Misfit, targets_of
from slf_app.learners.lattice import Lattice, edge_row, empty_table
from slf_app.learners.linear import FeatureRows, Weights, feature_rows

_PIECE_ROWS = 4096
_PIECE_MEMBERS = 60_000
TYPICAL_VARIANCE = 0.0005  # of a tag's indicator, once the fit is under way


def _transposed(parts: list[tuple[Groups, slice]], size: int) -> Groups:
    """For each feature, the table rows that have it."""
    features = np.concatenate([groups.members for groups, _ in parts])
    rows = np.concatenate([row_numbers(groups.bounds) + place.start for groups, place in parts])
    return Groups.of_pairs(features, rows, size)


def _run_all(tasks: list[Callable[[], object]]) -> list:
    return parallel_map(lambda task: task(), tasks)


class Likelihood:
    """The penalised negative log-likelihood of the examples, and its gradient."""

    def __init__(self, examples: Examples, window: int, l2: float) -> None:
        channels, bounds, width = examples.channels, examples.bounds, len(examples.tag_set)
        self.examples, self.l2, self.width, self.reach = examples, l2, width, window // 2
        self.wide_keys = distinct_keys([channel.wide for channel in channels])
        self.centre_keys = distinct_keys([channel.centre for channel in channels])
        self.parts = feature_rows(channels, KeyIndex(self.wide_keys), KeyIndex(self.centre_keys))
        size = window * width
        self.shapes = [
            (len(self.wide_keys), size),
            (len(self.centre_keys), width),
            (self.parts[-1].dense_rows.stop, size),
            (size,),
            (width + 1, width + 1),
        ]
        table = empty_table(sum(map(len, channels)), window, width)
        self.lattice = Lattice(table, stacked_rows(channels), bounds, width)
        self.table_gradient = np.zeros_like(table)

        # Residuals lie back to front, with gaps of zeros between sentences. Then the run around a
        # token's place is the gradient of its row, offset by offset; around a gap, of the edge.
        reach, count = self.reach, len(examples.tags)
        length = count + reach * (len(bounds) + 2)
        places = length - 1 - (np.arange(count) + reach * (row_numbers(bounds) + 2))
        self.residuals = np.zeros((length, width), np.float32)
        self.targets = targets_of(examples, places, self.residuals)
        gaps = np.setdiff1d(np.arange(reach, length - reach), places, assume_unique=True)
        rows = np.concatenate([self.lattice.rows.ravel(), np.full(len(gaps), edge_row(table))])
        starts = np.concatenate([*[places] * len(channels), gaps]) - reach
        self.occurrences = Groups.of_pairs(rows, starts, edge_row(table) + 1)
        self.wide_rows = _transposed(
            [(p.wide, p.table_rows) for p in self.parts], len(self.wide_keys)
        )
        self.centre_rows = _transposed(
            [(p.centre, p.table_rows) for p in self.parts], len(self.centre_keys)
        )
        self.row_pieces = [
            (part, slice(first, first + _PIECE_ROWS))
            for part in self.parts
            for first in range(0, len(part.dense), _PIECE_ROWS)
        ]

    @property
    def size(self) -> int:
        return sum(int(np.prod(shape)) for shape in self.shapes)

    def unpack(self, vector: np.ndarray) -> tuple[Weights, np.ndarray]:
        """Views of the weights and of the transitions."""
        cuts = np.cumsum([np.prod(shape) for shape in self.shapes])[:-1]
        *weights, transitions = map(np.reshape, np.split(vector, cuts), self.shapes)
        return Weights(*weights), transitions

    def _sentences(self, chain: Chain, bounds: np.ndarray) -> Misfit:
        return self.targets.misfit(self.lattice.emissions(bounds), bounds, chain)

    def _gather(self, rows: slice) -> None:
        self.table_gradient[rows] = 0
        self.occurrences.add(self.residuals, self.table_gradient, rows, length=self.shapes[3][0])

    def _dense_gradient(self, part: FeatureRows, rows: slice) -> np.ndarray:
        return part.dense[rows].T @ self.table_gradient[part.table_rows][rows]

    def _add_feature_gradients(self, gradient: Weights) -> None:
        parallel_map(self._gather, self.occurrences.pieces(_PIECE_MEMBERS))
        source, middle = self.table_gradient, self.reach * self.width
        add_centre = partial(self.centre_rows.add, length=self.width, source_at=middle)
        results = _run_all(
            [
                *(partial(self._dense_gradient, *piece) for piece in self.row_pieces),
                *(
                    partial(self.wide_rows.add, source, gradient.wide, rows)
                    for rows in self.wide_rows.pieces(_PIECE_MEMBERS)
                ),
                *(
                    partial(add_centre, source, gradient.centre, rows)
                    for rows in self.centre_rows.pieces(_PIECE_MEMBERS)
                ),
            ]
        )
        for (part, _), result in zip(self.row_pieces, results, strict=False):
            gradient.dense[part.dense_rows] += result
        gradient.edge[:] += source[edge_row(source)]

    def add_gradient(self, vector: np.ndarray, gradient: np.ndarray) -> float:
        """Without the penalty. Returns the loss."""
        (weights, transitions), table = self.unpack(vector), self.lattice.table
        _run_all([partial(part.compile, weights, table, rows) for part, rows in self.row_pieces])
        table[edge_row(table)] = weights.edge
        chain = Chain(np.where(self.examples.tag_set.allowed, transitions, IMPOSSIBLE))
        misfits = parallel_map(partial(self._sentences, chain), self.lattice.pieces())

        weight_gradient, transition_gradient = self.unpack(gradient)
        self._add_feature_gradients(weight_gradient)
        pairs = self.targets.pairs
        wanted = self.targets.transitions[pairs]
        transition_gradient[pairs] += sum(each.transitions for each in misfits) - wanted
        return sum(each.loss for each in misfits) - (wanted * transitions[pairs]).sum(dtype=float)

    def __call__(self, vector: np.ndarray, gradient: np.ndarray) -> float:
        np.multiply(vector, np.float32(2 * self.l2), out=gradient)
        return self.add_gradient(vector, gradient) + self.l2 * lbfgs.dot(vector, vector)

    def tag_counts(self) -> np.ndarray:
        """For each weight of a feature, how often the feature occurs with the weight's tag."""
        self.targets.write_tags()
        vector = np.zeros(self.size, np.float32)
        self._add_feature_gradients(self.unpack(vector)[0])
        return vector

    def curvature(self) -> np.ndarray:
        """A guess at the Hessian's diagonal, from how often each feature occurs."""
        vector = np.zeros(self.size, np.float32)
        weights, transitions = self.unpack(vector)
        token_weights, rows = self.targets.weights, self.lattice.rows
        counts = np.bincount(rows.ravel(), np.tile(token_weights, len(rows)), len(self.occurrences))
        counts = counts.astype(np.float32)
        for groups, target in ((self.wide_rows, weights.wide), (self.centre_rows, weights.centre)):
            target[:] = np.bincount(
                row_numbers(groups.bounds), counts[groups.members], len(groups)
            )[:, None]
        for part in self.parts:
            weights.dense[part.dense_rows] = (counts[part.table_rows] @ part.dense**2)[:, None]
        weights.edge[:] = np.diff(self.occurrences.bounds)[-1] * token_weights.mean()
        transitions[:] = token_weights.sum()
        return np.float32(TYPICAL_VARIANCE) * vector + np.float32(2 * self.l2)
