"""Token scores from a table compiled per word type, and the best path through them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel
from slf_app.compute.lanes import (
    CACHE_LINE,
    LANES,
    largest,
    load,
    maximum,
    pad,
    padded_width,
    prefetch,
    splat,
    store,
)
from slf_app.compute.ragged import pieces

IMPOSSIBLE = np.float32(-1e30)
PIECE_TOKENS = 8192  # the arrays of one piece stay in a core's own cache


def empty_table(rows: int, window: int, width: int) -> np.ndarray:
    """After its rows come one for beyond the sentence's edge, and zeros for lanes to run into."""
    return np.zeros((rows + 2 + LANES, window * width), np.float32)


def edge_row(table: np.ndarray) -> int:
    return len(table) - 2 - LANES


@dataclass(frozen=True, eq=False)
class Lattice:
    table: np.ndarray
    """A row holds `width` scores for each offset at which its word may stand, left to right."""
    rows: np.ndarray
    """For each channel, each token's row."""
    bounds: np.ndarray
    width: int

    @classmethod
    def of_scores(cls, scores: np.ndarray, bounds: np.ndarray) -> "Lattice":
        table = empty_table(len(scores), 1, scores.shape[1])
        table[: len(scores)] = scores
        return cls(table, np.arange(len(scores), dtype=np.int32)[None], bounds, scores.shape[1])

    @property
    def _steps(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Where each offset starts in a row, and each run of lanes in an offset. A tuple's length
        is part of its type, so kernels are compiled for it, with their inner loops unrolled."""
        return tuple(range(0, self.table.shape[1], self.width)), tuple(range(0, self.width, LANES))

    def pieces(self) -> Iterator[np.ndarray]:
        """The bounds of runs of sentences."""
        return (
            self.bounds[each.start : each.stop + 1] for each in pieces(self.bounds, PIECE_TOKENS)
        )

    def scores(self, bounds: np.ndarray) -> np.ndarray:
        """The scores of a run of sentences. Columns past `width` are filler."""
        scores = np.empty((bounds[-1] - bounds[0], padded_width(self.width)), np.float32)
        _scores(self.table, edge_row(self.table), self.rows, bounds, *self._steps, scores)
        return scores

    def best_tags(self, transitions: np.ndarray) -> np.ndarray:
        """`transitions` is [from, to], with the sentence's edge last on both sides."""
        tags = np.empty(self.bounds[-1], np.int32)
        onward = pad(transitions[:, :-1], IMPOSSIBLE)
        backward = pad(transitions[:-1].T, IMPOSSIBLE)
        edge = edge_row(self.table)
        _viterbi(self.table, edge, self.rows, self.bounds, *self._steps, onward, backward, tags)
        return tags


@inlined
def _sum_window(
    table: Any,
    edge: Any,
    rows: Any,
    first: Any,
    length: Any,
    offsets: Any,
    lanes: Any,
    starts: Any,
    out: Any,
    at: Any,
) -> None:
    """Write the scores of one sentence to `out`, from its row `at`."""
    size, padded, reach = table.shape[1], len(lanes) * LANES, len(offsets) // 2
    for channel in range(len(rows)):
        beyond = (edge + (channel > 0)) * size
        for offset in range(reach):
            starts[offset] = starts[reach + length + offset] = beyond
        for token in range(length):
            starts[reach + token] = rows[channel, np.uintp(first + token)] * size
        for token in range(length):
            for part in range(len(lanes)):
                position = (at + token) * padded + part * LANES
                score = load(out, position) if channel else splat(0)
                for offset in range(len(offsets)):
                    row = starts[np.uintp(token + offset)]
                    score += load(table, row + offsets[offset] + part * LANES)
                store(out, position, score)


@inlined
def _longest(bounds: Any) -> Any:
    return np.diff(bounds).max() if len(bounds) > 1 else 0


@kernel
def _scores(
    table: np.ndarray,
    edge: int,
    rows: np.ndarray,
    bounds: np.ndarray,
    offsets: Any,
    lanes: Any,
    out: np.ndarray,
) -> None:
    starts = np.empty(_longest(bounds) + len(offsets), np.int64)
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        _sum_window(
            table, edge, rows, first, length, offsets, lanes, starts, out, first - bounds[0]
        )


@kernel
def _viterbi(
    table: np.ndarray,
    edge: int,
    rows: np.ndarray,
    bounds: np.ndarray,
    offsets: Any,
    lanes: Any,
    onward: np.ndarray,
    backward: np.ndarray,
    tags: np.ndarray,
) -> None:
    width, padded = len(onward) - 1, len(lanes) * LANES
    starts = np.empty(_longest(bounds) + len(offsets), np.int64)
    best = np.empty((len(starts), padded), np.float32)
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        _sum_window(table, edge, rows, first, length, offsets, lanes, starts, best, 0)
        for lane in range(0, padded, LANES):
            store(best, lane, load(best, lane) + load(onward, width * padded + lane))
        for token in range(1, length):
            before = np.uintp(token - 1)
            # The next sentence's rows arrive from memory while this one's paths are worked out.
            ahead = rows[0, np.uintp(min(first + length + token, len(tags) - 1))] * table.shape[1]
            for line in range(0, len(offsets) * padded, CACHE_LINE):
                prefetch(table, ahead + line)
            for lane in range(0, padded, LANES):
                arriving = splat(IMPOSSIBLE)
                for tag in range(width):
                    path = splat(best[before, tag]) + load(onward, tag * padded + lane)
                    arriving = maximum(arriving, path)
                position = token * padded + lane
                store(best, position, arriving + load(best, position))
        # Finding each step again on the way back is cheaper than storing pointers for all tags.
        following = width
        for token in range(length - 1, -1, -1):
            paths = splat(-np.inf)
            for lane in range(0, padded, LANES):
                path = load(best, token * padded + lane) + load(backward, following * padded + lane)
                paths = maximum(paths, path)
            top, chosen = largest(paths), 0
            while (
                chosen < width - 1
                and best[np.uintp(token), chosen] + backward[np.uintp(following), chosen] < top
            ):
                chosen += 1
            tags[np.uintp(first + token)] = following = chosen
