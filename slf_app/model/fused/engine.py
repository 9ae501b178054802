"""Running the routine: on which desk, and what to do when that has no room."""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from slf_app.compute.lanes import padded_width
from slf_app.compute.ragged import lengths_to_bounds, positions_of
from slf_app.compute.routine import Routine, Step
from slf_app.learners.lattice import Lattice
from slf_app.learners.linear import LinearTagger
from slf_app.learners.tagger import Tagger
from slf_app.model.fused import decoding, scoring
from slf_app.model.fused.desk import (
    CACHE_IS_FULL,
    CONFIDENCE,
    IRREGULAR,
    ROW_FORMAT,
    TOO_MANY_TOKENS,
    WORD_BYTES,
    Room,
    cache_of,
    empty_cache,
    forget,
    forget_later_half,
    new_desk,
)
from slf_app.model.fused.reading import Reader
from slf_app.model.respelling import Respelling
from slf_app.tokens.batch import Batch, Column, Spans
from slf_app.tokens.tokeniser import DOCUMENT_GAP, Tokenised, Tokeniser
from slf_app.tokens.words import Words

R = TypeVar("R")
SpanRow = tuple[int, int, int, int, float]
"""Its text's number, its start and end there, its label's number and its confidence."""

_KEPT_BYTES, _FEWEST_WORDS = 2**26, 2**12
_MOST_DESKS = 8
_MOST_CHARS = 2**19  # past this the scratch outgrows the caches, and a batch is quicker
_ROW = struct.Struct(ROW_FORMAT)


class Scored(NamedTuple):
    """What a flat tagger made of the tokens that it was shown, and where those stand."""

    lattice: Lattice
    tokens: np.ndarray


