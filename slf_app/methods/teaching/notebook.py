"""What the teacher has labelled, and the time that teaching has taken. Both depend on the clock,
so a cut-off run cannot work them out again: it reads them back."""

import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from slf_app import stored
from slf_app.errors import InputError

_SECONDS_BETWEEN_SAVES = 30.0


class _Page(stored.Stored):
    sentences: stored.Counts
    scores: stored.HalfMatrix


class _Saved(stored.Stored):
    pages: tuple[_Page, ...] = ()
    round_ends: tuple[int, ...] = ()
    seconds: float = 0.0


class Notebook:
    def __init__(self, path: Path | None, tags: int) -> None:
        saved = _Saved()
        if path:
            with suppress(InputError):
                saved = stored.load(_Saved, path)
        blank = _Page(sentences=np.zeros(0, np.int64), scores=np.zeros((0, tags), np.float16))
        self._path, self._pages = path, list(saved.pages or [blank])
        self._round_ends = list(saved.round_ends)
        self._started, self._saved = time.monotonic() - saved.seconds, saved.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def finished_rounds(self) -> int:
        return len(self._round_ends)

    def _until(self, last_round: int) -> list[_Page]:
        is_finished = last_round < self.finished_rounds
        return self._pages[: self._round_ends[last_round]] if is_finished else self._pages

    def sentences(self, last_round: int) -> np.ndarray:
        return np.concatenate([each.sentences for each in self._until(last_round)])

    def scores(self, last_round: int) -> np.ndarray:
        """The encoder's, for each token of those sentences."""
        return np.concatenate([each.scores for each in self._until(last_round)])

    def add(self, sentences: np.ndarray, scores: np.ndarray) -> None:
        self._pages.append(_Page(sentences=sentences, scores=scores.astype(np.float16)))
        if self.seconds - self._saved >= _SECONDS_BETWEEN_SAVES:
            self._save()

    def finish_round(self) -> None:
        self._round_ends.append(len(self._pages))
        self._save()

    def _save(self) -> None:
        self._saved = self.seconds
        if self._path:
            saved = _Saved(pages=self._pages, round_ends=self._round_ends, seconds=self._saved)
            stored.save(saved, self._path)
