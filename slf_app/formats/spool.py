"""Setting records aside on disk, for a format that must know all their columns first."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

_BATCH = 2000


class Spool:
    """Its file has no name, and holds only what this process wrote."""

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches, self.columns = 0, dict[str, None]()
        remaining = iter(records)
        while batch := list(islice(remaining, _BATCH)):
            self.columns.update(dict.fromkeys(key for record in batch for key in record))
            pickle.dump(batch, self._file)
            self._batches += 1

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()
