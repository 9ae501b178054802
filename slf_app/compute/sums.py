"""Sparse sums of short runs of floats: the one operation behind compiling and its gradient."""

from dataclasses import dataclass

import numpy as np

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.lanes import CACHE_LINE, LANES, LOOKAHEAD, load, prefetch, store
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
