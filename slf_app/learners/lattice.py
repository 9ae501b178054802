"""Emissions, each token's score for each tag, from a table compiled per word type; and Viterbi."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel, unrolled
from slf_app.compute.lanes import (
    CACHE_LINE,
    LANES,
    largest,
    load,
    maximum,
    padded_width,
    prefetch,
    splat,
    store,
)
from slf_app.compute.ragged import pieces
from slf_app.learners.chain import IMPOSSIBLE, Chain, best_step

_PIECE_EMISSIONS = 2**17  # the arrays of one piece stay in a core's own cache
_SPARE_ROWS = 2 + LANES
_USUAL_WINDOWS, _USUAL_RUNS = (5,), (1, 2, 3)


def empty_table(rows: int, window: int, width: int) -> np.ndarray:
    """After its rows come one for beyond the sentence's edge, and zeros for lanes to run into."""
    return np.zeros((rows + _SPARE_ROWS, window * width), np.float32)


def edge_row(table: np.ndarray) -> int:
    return len(table) - _SPARE_ROWS


@cache
def loop_hints(size: int, width: int) -> tuple[tuple[int, ...], ...]:
    runs = padded_width(width) // LANES
    return unrolled(size // width, _USUAL_WINDOWS), unrolled(runs, _USUAL_RUNS)


@dataclass(frozen=True, eq=False)
class Lattice:
    table: np.ndarray
    """A row holds `width` emissions for each offset at which its word may stand, left to right."""
    rows: np.ndarray
    """For each channel, each token's row."""
    bounds: np.ndarray
    width: int
    context: np.ndarray | None = None
    """The table of all channels but the first, if they have one of their own."""

    @classmethod
    def of_emissions(cls, emissions: np.ndarray, bounds: np.ndarray) -> "Lattice":
        table = empty_table(len(emissions), 1, emissions.shape[1])
        table[: len(emissions)] = emissions
        return cls(
            table, np.arange(len(emissions), dtype=np.int32)[None], bounds, emissions.shape[1]
        )

    @classmethod
    def of_sums(
        cls,
        pieces: Iterable[np.ndarray],
        added: np.ndarray,
        columns: np.ndarray,
        bounds: np.ndarray,
    ) -> "Lattice":
        """`of_emissions` for the pieces' emissions plus `added[:, columns]`, without the copies."""
        table, first = empty_table(len(added), 1, len(columns)), 0
        for emissions in pieces:
            _write_sums(emissions, added[first:], columns % added.shape[1], table[first:])
            first += len(emissions)
        return cls(table, np.arange(len(added), dtype=np.int32)[None], bounds, len(columns))

    @property
    def _layout(self) -> tuple[Any, ...]:
        context = self.table if self.context is None else self.context
        return (
            self.table,
            context,
            self.rows,
            self.width,
            *loop_hints(self.table.shape[1], self.width),
        )

    def pieces(self) -> list[np.ndarray]:
        """The bounds of runs of sentences, and at least of one."""
        size = _PIECE_EMISSIONS // padded_width(self.width)
        if self.bounds[-1] <= size:
            return [self.bounds]
        return [self.bounds[each.start : each.stop + 1] for each in pieces(self.bounds, size)]

    def emissions(self, bounds: np.ndarray) -> np.ndarray:
        """The emissions of a run of sentences. Columns past `width` are filler."""
        return _emissions(*self._layout, bounds)

    def emissions_and_tags(self, bounds: np.ndarray, chain: Chain) -> tuple[np.ndarray, np.ndarray]:
        """As `emissions`, with the best path through them."""
        return _viterbi(*self._layout, bounds, *chain.for_paths)

    def best_tags(self, transitions: np.ndarray) -> np.ndarray:
        """`transitions` is [from, to], with the sentence's edge last on both sides."""
        chain = Chain(transitions)
        return np.concatenate([self.emissions_and_tags(each, chain)[1] for each in self.pieces()])


@plain_kernel
def _write_sums(
    emissions: np.ndarray, added: np.ndarray, columns: np.ndarray, out: np.ndarray
) -> None:
    for token in range(len(emissions)):
        for tag in range(len(columns)):
            out[token, tag] = emissions[token, tag] + added[token, np.uintp(columns[tag])]


@plain_kernel
def _sum_window(
    words: np.ndarray,
    context: np.ndarray,
    rows: np.ndarray,
    width: int,
    window_hint: Any,
    runs_hint: Any,
    first: int,
    length: int,
    starts: np.ndarray,
    out: np.ndarray,
    at: int,
) -> None:
    """Write the emissions of one sentence to `out`, from its row `at`."""
    for channel in range(len(rows)):
        table, own = context if channel else words, rows[channel][first : first + length]
        add_window(table, own, channel > 0, width, window_hint, runs_hint, starts, out, at)


@plain_kernel
def add_window(
    table: np.ndarray,
    rows: np.ndarray,
    is_context: bool,
    width: int,
    window_hint: Any,
    runs_hint: Any,
    starts: np.ndarray,
    out: np.ndarray,
    at: int,
) -> None:
    """One channel of one sentence. The words' comes first, overwrites `out`, and has the edge."""
    size, length = table.shape[1], len(rows)
    window, runs = len(window_hint) or size // width, len(runs_hint) or out.shape[1] // LANES
    reach, beyond = window // 2, (len(table) - _SPARE_ROWS + is_context) * size
    for offset in range(reach):
        starts[offset] = starts[reach + length + offset] = beyond
    for token in range(length):
        starts[reach + token] = rows[token] * size
    for token in range(length):
        for run in range(runs):
            position = ((at + token) * runs + run) * LANES
            score = load(out, position) if is_context else splat(0)
            for offset in range(window):
                row = starts[np.uintp(token + offset)]
                score += load(table, row + offset * width + run * LANES)
            store(out, position, score)


@plain_kernel
def longest(bounds: np.ndarray) -> int:
    most = 0
    for sentence in range(len(bounds) - 1):
        most = max(most, bounds[sentence + 1] - bounds[sentence])
    return most


@kernel
def _emissions(
    words: np.ndarray,
    context: np.ndarray,
    rows: np.ndarray,
    width: int,
    window_hint: Any,
    runs_hint: Any,
    bounds: np.ndarray,
) -> np.ndarray:
    emissions = np.empty((bounds[-1] - bounds[0], -(-width // LANES) * LANES), np.float32)
    starts = np.empty(longest(bounds) + words.shape[1] // width, np.int64)
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        at = first - bounds[0]
        _sum_window(
            words,
            context,
            rows,
            width,
            window_hint,
            runs_hint,
            first,
            length,
            starts,
            emissions,
            at,
        )
    return emissions


@kernel
def _viterbi(
    words: np.ndarray,
    context: np.ndarray,
    rows: np.ndarray,
    width: int,
    window_hint: Any,
    runs_hint: Any,
    bounds: np.ndarray,
    onward: np.ndarray,
    backward: np.ndarray,
    shortcuts: Any,
) -> tuple[np.ndarray, np.ndarray]:
    padded = len(runs_hint) * LANES or onward.shape[1]
    emissions = np.empty((bounds[-1] - bounds[0], padded), np.float32)
    tags = np.empty(len(emissions), np.int32)
    starts = np.empty(longest(bounds) + words.shape[1] // width, np.int64)
    best = np.empty(LANES + len(starts) * padded, np.float32)  # after a run for steps to read into
    store(best, 0, splat(0))
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        at = first - bounds[0]
        _sum_window(
            words,
            context,
            rows,
            width,
            window_hint,
            runs_hint,
            first,
            length,
            starts,
            emissions,
            at,
        )
        upcoming = words, rows[0][first + length :]
        write_path(
            emissions, at, length, runs_hint, onward, backward, shortcuts, upcoming, best, tags
        )
    return emissions, tags


def path_scratch(longest: int, width: int) -> np.ndarray:
    return np.zeros(LANES + (longest + 1) * padded_width(width), np.float32)


@plain_kernel
def write_path(
    emissions: np.ndarray,
    at: int,
    length: int,
    runs_hint: Any,
    onward: np.ndarray,
    backward: np.ndarray,
    shortcuts: Any,
    upcoming: Any,
    best: np.ndarray,
    tags: np.ndarray,
) -> None:
    """The best tags of the sentence that starts at `at`. `upcoming` is a table and those of its
    rows that are wanted next, which arrive from memory meanwhile; or None."""
    width, padded = len(backward) - 1, len(runs_hint) * LANES or onward.shape[1]
    for lane in range(0, padded, LANES):
        opening = load(onward, width * padded + lane)
        store(best, LANES + lane, load(emissions, at * padded + lane) + opening)
    for token in range(1, length):
        row, own = LANES + token * padded, (at + token) * padded
        if upcoming is not None:
            table, rows = upcoming
            ahead = rows[token] * table.shape[1] if token < len(rows) else 0
            for line in range(0, table.shape[1], CACHE_LINE):
                prefetch(table, ahead + line)
        if shortcuts is not None:
            best_step(best, row, onward, shortcuts)
        for lane in range(0, padded, LANES):
            if shortcuts is None:
                arriving = splat(IMPOSSIBLE)
                for tag in range(width):
                    before = splat(best[np.uintp(row - padded + tag)])
                    arriving = maximum(arriving, before + load(onward, tag * padded + lane))
            else:
                arriving = load(best, row + lane)
            store(best, row + lane, arriving + load(emissions, own + lane))
    _trace_back(best, backward, runs_hint, tags, at, length)


@plain_kernel
def _trace_back(
    best: np.ndarray, backward: np.ndarray, runs_hint: Any, tags: np.ndarray, at: int, length: int
) -> None:
    """Finding each step again on the way back is cheaper than storing pointers for all tags."""
    width, padded = len(backward) - 1, len(runs_hint) * LANES or backward.shape[1]
    following = width
    for token in range(length - 1, -1, -1):
        row, paths = LANES + token * padded, splat(-np.inf)
        for lane in range(0, padded, LANES):
            path = load(best, row + lane) + load(backward, following * padded + lane)
            paths = maximum(paths, path)
        top, chosen = largest(paths), 0
        while (
            chosen < width - 1
            and best[np.uintp(row + chosen)] + backward[np.uintp(following), chosen] < top
        ):
            chosen += 1
        tags[np.uintp(at + token)] = following = chosen
