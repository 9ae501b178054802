"""Text to tokens and sentences, with character offsets.

Text is cut at white space, and the pattern runs once for each distinct chunk.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
import regex
from pydantic import Field

from slf_app.compute.kernel import kernel
from slf_app.compute.keys import absorb, position_of, seed_of
from slf_app.compute.ragged import lengths_to_bounds
from slf_app.documents.corpus import Document, Sentence, TokenSpan
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Column
from slf_app.tokens.gaps import NEW_DOCUMENT, NEW_LINE, NEW_PARAGRAPH, gaps_before
from slf_app.tokens.sentence_ends import (
    ABBREVIATIONS,
    abbreviations,
    sentence_bounds,
)
from slf_app.tokens.words import (
    CAPITAL,
    DIGIT,
    LOWER,
    SPACE,
    Words,
    chars_to_text,
    classes_of,
    decomposed_bounds,
    text_to_chars,
)

_DOCUMENT_GAP = "\n\n"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_PLAIN_LETTERS_END = 0x590  # Latin, Greek, Cyrillic and Armenian come before this code point
_LONGEST_RUN = 200
_OPENERS, _CLOSERS = (tuple(map(ord, marks)) for marks in ('(["“„«¿¡', ',;:!?)]"”»%'))
_FULL_STOP = ord(".")


class Tokeniser(Stored):
    splits: Literal["words", "hyphens", "punctuation", "cases"] = "words"
    """Keep words and numbers whole, also cut at hyphens, cut at every punctuation mark, or
    even where a capital follows a small letter and where letters meet digits."""
    clitics: bool = True
    """Whether 's, n't and the French l' are tokens of their own."""
    ordinals: bool = False
    """Whether a short number keeps its full stop, as in German dates."""
    lines_end_sentences: bool = True
    inner_stops: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = ()
    """The `stop_keys` of the words after which a full stop ends no sentence."""

    def cut(self, texts: Sequence[str]) -> "Tokenised":
        chars = text_to_chars(_DOCUMENT_GAP.join(texts))
        words, starts, ends = self._tokens(chars)
        sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + len(_DOCUMENT_GAP)
        text_starts = lengths_to_bounds(sizes)
        token_bounds = np.searchsorted(starts, text_starts)
        gaps = gaps_before(chars, starts, ends)
        gaps[token_bounds[token_bounds < len(gaps)]] = NEW_DOCUMENT
        ending_gap = NEW_LINE if self.lines_end_sentences else NEW_PARAGRAPH
        bounds = sentence_bounds(words, gaps, ending_gap, self.inner_stops)
        starts -= text_starts[:-1].repeat(np.diff(token_bounds))
        return Tokenised(
            Batch(words, bounds, gaps=gaps), starts, np.searchsorted(bounds, token_bounds)
        )

    def _tokens(self, chars: np.ndarray) -> tuple[Column, np.ndarray, np.ndarray]:
        solid = np.concatenate([[False], classes_of(chars) != SPACE, [False]])
        chunk_starts, chunk_ends = np.flatnonzero(solid[1:] != solid[:-1]).reshape(-1, 2).T.copy()
        chunks = Column.cut_from(chars, chunk_starts, chunk_ends)
        edges = self._piece_edges(chunks.types)
        pieces = Column.cut_from(chunks.types.chars, edges[:-1], edges[1:])
        first_pieces = np.searchsorted(edges, chunks.types.bounds)
        ids, starts, ends = _expand(chunks.ids, chunk_starts, first_pieces, edges, pieces.ids)
        return Column(pieces.types, ids), starts, ends

    def _piece_edges(self, chunks: Words) -> np.ndarray:
        """Where tokens start in the chunks' characters, and last their length."""
        composed = chunks.composed()
        if composed is chunks:
            return self._composed_edges(chunks)
        edges = decomposed_bounds(composed.chars)[self._composed_edges(composed)]
        return np.unique(np.searchsorted(decomposed_bounds(chunks.chars), edges))

    def _composed_edges(self, chunks: Words) -> np.ndarray:
        is_edge = np.zeros(len(chunks.chars) + 1, bool)
        is_edge[chunks.bounds] = True
        classes, shortened = classes_of(chunks.chars), abbreviations().parts
        doubtful = _cut_plain_words(chunks.chars, classes, chunks.bounds, shortened, is_edge)
        some = chunks.take(doubtful)
        spaced = chars_to_text(np.insert(some.chars, some.bounds[1:], ord(" ")))
        pieces = _pattern(self.splits, self.clitics, self.ordinals).findall(spaced)
        starts = lengths_to_bounds(np.fromiter(map(len, pieces), np.int64, len(pieces)))[:-1]
        owners = np.searchsorted(some.bounds, starts, "right") - 1
        is_edge[starts + (chunks.bounds[doubtful] - some.bounds[:-1])[owners]] = True
        if self.splits == "cases":
            before, after = classes[:-1], classes[1:]
            turns = (before != after) & (np.maximum(before, after) <= DIGIT)
            is_edge[1:-1] |= turns & ((before != CAPITAL) | (after != LOWER))
        return np.flatnonzero(is_edge)


