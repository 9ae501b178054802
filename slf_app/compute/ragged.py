"""Rows of unequal length, kept as one flat array and the bounds between the rows."""

from itertools import pairwise

import numpy as np

from slf_app.compute.kernel import kernel


def lengths_to_bounds(lengths: np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def row_numbers(bounds: np.ndarray) -> np.ndarray:
    """For each flat position, the row that it belongs to."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


@kernel
def gather(flat: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The slices `flat[start:end]`, one after another."""
    size = 0
    for row in range(len(starts)):
        size += ends[row] - starts[row]
    joined, filled = np.empty(size, flat.dtype), 0
    for row in range(len(starts)):
        for position in range(starts[row], ends[row]):
            joined[filled] = flat[position]
            filled += 1
    return joined


def positions_of(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The ranges from each start to its end, one after another."""
    lengths = ends - starts
    return np.repeat(starts - lengths_to_bounds(lengths)[:-1], lengths) + np.arange(lengths.sum())


def pieces(bounds: np.ndarray, size: int) -> list[slice]:
    """Runs of whole rows, of about `size` items each."""
    cuts = np.searchsorted(bounds, np.arange(size, bounds[-1], size)).tolist()
    edges = sorted({0, *cuts, len(bounds) - 1})
    return [slice(first, last) for first, last in pairwise(edges)]
