"""Resuming a run. Methods are deterministic, so a run is resumed by running it again, with the
results of its slow steps read back instead of computed."""

import time
from collections.abc import Callable
from pathlib import Path

from slf_app import stored
from slf_app.errors import InputError

_WORTH_KEEPING_SECONDS = 1.0


class Checkpoints:
    """For one chain of steps, taken one after another."""

    def __init__(self, folder: Path | None = None, chain: int = 0) -> None:
        self._folder, self._chain, self._steps = folder, chain, 0

    def draft(self, name: str) -> Path | None:
        """Where a long step may keep its unfinished work."""
        if self._folder is None:
            return None
        self._folder.mkdir(parents=True, exist_ok=True)
        return self._folder / f"{self._chain}-{name}"

    def step(self, kind: type[stored.S], compute: Callable[[], stored.S]) -> stored.S:
        if self._folder is None:
            return compute()
        self._steps += 1
        path = self._folder / f"{self._chain}-{self._steps}"
        try:
            return stored.load(kind, path)
        except InputError:
            started = time.monotonic()
            value = compute()
            if time.monotonic() - started >= _WORTH_KEEPING_SECONDS:
                self._folder.mkdir(parents=True, exist_ok=True)
                stored.save(value, path)
            return value
