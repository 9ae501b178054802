"""Rows of floats that are costly to make, kept by key, up to a bound, and shared by threads."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from slf_app.compute.keys import KeyIndex

_FEWEST_ROWS = 1024
Tables = list[np.ndarray]


class _Shelf:
    """A row never changes once it can be found, so reading it needs no lock."""

    def __init__(self, capacity: int, endings: Sequence[np.ndarray]) -> None:
        self.capacity, self.used = capacity, 0
        self.index = KeyIndex.with_room(capacity)
        self.tables = [np.zeros((capacity + len(e), e.shape[1]), np.float32) for e in endings]
        for table, ending in zip(self.tables, endings, strict=True):
            table[capacity:] = ending

    def copy_from(self, other: "_Shelf", count: int) -> None:
        self.used = count
        self.index.put(other.index.keys[:count], 0)
        for table, old in zip(self.tables, other.tables, strict=True):
            table[:count] = old[:count]


class RowCache:
    def __init__(self, endings: Sequence[np.ndarray], most_bytes: int) -> None:
        """A key has a row in each of several tables, which end with the rows of `endings`."""
        self._endings, self._most_bytes = endings, most_bytes
        self._most_rows = most_bytes // (16 + sum(4 * each.shape[1] for each in endings))
        self._shelf, self._lock = _Shelf(0, endings), threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return RowCache, (self._endings, self._most_bytes)

    def rows(
        self, keys: np.ndarray, write: Callable[[np.ndarray, Tables], None]
    ) -> tuple[Tables, np.ndarray]:
        """Tables that hold all the keys, and each key's row. `write` gets the positions of the
        keys that were missing, and their rows to fill, which are zeros."""
        with self._lock:
            shelf = self._shelf
            rows, missing = shelf.index.find_or_number(keys, shelf.used)
            if shelf.used + len(missing) > shelf.capacity:
                shelf = self._roomier(rows)
                rows, missing = shelf.index.find_or_number(keys, shelf.used)
            first, shelf.used = shelf.used, shelf.used + len(missing)
        if len(missing):
            write(missing, [table[first : first + len(missing)] for table in shelf.tables])
            with self._lock:
                shelf.index.put(keys[missing], first)
        return shelf.tables, rows

    def _roomier(self, rows: np.ndarray) -> _Shelf:
        """When the bound is reached the older half stays, since frequent keys come early."""
        old = self._shelf
        kept = old.used
        if kept + np.count_nonzero(rows >= kept) > self._most_rows:
            kept = min(kept, self._most_rows // 2)
        needed = kept + int(np.count_nonzero(rows >= kept))
        shelf = _Shelf(max(needed, min(_FEWEST_ROWS + 2 * needed, self._most_rows)), self._endings)
        shelf.copy_from(old, kept)
        if shelf.capacity <= self._most_rows:
            self._shelf = shelf
        return shelf