@kernel
def _cut_plain_words(
    chars: np.ndarray, classes: np.ndarray, bounds: np.ndarray, shortened: Any, is_edge: np.ndarray
) -> np.ndarray:
    """Most chunks are a word or a whole number between simple marks, which every style cuts alike.
    Marks their edges, and returns the other chunks, for the slow pattern."""
    is_doubtful = np.zeros(len(bounds) - 1, np.bool_)
    for chunk in range(len(is_doubtful)):
        start, end, stops = bounds[chunk], bounds[chunk + 1], 0
        while start < end and chars[start] in _OPENERS:
            start += 1
        while start < end and (chars[end - 1] in _CLOSERS or chars[end - 1] == _FULL_STOP):
            end, stops = end - 1, stops + (chars[end - 1] == _FULL_STOP)
        key, is_plain = seed_of(0), 0 < end - start <= _LONGEST_RUN and stops < 2
        for at in range(start, end):
            is_letter = classes[at] <= LOWER and chars[at] < _PLAIN_LETTERS_END
            is_plain &= is_letter or ord("0") <= chars[at] <= ord("9")
            key = absorb(key, chars[at])
        if not is_plain or (stops and (end - start < 4 or position_of(shortened, key) >= 0)):
            is_doubtful[chunk] = True
        else:
            is_edge[bounds[chunk] : start + 1] = is_edge[end : bounds[chunk + 1]] = True
    return np.flatnonzero(is_doubtful)


@cache
def _pattern(splits: str, clitics: bool, ordinals: bool) -> regex.Pattern[str]:
    """Matches cover every character but the space, and each looks a bounded way ahead."""
    letter = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad]--[{_UNSPACED}]]"
    run = rf"(?!\p{{M}}){letter}{{1,{_LONGEST_RUN}}}+"
    other = r"[^ ](?:[\p{M}\p{Emoji_Modifier}]|\u200d[^ ]?|(?<=\p{RI})\p{RI}){0,12}"
    if splits in ("punctuation", "cases"):
        return regex.compile(f"{run}|{other}", regex.V1)
    clitic = rf"['’](?i:s|re|ve|ll|d|m)(?!{letter})"
    joints = [r"[.,:/](?<=\d.)(?=\d)", r"[_&]", r"\.(?<=\p{L}\p{L}\.)(?=(?:com|org|net)\b)"]
    joints.append(rf"(?!{clitic})['’]" if clitics else "['’]")
    if splits == "words":
        joints.append("[-/]")
    listed = "|".join(sorted(ABBREVIATIONS))
    choices = [
        rf"(?=\p{{L}}{{1,6}}+\.)(?:(?:\p{{L}}\.){{2,8}}|(?:{listed}|\p{{Lu}})\.(?!\p{{Ll}}))",
        r"(?:https?://|www\.)[^ ]{0,500}[\w/]",
        r"(?=[\w.+\-]{1,64}+@\w)[\w.+\-]{1,64}+@[\w.\-]{0,100}\w",
        *([r"\d{1,2}\.(?= )"] if ordinals else []),
        *(
            [
                rf"\p{{L}}{{1,6}}(?=(?i:n['’]t)(?!{letter}))|(?i:n['’]t)(?!{letter})",
                rf"(?<=[^ ]){clitic}|{clitic}(?= )|(?:[cdjlmnstCJL]|[Qq]u)['’](?=\p{{L}}{{2}})",
            ]
            if clitics
            else []
        ),
        rf"(?:(?<![^ ])[@#])?{run}(?:(?:{'|'.join(joints)}){run}){{0,8}}",
        r"\.{2,20}|-{2,20}|``|''",
        other,
    ]
    return regex.compile("|".join(choices), regex.V1)


@kernel
def _expand(
    chunk_ids: np.ndarray,
    chunk_starts: np.ndarray,
    first_pieces: np.ndarray,
    edges: np.ndarray,
    piece_types: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Put the pieces of its distinct chunk in the place of each chunk of the text."""
    count = 0
    for chunk in chunk_ids:
        count += first_pieces[chunk + 1] - first_pieces[chunk]
    ids = np.empty(count, np.int32)
    starts = np.empty(count, np.int64)
    ends = np.empty(count, np.int64)
    token = 0
    for position, chunk in enumerate(chunk_ids):
        shift = chunk_starts[position] - edges[first_pieces[chunk]]
        for piece in range(first_pieces[chunk], first_pieces[chunk + 1]):
            ids[token] = piece_types[piece]
            starts[token], ends[token] = edges[piece] + shift, edges[piece + 1] + shift
            token += 1
    return ids, starts, ends


@dataclass(frozen=True, eq=False)
class Tokenised:
    batch: Batch
    starts: np.ndarray
    """Where each token starts in its own text."""
    text_bounds: np.ndarray
    """The first sentence of each text, and last the number of sentences."""

    def documents(
        self, ids: Sequence[str], texts: Sequence[str], spans: Sequence[Sequence[TokenSpan]] = ()
    ) -> list[Document]:
        words = self.batch.words
        tokens = tuple(map(words.types.strings.__getitem__, words.ids.tolist()))
        starts, bounds = tuple(self.starts.tolist()), self.batch.bounds.tolist()
        sentences = tuple(
            Sentence(tokens[first:last], starts[first:last], tuple(found))
            for first, last, found in zip(
                bounds, bounds[1:], chain(spans, [()] * len(bounds)), strict=False
            )
        )
        edges = self.text_bounds.tolist()
        return [
            Document(name, text, sentences[first:last])
            for name, text, first, last in zip(ids, texts, edges, edges[1:], strict=False)
        ]
