"""All the raw text of a run, and passes over it."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock

from slf_app import progress, stored
from slf_app.compute.keys import KeyIndex
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.compute.threads import parallel_stream, using_threads
from slf_app.documents.corpus import Sentence
from slf_app.errors import InputError
from slf_app.raw.shards import Shard, StoredText, digest
from slf_app.tokens.batch import Batch
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tokeniser import Tokeniser

R = TypeVar("R")
Mapper = Callable[[Callable[[Shard], Any], Sequence[Shard]], Iterator[Any]]
"""Applies a function to each shard, somewhere, and yields the results in order."""


def _unchanged(batch: Batch) -> Batch:
    return batch


def _on_shard(prepare: Callable[[Batch], Batch], function: Callable[[Batch], R], shard: Shard) -> R:
    return function(prepare(shard.load()))


@dataclass(frozen=True, eq=False)
class RawText:
    shards: tuple[Shard, ...] = ()
    key: str = ""
    """Differs whenever the text does. What is computed from the text alone is cached under it."""
    cache: Path | None = None
    prepare: Callable[[Batch], Batch] = _unchanged
    """Adds the columns that raw text lacks."""
    mapper: Mapper = parallel_stream
    _computed: dict[str, Any] = field(default_factory=dict, init=False)
    _lock: Any = field(default_factory=threading.RLock, init=False)

    @classmethod
    def of(cls, texts: Sequence[StoredText], cache: Path | None) -> "RawText":
        shards = tuple(shard for text in texts for shard in text.shards)
        return cls(shards, digest(*(text.key for text in texts)), cache)

    @property
    def token_count(self) -> int:
        return sum(shard.tokens for shard in self.shards)

    @property
    def sentence_count(self) -> int:
        return sum(shard.sentences for shard in self.shards)

    def require(self, purpose: str) -> None:
        if not self.shards:
            raise InputError(
                f"{purpose} needs raw text. Add some (--unlabeled FILE), or keep the labels of "
                "only some sentences (--sentences N) so that the rest serve as raw text."
            )

    def _with(self, shards: Sequence[Shard], *change: object) -> "RawText":
        kept = tuple(shard for shard in shards if shard.tokens)
        return replace(self, shards=kept, key=digest(self.key, *change))

    def plus(self, batch: Batch) -> "RawText":
        words = batch.words
        arrays = (words.types.chars, words.ids, batch.bounds, batch.gaps)
        content = digest(*(each.tobytes() for each in arrays))
        return self._with([Shard.of(replace(batch, columns={})), *self.shards], content)

    def only(self, batch: Batch) -> "RawText":
        return replace(self, shards=(), key="", cache=None).plus(batch)

    def first(self, tokens: int) -> "RawText":
        """The whole sentences among the first so many tokens."""
        if tokens >= self.token_count:
            return self
        ends = np.cumsum([shard.tokens for shard in self.shards])
        whole = int(np.searchsorted(ends, tokens, "right"))
        shard = self.shards[whole]
        room = tokens - (ends[whole] - shard.tokens)
        kept = np.searchsorted(shard.load().bounds, room, "right") - 1
        numbers = np.arange(len(shard.fingerprints()))
        present = numbers if shard.dropped is None else np.delete(numbers, shard.dropped)
        return self._with([*self.shards[:whole], shard.without(present[kept:])], tokens)

    def spread(self, tokens: int) -> "RawText":
        """Evenly spaced shards that hold about so many tokens."""
        count = max(1, round(len(self.shards) * tokens / max(self.token_count, 1)))
        if count >= len(self.shards):
            return self
        chosen = np.linspace(0, len(self.shards) - 1, count).round().astype(int)
        return self.once(
            f"spread {tokens}",
            lambda: self._with([self.shards[each] for each in chosen], "spread", tokens),
        )

    def without(self, sentences: Sequence[Sentence], tokeniser: Tokeniser) -> "RawText":
        """Leave out these sentences, and the pieces that our own sentence ends make of them."""
        if not (sentences and self.shards):
            return self
        pieces = tokeniser.cut([" ".join(each.tokens) for each in sentences]).batch
        prints = np.concatenate(
            [
                sentence_fingerprints(Batch.of(sentences)),
                sentence_fingerprints(pieces)[pieces.lengths > 4],
            ]
        )
        index = KeyIndex(prints[prints != 0])
        found = [np.flatnonzero(index.find(shard.fingerprints()) >= 0) for shard in self.shards]
        if not any(map(len, found)):
            return self
        shards = [shard.without(each) for shard, each in zip(self.shards, found, strict=True)]
        return self._with(shards, [each.tobytes() for each in found])

    def map(
        self, function: Callable[[Batch], R], activity: str, prepared: bool = True
    ) -> Iterator[R]:
        task = partial(_on_shard, self.prepare if prepared else _unchanged, function)
        return progress.track(self.mapper(task, self.shards), activity, len(self.shards))

    def sentences(self, numbers: np.ndarray) -> Batch:
        """The sentences with these numbers, which must be sorted."""
        firsts = lengths_to_bounds(np.array([shard.sentences for shard in self.shards]))
        groups = np.split(numbers, np.searchsorted(numbers, firsts[1:-1]))
        parts = [
            shard.load().select(group - first)
            for shard, group, first in zip(self.shards, groups, firsts, strict=False)
            if len(group)
        ]
        return self.prepare(Batch.joined(parts))

    def drawn(self, count: int, rng: np.random.Generator) -> np.ndarray:
        size = min(count, self.sentence_count)
        return np.sort(rng.choice(self.sentence_count, size, replace=False))

    def sample(self, count: int, rng: np.random.Generator) -> Batch:
        return self.sentences(self.drawn(count, rng))

    def file_sizes(self, numbers: np.ndarray) -> np.ndarray:
        """For the sentences with these numbers, how many their files have."""
        counts = np.array([shard.sentences for shard in self.shards])
        folders = [
            str(x.content.parent) if isinstance(x.content, Path) else "" for x in self.shards
        ]
        files = np.unique(folders, return_inverse=True)[1]
        return np.bincount(files, counts)[files[np.searchsorted(counts.cumsum(), numbers, "right")]]

    def cached(self, kind: type[stored.S], name: str, compute: Callable[[], stored.S]) -> stored.S:
        """As `once`, and kept on disk for later runs."""
        return self.once(name, partial(self._from_disk, kind, name, compute))

    def once(self, name: str, compute: Callable[[], R]) -> R:
        """Compute something once for this text, whichever thread asks for it."""
        with self._lock, using_threads(None):  # the other threads are waiting for it too
            if name not in self._computed:
                self._computed[name] = compute()
            return self._computed[name]

    def _from_disk(
        self, kind: type[stored.S], name: str, compute: Callable[[], stored.S]
    ) -> stored.S:
        if self.cache is None:
            return compute()
        path = self.cache / "derived" / digest(self.key, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            try:
                return stored.load(kind, path)
            except InputError:
                value = compute()
                stored.save(value, path)
                return value
