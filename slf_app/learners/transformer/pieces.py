"""From words to what an encoder reads: windows of word pieces."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.compute.ragged import gather, lengths_to_bounds
from slf_app.stored import Bytes, Stored, require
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
