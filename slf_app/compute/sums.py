"""Sparse sums and dense products of short runs of floats: what compiling weights and gathering
gradients are made of.

The product is our own because BLAS rounds a row differently by how many rows stand beside it. A
word that is compiled once and kept must come out the same whichever text it came in.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.lanes import CACHE_LINE, LANES, LOOKAHEAD, load, prefetch, splat, store
from slf_app.compute.ragged import lengths_to_bounds, pieces


@dataclass(frozen=True, eq=False)
class Groups:
    """For each row of a target, the rows of a source that add up to it. A member of -1 is none."""

    bounds: np.ndarray
    members: np.ndarray

    @classmethod
    def of_matrix(cls, members: np.ndarray) -> "Groups":
        return cls(np.arange(len(members) + 1) * members.shape[1], members.ravel())

    @classmethod
    def of_pairs(cls, targets: np.ndarray, members: np.ndarray, size: int) -> "Groups":
        order = np.argsort(targets, kind="stable")
        bounds = lengths_to_bounds(np.bincount(targets, minlength=size))
        return cls(bounds, members[order].astype(np.int32))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def pieces(self, size: int) -> list[slice]:
        return pieces(self.bounds + np.arange(len(self.bounds)), size)

    def add(
        self,
        source: np.ndarray,
        target: np.ndarray,
        rows: slice | None = None,
        *,
        length: int | None = None,
        source_at: int = 0,
        target_at: int = 0,
    ) -> None:
        """Add `length` floats from each member's row, which may run on into the rows after it."""
        first, last, _ = (rows or slice(None)).indices(len(self))
        length = length or source.shape[1]
        add_rows(
            self.bounds, self.members, first, last, source, source_at, target, target_at, length
        )


@plain_kernel
def add_rows(
    bounds: np.ndarray,
    members: np.ndarray,
    first: int,
    last: int,
    source: np.ndarray,
    source_at: int,
    target: np.ndarray,
    target_at: int,
    length: int,
) -> None:
    whole = length - length % LANES
    for row in range(first, last):
        into = row * target.shape[1] + target_at
        for position in range(bounds[row], bounds[row + 1]):
            ahead = members[np.uintp(min(position + LOOKAHEAD, len(members) - 1))]
            for line in range(0, length, CACHE_LINE):
                prefetch(source, ahead * source.shape[1] + source_at + line)
            member = members[np.uintp(position)]
            if member < 0:
                continue
            start = member * source.shape[1] + source_at
            for lane in range(0, whole, LANES):
                store(target, into + lane, load(target, into + lane) + load(source, start + lane))
            for rest in range(whole, length):
                target.flat[into + rest] += source.flat[start + rest]


_STRIP = 2 * LANES


def in_strips(weights: np.ndarray) -> np.ndarray:
    """[strip of columns, row, column in the strip], as `multiply` wants its right side."""
    rows, columns = weights.shape
    padded = np.pad(weights, ((0, 0), (0, -columns % _STRIP)))
    return np.ascontiguousarray(padded.reshape(rows, -(-columns // _STRIP), _STRIP).swapaxes(0, 1))


@plain_kernel
def _plus(sums: Any, value: Any, left: Any, right: Any) -> Any:
    return sums[0] + splat(value) * left, sums[1] + splat(value) * right


@plain_kernel
def _keep(target: Any, position: Any, sums: Any) -> None:
    store(target, position, sums[0])
    store(target, position + LANES, sums[1])


def product_scratch(strips: np.ndarray) -> np.ndarray:
    return np.empty((4, len(strips) * _STRIP), np.float32)


def multiply(values: np.ndarray, strips: np.ndarray, out: np.ndarray) -> None:
    write_product(values, strips, product_scratch(strips), out)


@plain_kernel
def write_product(
    values: np.ndarray, strips: np.ndarray, block: np.ndarray, out: np.ndarray
) -> None:
    """Four rows at a time, whose sums stay in registers."""
    size, last = len(strips) * _STRIP, len(values) - 1
    for row in range(0, len(values), 4):
        second, third, fourth = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        for strip in range(len(strips)):
            a = b = c = d = splat(0), splat(0)
            for inner in range(values.shape[1]):
                at = (strip * values.shape[1] + inner) * _STRIP
                left, right = load(strips, at), load(strips, at + LANES)
                a = _plus(a, values[np.uintp(row), inner], left, right)
                b = _plus(b, values[np.uintp(second), inner], left, right)
                c = _plus(c, values[np.uintp(third), inner], left, right)
                d = _plus(d, values[np.uintp(fourth), inner], left, right)
            at = strip * _STRIP
            _keep(block, at, a)
            _keep(block, at + size, b)
            _keep(block, at + 2 * size, c)
            _keep(block, at + 3 * size, d)
        for number in range(min(4, len(values) - row)):
            for column in range(out.shape[1]):
                out[np.uintp(row + number), column] = block[number, column]
