"""Transition scores in the layouts that the kernels want.

With many labels, a step from one token to the next must not cost the square of the tags. A tag that
continues a span can only follow its neighbours in the tag set, and most pairs of labels never meet.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.lanes import LANES, largest, load, maximum, pad, splat, store, total

IMPOSSIBLE = np.float32(-1e30)
MANY_TAGS = 48
"""Up to here, a step through the whole matrix is the quickest."""
_MANY_FOR_PATHS = 32  # the search for the best path gains sooner from skipping rows
REACH = 3
"""How far apart two tags of one label can lie."""
_ENTRY_COST = 24  # one stray entry takes as long as this many in a whole matrix


class Factors(NamedTuple):
    """A matrix of factors as a sum of parts."""

    closing: np.ndarray
    opening: np.ndarray
    """Two masks: any tag that ends a span meets any that starts one, with a factor of 1."""
    first_row: np.ndarray
    first_column: np.ndarray
    shifts: np.ndarray
    diagonals: np.ndarray
    """For each shift, what each tag gets from the tag so far after it."""
    sources: np.ndarray
    targets: np.ndarray
    strays: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Factors":
        closing, opening, first_row = matrix[:, 0] > 0, matrix[0] > 0, matrix[0].copy()
        closing[0] = opening[0] = first_row[0] = 0
        rest = matrix - np.outer(closing, opening)
        rest[0] = rest[:, 0] = 0
        shifts = [
            shift
            for shift in range(-REACH, REACH + 1)
            if np.count_nonzero(rest.diagonal(-shift)) > len(rest) / _ENTRY_COST
        ]
        diagonals = _diagonals(rest, shifts, 0)
        sources, targets = np.nonzero(rest)
        stray = ~np.isin(sources - targets, shifts)
        sources, targets = sources[stray].astype(np.uint32), targets[stray].astype(np.uint32)
        vectors = map(pad, (closing, opening, first_row, matrix[:, 0]))
        parts = np.array(shifts, np.int64), diagonals, sources, targets, rest[sources, targets]
        return cls._make((*vectors, *parts))


class Shortcuts(NamedTuple):
    """What a search for the best path needs in order to skip most rows of the scores."""

    diagonals: np.ndarray
    """What each tag gets from itself and from the few tags before it."""
    lowest: np.ndarray
    highest: np.ndarray
    """These two are each row's range over the tags that can be reached from further away."""

    @classmethod
    def of(cls, scores: np.ndarray) -> "Shortcuts":
        possible = scores > IMPOSSIBLE / 2
        far = (np.tril(possible, -1) | np.triu(possible, REACH)).any(axis=0)
        lowest = scores.min(axis=1, where=far, initial=-IMPOSSIBLE)
        highest = scores.max(axis=1, where=far, initial=IMPOSSIBLE)
        diagonals = _diagonals(scores, [-back for back in range(REACH)], IMPOSSIBLE)
        return cls(diagonals, pad(lowest, IMPOSSIBLE), pad(highest, IMPOSSIBLE))


def _diagonals(matrix: np.ndarray, shifts: list[int], fill: float | np.floating) -> np.ndarray:
    rows = np.full((len(shifts), len(matrix)), fill, np.float32)
    for row, shift in zip(rows, shifts, strict=True):
        row[max(-shift, 0) : len(matrix) - max(shift, 0)] = matrix.diagonal(-shift)
    return pad(rows, fill)


class Chain:
    def __init__(self, transitions: np.ndarray) -> None:
        """`transitions` is [from, to], with the sentence's edge last on both sides."""
        self.scores = transitions.astype(np.float32)
        self.width = len(transitions) - 1

    @cached_property
    def factors(self) -> np.ndarray:
        with np.errstate(over="ignore"):  # under an extreme bias only the best path is of use
            return np.exp(self.scores)

    @cached_property
    def for_paths(self) -> tuple[np.ndarray, np.ndarray, Shortcuts | None]:
        """The scores from each tag, those to each tag, and the shortcuts."""
        shortcuts = Shortcuts.of(self.scores[:-1, :-1]) if self.width > _MANY_FOR_PATHS else None
        return pad(self.scores[:, :-1], IMPOSSIBLE), pad(self.scores[:-1].T, IMPOSSIBLE), shortcuts

    @cached_property
    def for_sums(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Factors | None, Factors | None]:
        """Rows for the start, the end and the filler; the factors onward and back, as matrices;
        and the same in parts, where that is quicker."""
        inner, filler = self.factors[:-1, :-1], pad(np.zeros(self.width), IMPOSSIBLE)
        edges = np.stack([pad(self.factors[-1, :-1]), pad(self.factors[:-1, -1]), filler])
        matrices = np.zeros((2, -(-self.width // 4) * 4, len(filler)), np.float32)
        matrices[:, : self.width, : self.width] = inner, inner.T
        if self.width > MANY_TAGS:
            onward = Factors.of(inner)
            if len(onward.strays) * _ENTRY_COST < inner.size:
                return edges, matrices[0], matrices[1], onward, Factors.of(inner.T)
        return edges, matrices[0], matrices[1], None, None


@plain_kernel
def sum_step(before: np.ndarray, parts: Any, out: np.ndarray) -> None:
    """`before` times the matrix. `before` has a run of zeros on each side."""
    closed, to_first = splat(0), splat(0)
    for lane in range(0, len(out), LANES):
        closed += load(before, LANES + lane) * load(parts.closing, lane)
        to_first += load(before, LANES + lane) * load(parts.first_column, lane)
    closed, first = splat(total(closed)), splat(before[LANES])
    for lane in range(0, len(out), LANES):
        arriving = closed * load(parts.opening, lane) + first * load(parts.first_row, lane)
        for number in range(len(parts.shifts)):
            near = load(before, LANES + lane + parts.shifts[number])
            arriving += near * load(parts.diagonals, number * len(out) + lane)
        store(out, lane, arriving)
    out[0] = total(to_first)
    for entry in range(len(parts.strays)):
        out[parts.targets[entry]] += before[LANES + parts.sources[entry]] * parts.strays[entry]


@plain_kernel
def best_step(best: np.ndarray, row: int, onward: np.ndarray, shortcuts: Any) -> None:
    """Write the best way to each tag, from the row of `best` before, to the row at `row`."""
    padded, floors = onward.shape[1], splat(IMPOSSIBLE)
    before = row - padded
    for lane in range(0, padded, LANES):
        floors = maximum(floors, load(best, before + lane) + load(shortcuts.lowest, lane))
        arriving = splat(IMPOSSIBLE)
        for back in range(REACH):
            step = load(shortcuts.diagonals, back * padded + lane)
            arriving = maximum(arriving, load(best, before + lane - back) + step)
        store(best, row + lane, arriving)
    floor = largest(floors)
    for lanes in range(0, padded, LANES):
        if largest(load(best, before + lanes) + load(shortcuts.highest, lanes)) < floor:
            continue
        for tag in range(lanes, min(lanes + LANES, len(onward) - 1)):
            if best[before + tag] + shortcuts.highest[tag] >= floor:
                for lane in range(0, padded, LANES):
                    path = splat(best[before + tag]) + load(onward, tag * padded + lane)
                    store(best, row + lane, maximum(load(best, row + lane), path))
