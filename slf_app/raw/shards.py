"""Raw text, tokenised once and kept on disk as memory-mapped arrays."""

import hashlib
import io
import json
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

import numpy as np
from filelock import FileLock
from pydantic import BaseModel

from slf_app import progress
from slf_app.compute.ragged import gather, lengths_to_bounds
from slf_app.compute.threads import parallel_stream
from slf_app.errors import InputError
from slf_app.files import write_whole
from slf_app.formats.alterations import Alteration, logging_omissions, omissions_log
from slf_app.formats.blocks import Block, read_blocks
from slf_app.options.reading import AS_FOUND, ReadOptions
from slf_app.stored import require
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.gaps import NEW_DOCUMENT, sentence_gaps
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.style import lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.tokens.words import Words

_LAYOUT = 2  # raise this when the tokeniser or the arrays change, and old caches are passed over
_ARRAYS = ("chars", "word_bounds", "ids", "bounds", "gaps", "fingerprints")


@dataclass(frozen=True)
class RawFile:
    """A file, folder or zip of raw text."""

    path: Path
    options: ReadOptions = AS_FOUND

    def identity(self) -> str:
        if not self.path.exists():
            raise InputError(f"{self.path}: there is no such file or folder. Check the path.")
        files = sorted(self.path.rglob("*")) if self.path.is_dir() else [self.path]
        stats = [(each.resolve(), each.stat()) for each in files if each.is_file()]
        listing = [(str(name), stat.st_size, stat.st_mtime_ns) for name, stat in stats]
        return digest(listing, self.options.model_dump_json())


def digest(*parts: object) -> str:
    hashed = [
        hashlib.sha256(each).hexdigest() if isinstance(each, bytes) else each for each in parts
    ]
    return hashlib.sha256(ascii(hashed).encode()).hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class Shard:
    """Up to a million tokens: a folder of arrays, or a batch in memory."""

    content: Path | Batch
    tokens: int
    sentences: int
    dropped: np.ndarray | None = None
    """The numbers of the sentences that are left out."""

    @classmethod
    def of(cls, batch: Batch) -> "Shard":
        return cls(batch, batch.token_count, len(batch))

    def _array(self, name: str) -> np.ndarray:
        assert isinstance(self.content, Path)
        try:
            return np.asarray(np.load(self.content / f"{name}.npy", mmap_mode="c"))
        except (OSError, ValueError, EOFError):
            raise self._damaged() from None

    def _damaged(self) -> InputError:
        assert isinstance(self.content, Path)
        return InputError(
            f"The tokenised text in {self.content.parent} is missing or damaged. "
            "Delete that folder, and it will be made again."
        )

    def _whole(self) -> Batch:
        if isinstance(self.content, Batch):
            return self.content
        chars, word_bounds, ids, bounds = map(self._array, _ARRAYS[:4])
        sound = _tiles(word_bounds, chars, np.uint32) and _tiles(bounds, ids, np.int32)
        if not (sound and ids.view(np.uint32).max() < len(word_bounds) - 1):
            raise self._damaged()
        return Batch(Column(Words(chars, word_bounds), ids), bounds, self._gaps(bounds))

    def _gaps(self, bounds: np.ndarray) -> np.ndarray:
        assert isinstance(self.content, Path)
        if not (self.content / "gaps.npy").exists():  # a version 1 run still shows its contexts
            return sentence_gaps(bounds)
        gaps = self._array("gaps")
        if (gaps.dtype, gaps.shape) != (np.uint8, (bounds[-1],)) or gaps[0] != NEW_DOCUMENT:
            raise self._damaged()
        return gaps.clip(max=NEW_DOCUMENT)

    def load(self) -> Batch:
        batch = self._whole()
        if self.dropped is None:
            return batch
        kept = np.delete(np.arange(len(batch)), self.dropped)
        starts, ends = batch.bounds[kept], batch.bounds[kept + 1]
        words = Column(batch.words.types, gather(batch.words.ids, starts, ends))
        return Batch(words, lengths_to_bounds(ends - starts), batch.gaps_of(kept))

    def fingerprints(self) -> np.ndarray:
        if isinstance(self.content, Batch):
            return sentence_fingerprints(self.content)
        return self._array("fingerprints")

    def without(self, sentences: np.ndarray) -> "Shard":
        if self.dropped is not None:
            sentences = np.union1d(self.dropped, sentences)
        if not len(sentences):
            return self
        lengths = np.delete(self._whole().lengths, sentences)
        return replace(self, tokens=int(lengths.sum()), sentences=len(lengths), dropped=sentences)