class _Worker:
    """A routine with its desk, for one thread at a time."""

    def __init__(self, engine: "FusedTagger", is_first: bool) -> None:
        word_bytes = WORD_BYTES + sum(map(scoring.row_bytes, engine.layers))
        words = max(_KEPT_BYTES // (word_bytes if is_first else 2 * word_bytes), _FEWEST_WORDS)
        self._engine, self._cache = engine, empty_cache(words)
        measures = any(each.mentions or each.features.layout for each in engine.layers)
        self._reader = Reader(engine.tokeniser, engine.respelling, words, measures)
        self._scorers = [scoring.Scorer(each, words) for each in engine.layers]
        self._furnish(Room())

    def _steps(self, room: Room) -> Iterator[Step]:
        tagger = self._engine.tagger
        emissions = np.empty((room.tokens, padded_width(len(tagger.tag_set))), np.float32)
        self._emissions = emissions[:, : len(tagger.tag_set)]
        yield from self._reader.steps(room)
        yield scoring.spelling_step()
        for number, scorer in enumerate(self._scorers):
            yield from scorer.steps(room, emissions)
            yield from decoding.layer_steps(tagger, number, room, emissions)
        yield from decoding.last_steps(tagger)

    def _furnish(self, room: Room) -> None:
        self._room, self._desk = room, new_desk(self._cache, room, len(self._scorers))
        self.routine, desk = Routine([*self._steps(room)], self._desk), self._desk
        self._chars, self._out = desk["chars"].data.cast("B"), desk["out"].data.cast("B")
        self._sizes = desk["sizes"].data
        self._places = [desk.places[name] for name in ("flags", "size", "text_count", "span_count")]

    def _resize(self, room: Room) -> None:
        self._cache = cache_of(self._desk, self._cache)
        self._furnish(room)

    def tag(self, texts: Sequence[str], confidence: bool) -> bool:
        """Leaves the result on the desk. False if the texts are not for the routine."""
        text = DOCUMENT_GAP.join(texts)
        if (size := len(text)) > self._room.chars:
            if size >= _MOST_CHARS:
                return False
            chars = 1 << size.bit_length()
            self._resize(
                self._room._replace(chars=chars, tokens=max(self._room.tokens, chars // 4))
            )
        encoded, was_full = text.encode("utf-32", "surrogatepass"), False
        while True:
            self._chars[: len(encoded)] = encoded
            numbers, (flags, its_size, text_count, _) = self._desk.numbers, self._places
            numbers[flags], numbers[its_size] = CONFIDENCE if confidence else 0, size
            numbers[text_count] = len(texts)
            if len(texts) == 1:
                self._sizes[0] = size
            else:
                self._desk["sizes"][: len(texts)] = [*map(len, texts)]
            if not (status := self.routine.run()):
                return True
            forget(self._desk, self._desk["first_chunk"], self._desk["first_word"])
            if status == IRREGULAR or (status == CACHE_IS_FULL and was_full):
                return False
            was_full |= status == CACHE_IS_FULL
            self._make_room(status)

    def _make_room(self, status: int) -> None:
        room = self._room
        if status == CACHE_IS_FULL:
            forget_later_half(self._desk)
        elif status == TOO_MANY_TOKENS:
            self._resize(room._replace(tokens=2 * room.tokens))
        else:
            self._resize(room._replace(rows=4 * room.rows))

    def rows(self) -> list[SpanRow]:
        return [*_ROW.iter_unpack(self._out[: _ROW.size * self._desk.numbers[self._places[3]]])]

    def tokens_and_spans(self) -> tuple[Tokenised, Spans]:
        desk, count = self._desk, self._desk["span_count"]
        ids, gaps, starts = (
            desk[name][: desk["token_count"]].copy()
            for name in ("written_ids", "gaps", "own_starts")
        )
        examples = np.full(desk["word_count"], -1, np.int32)
        examples[ids] = np.arange(len(ids), dtype=np.int32)
        numbers, examples = np.cumsum(examples >= 0, dtype=np.int32) - 1, examples[examples >= 0]
        firsts, ends = desk["starts"][examples], desk["ends"][examples]
        chars = desk["chars"][1:][positions_of(firsts, ends)]
        words = Column(Words(chars, lengths_to_bounds(ends - firsts)), numbers.take(ids))
        batch = Batch(words, desk["bounds"][: desk["sentence_count"] + 1].copy(), gaps)
        cut = Tokenised(batch, starts, desk["token_bounds"][: desk["text_count"] + 1].copy())
        sure = desk["confidences"][:count].copy() if desk["flags"] & CONFIDENCE else None
        firsts, ends, labels = desk["spans"][:, :count].copy()
        return cut, Spans(firsts, ends, labels, sure)

    def with_scores(self) -> tuple[Tokenised, Spans, Scored]:
        desk, count = self._desk, self._desk["seen_count"]
        bounds = desk["seen_bounds"][: desk["seen_sentences"] + 1].copy()
        lattice = Lattice.of_emissions(self._emissions[:count], bounds)
        return *self.tokens_and_spans(), Scored(lattice, desk["seen"][:count].copy())


class FusedTagger:
    """It may be shared between threads. Its methods give None for what a batch must tag: very long
    texts, more new words than half of the cache holds, and an accent that no letter takes up."""

    def __init__(self, tokeniser: Tokeniser, respelling: Respelling | None, tagger: Tagger) -> None:
        self.tokeniser, self.respelling, self.tagger = tokeniser, respelling, tagger
        self.layers = [each for each in tagger.layers if isinstance(each, LinearTagger)]
        self._idle: list[_Worker] = []
        self._has_worked = False

    @classmethod
    def of(cls, tokeniser: Tokeniser, respelling: Respelling | None, tagger: Tagger) -> Self | None:
        """None for other learners, for columns, and for text that is to be put into capitals."""
        is_linear = all(isinstance(each, LinearTagger) for each in tagger.layers)
        if not is_linear or tagger.columns or (respelling and respelling.case == "upper"):
            return None
        return cls(tokeniser, respelling, tagger)

    def __reduce__(self) -> tuple[Any, ...]:
        return FusedTagger, (self.tokeniser, self.respelling, self.tagger)

    def _take(self) -> _Worker:
        try:
            return self._idle.pop()
        except IndexError:
            is_first, self._has_worked = not self._has_worked, True
            return _Worker(self, is_first)

    def _tag(
        self, texts: Sequence[str], confidence: bool, read: Callable[[_Worker], R]
    ) -> R | None:
        """After an exception the worker is dropped, since its cache may be half written."""
        worker = self._take()
        result = read(worker) if worker.tag(texts, confidence) else None
        if len(self._idle) < _MOST_DESKS:
            self._idle.append(worker)
        return result

    def rows(self, texts: Sequence[str]) -> list[SpanRow] | None:
        return self._tag(texts, True, _Worker.rows)

    def tokens_and_spans(
        self, texts: Sequence[str], confidence: bool
    ) -> tuple[Tokenised, Spans] | None:
        return self._tag(texts, confidence, _Worker.tokens_and_spans)

    def with_scores(self, texts: Sequence[str]) -> tuple[Tokenised, Spans, Scored] | None:
        """So that probabilities need no second reading. Layers write over each other's scores."""
        return self._tag(texts, False, _Worker.with_scores) if len(self.layers) == 1 else None

    def compile_all(self) -> None:
        """Otherwise each step is compiled when a text first needs it."""
        self._tag([""], True, lambda worker: worker.routine.compile_all())
