"""An encoder as a model file holds it: JSON and arrays, with no code."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, JsonValue, model_validator

from slf_app.compute.ragged import gather, lengths_to_bounds
from slf_app.stored import ByteMatrix, Bytes, HalfMatrix, Matrix, Stored, Vector, require
from slf_app.tokens.batch import Batch

if TYPE_CHECKING:
    from tokenizers import Tokenizer

WIDEST_WINDOW = 256  # more context than this costs time, and tells little about a word
_LONGEST_WORD = 100  # characters; the rest of a hash or an address would only crowd the window
_SPACE_PIECES = ("▁", "Ġ")


class Window(NamedTuple):
    pieces: np.ndarray
    tokens: np.ndarray
    """The tokens of the batch that are read from this window."""
    places: np.ndarray
    """Where each of them has its first piece."""


class Cutter(Stored):
    definition: Bytes
    """The JSON that the `tokenizers` library reads."""
    piece_count: int
    opening: tuple[int, ...] = Field(max_length=2)
    closing: tuple[int, ...] = Field(max_length=2)
    unknown: int
    width: int = Field(ge=8, le=WIDEST_WINDOW)

    @model_validator(mode="after")
    def _knows_its_own_pieces(self) -> Self:
        own = (*self.opening, *self.closing, self.unknown)
        require(all(0 <= each < self.piece_count for each in own), "a word piece is out of range")
        return self

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_buffer(self.definition.tobytes())
        require(max(tokenizer.get_vocab().values()) < self.piece_count, "a word piece is unknown")
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        return tokenizer

    def _pieces_of(self, word: str) -> list[int]:
        text = word[:_LONGEST_WORD].encode(errors="replace").decode()
        cut = self.tokenizer.encode(f" {text}", add_special_tokens=False)
        pieces = cut.ids
        # The encoder was trained on text with no space before a comma, so it has no piece for both.
        if len(pieces) > 1 and cut.tokens[0] in _SPACE_PIECES and not text[:1].isalnum():
            return pieces[1:]
        return pieces or [self.unknown]

    def windows(self, batch: Batch) -> list[Window]:
        """Each token is read from exactly one."""
        by_type = [self._pieces_of(word) for word in batch.words.types.strings]
        bounds = lengths_to_bounds(np.fromiter(map(len, by_type), np.int64, len(by_type)))
        starts, ends = bounds[batch.words.ids], bounds[batch.words.ids + 1]
        pieces = gather(np.fromiter(chain.from_iterable(by_type), np.int32), starts, ends)
        firsts = lengths_to_bounds(ends - starts)
        room, windows = self.width - len(self.opening) - len(self.closing), []
        for sentence in pairwise(firsts[batch.bounds].tolist()):
            for seen, read in _overlapping(*sentence, room):
                tokens = np.arange(*np.searchsorted(firsts, read))
                framed = np.array([*self.opening, *pieces[slice(*seen)], *self.closing])
                places = firsts[tokens] - seen[0] + len(self.opening)
                windows.append(Window(framed, tokens, places))
        return [each for each in windows if len(each.tokens)]


def _overlapping(start: int, end: int, room: int) -> Iterator[tuple[tuple[int, int], ...]]:
    """What each window sees, and the part of that which is read from it: all but its margins,
    where a word lacks context."""
    margin, read = room // 8, start
    while read < end:
        first = max(start, min(read - margin, end - room))
        last = min(end, first + room)
        upto = end if last == end else last - margin
        yield (first, last), (read, upto)
        read = upto


_HEAD_SPREAD = 0.02
_MAY_NAME_CODE = re.compile(r"^_|implementation|kernel_config|auto_map|custom_|quantization")


class PieceTable(Stored):
    """A vector for each word piece, a byte a number. The table is two thirds of a multilingual
    encoder, and is never trained."""

    rows: ByteMatrix
    scales: Vector

    @model_validator(mode="after")
    def _has_a_scale_for_each_row(self) -> Self:
        require(len(self.rows) == len(self.scales), "a word piece has no scale")
        return self

    @classmethod
    def of(cls, vectors: np.ndarray) -> "PieceTable":
        scales = np.maximum(vectors.max(axis=1), -vectors.min(axis=1)).clip(1e-12) / 127
        rows = np.empty(vectors.shape, np.int8)
        for first in range(0, len(rows), 4096):
            some = slice(first, first + 4096)
            rows[some] = np.rint(vectors[some] / scales[some, None])
        return cls(rows=rows, scales=scales)

    def look_up(self, pieces: np.ndarray) -> np.ndarray:
        return self.rows[pieces] * self.scales[pieces][..., None]


class Encoder(Stored):
    config: dict[str, JsonValue]
    """Names one of the architectures that `transformers` ships, and its sizes."""
    cutter: Cutter
    table: PieceTable
    layers: dict[str, HalfMatrix] = Field(min_length=1)
    """All other weights, by their names in `transformers`, each with its leading axes joined."""
    head: Matrix
    """From a word's vector to its tags, with the bias last."""

    @model_validator(mode="after")
    def _is_whole_and_holds_no_code(self) -> Self:
        require(self.cutter.piece_count <= len(self.table.rows), "a word piece has no vector")
        require(self.config == without_code(self.config), "its encoder asks for outside code")
        return self

    def for_tags(self, count: int, rng: np.random.Generator) -> "Encoder":
        """With a random head. Zeros would make all tags alike to the layers below, and a short fit
        would end before they tell the labels apart."""
        head = rng.normal(0, _HEAD_SPREAD, (len(self.head), count))
        return self.but(head=head.astype(np.float32))


def without_code(config: Mapping[str, Any]) -> dict[str, Any]:
    """Less the settings that can name code to fetch, and private ones such as a folder's path."""
    return {
        name: without_code(value) if isinstance(value, dict) else value
        for name, value in config.items()
        if not _MAY_NAME_CODE.search(name)
    }