def _tiles(bounds: np.ndarray, flat: np.ndarray, dtype: type) -> bool:
    """Whether `bounds` cuts all of `flat` into rows that are not empty."""
    if (bounds.dtype, flat.dtype, bounds.ndim, flat.ndim) != (np.int64, dtype, 1, 1):
        return False
    ends_fit = len(bounds) > 1 and bounds[0] == 0 and bounds[-1] == len(flat)
    return bool(ends_fit and (bounds[1:] > bounds[:-1]).all())


class _Manifest(BaseModel):
    lines_end_sentences: bool
    sizes: list[tuple[int, int]]
    checksum: int
    omissions: list[Alteration]
    """What reading left out, which each run that uses the text must say."""


def _checksum(folder: Path, shards: int) -> int:
    """Damage that keeps an array's size and range would otherwise train another model."""
    total = 0
    for shard, name in product(range(shards), _ARRAYS):
        total = zlib.crc32((folder / str(shard) / f"{name}.npy").read_bytes(), total)
    return total


def _by_frequency(words: Column) -> Column:
    """Frequent types first, so that the rows of a compiled table that matter share the cache."""
    order = np.argsort(-np.bincount(words.ids, minlength=len(words.types)), kind="stable")
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order))
    return Column(words.types.take(order), numbers.take(words.ids))


def _tokenise(block: Block, tokeniser: Tokeniser) -> tuple[list[np.ndarray], float]:
    batch = (
        Batch.of_documents(block.tokenised.documents)
        if block.tokenised
        else tokeniser.cut(block.texts).batch
    )
    words = _by_frequency(batch.words)
    arrays = [words.types.chars, words.types.bounds, words.ids, batch.bounds, batch.gaps]
    return [*arrays, sentence_fingerprints(batch)], block.share_read


def _write_shards(
    folder: Path, file: RawFile, tokeniser: Tokeniser, lines_end: bool | None, limit: int | None
) -> _Manifest:
    blocks: Iterator[Block] = read_blocks(file.path, file.options)
    first = next(blocks)
    lines_end = lines_end_sentences(first.texts[:200]) if lines_end is None else lines_end
    tokeniser = tokeniser.but(lines_end_sentences=lines_end)
    sizes: list[tuple[int, int]] = []
    for arrays, share in parallel_stream(
        lambda each: _tokenise(each, tokeniser), chain([first], blocks)
    ):
        if not len(arrays[2]):
            continue
        shard = folder / str(len(sizes))
        shard.mkdir()
        for name, array in zip(_ARRAYS, arrays, strict=True):
            np.save(buffer := io.BytesIO(), array)  # to a file, it would hide why a write fails
            write_whole(shard / f"{name}.npy", buffer.getvalue())
        sizes.append((len(arrays[2]), len(arrays[3]) - 1))
        share = max(share, sum(tokens for tokens, _ in sizes) / limit) if limit else share
        progress.report(f"Tokenising {file.path.name}", min(share, 1), 1)
        if limit and sum(tokens for tokens, _ in sizes) >= limit:
            break
    return _Manifest(
        lines_end_sentences=lines_end,
        sizes=sizes,
        checksum=_checksum(folder, len(sizes)),
        omissions=omissions_log(),
    )


@dataclass(frozen=True)
class StoredText:
    key: str
    shards: list[Shard]
    lines_end_sentences: bool


def store(
    file: RawFile,
    tokeniser: Tokeniser,
    cache: Path,
    lines_end: bool | None = None,
    limit: int | None = None,
) -> StoredText:
    """Tokenise a file, at least as far as `limit` tokens, unless that was done before."""
    style = tokeniser.model_dump(exclude={"lines_end_sentences"})
    key = digest(_LAYOUT, file.identity(), style, lines_end, limit)
    folder = cache / "text" / key
    folder.parent.mkdir(parents=True, exist_ok=True)
    listing = folder / "manifest.json"  # written last: a folder without it is unfinished
    with FileLock(folder.with_suffix(".lock")):
        try:
            manifest = _Manifest.model_validate_json(listing.read_bytes())
            require(manifest.checksum == _checksum(folder, len(manifest.sizes)), "damaged")
        except (FileNotFoundError, ValueError):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            with logging_omissions():
                manifest = _write_shards(folder, file, tokeniser, lines_end, limit)
            write_whole(listing, json.dumps(manifest.model_dump()).encode())  # any file's name
    omissions_log().extend(manifest.omissions)
    shards = [Shard(folder / str(number), *size) for number, size in enumerate(manifest.sizes)]
    return StoredText(key, shards, manifest.lines_end_sentences)
