"""Text to tokens and sentences, with character offsets.

Text is cut at white space, and the pattern runs once for each distinct chunk.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, repeat
from typing import Annotated, Any, Literal
from unicodedata import combining, is_normalized

import numpy as np
import regex
from pydantic import Field

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.keys import SPREAD, KeyIndex, distinct_strings
from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Column, Spans
from slf_app.tokens.chunks import (
    LONGEST_RUN,
    cut_plain_words,
    expand,
    find_chunks,
    mark_pieces,
    mark_turns,
)
from slf_app.tokens.gaps import NEW_DOCUMENT, NEW_LINE, NEW_PARAGRAPH, write_gaps
from slf_app.tokens.sentence_ends import (
    ABBREVIATIONS,
    SentenceEnds,
    abbreviations,
)
from slf_app.tokens.words import (
    CASED_END,
    INVISIBLE,
    TABLE_SIZE,
    Words,
    character_tables,
    chars_to_text,
    decomposed_bounds,
    has_any,
    text_to_chars,
)
from slf_app.tokens.wraps import line_table, rewrap, unwrap


@dataclass(frozen=True, eq=False)
class Tokenised:
    batch: Batch
    starts: np.ndarray
    """Where each token starts in its own text."""
    token_bounds: np.ndarray
    """The first token of each text, and last the number of tokens."""

    @cached_property
    def text_bounds(self) -> np.ndarray:
        """The first sentence of each text, and last the number of sentences."""
        return np.searchsorted(self.batch.bounds, self.token_bounds)

    def places(self, spans: Spans) -> tuple[list[int], list[int], list[int], list[int]]:
        """The first span of each text and last their number; and each span's text, and its start
        and end there, in characters."""
        words = self.batch.words
        tokens = self.token_bounds, self.starts, words.ids, words.types.bounds
        firsts, places = _places(spans.starts, spans.ends, *tokens)
        return firsts.tolist(), *places.tolist()

    def cuts(self) -> list[tuple[Sentence, ...]]:
        """Each text's sentences."""
        words = self.batch.words
        tokens = tuple(map(words.types.strings.__getitem__, words.ids.tolist()))
        starts = tuple(self.starts.tolist())
        sentences = tuple(
            Sentence(tokens[first:last], starts[first:last])
            for first, last in pairwise(self.batch.bounds.tolist())
        )
        return [sentences[first:last] for first, last in pairwise(self.text_bounds.tolist())]

    def character_spans(
        self, spans: Spans, labels: Sequence[str]
    ) -> list[tuple[CharacterSpan, ...]]:
        """Each text's."""
        firsts, _, starts, ends = self.places(spans)
        names = map(labels.__getitem__, spans.labels.tolist())
        confidences = repeat(None) if spans.confidences is None else spans.confidences.tolist()
        found = tuple(map(CharacterSpan, starts, ends, names, confidences))
        return [found[first:last] for first, last in pairwise(firsts)]

    def documents(self, ids: Sequence[str], texts: Sequence[str]) -> list[Document]:
        return [
            Document(name, text, cut=cut)
            for name, text, cut in zip(ids, texts, self.cuts(), strict=True)
        ]


@kernel
def _places(
    firsts: np.ndarray,
    ends: np.ndarray,
    token_bounds: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    type_bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    span_bounds, span = np.zeros(len(token_bounds), np.int64), 0
    places = np.empty((3, len(firsts)), np.int64)
    for text in range(len(token_bounds) - 1):
        while span < len(firsts) and firsts[span] < token_bounds[text + 1]:
            last = ends[span] - 1
            places[0, span], places[1, span] = text, starts[firsts[span]]
            places[2, span] = starts[last] + type_bounds[ids[last] + 1] - type_bounds[ids[last]]
            span += 1
        span_bounds[text + 1] = span
    return span_bounds, places


DOCUMENT_GAP = "\n\n"
_LEFT_OUT, _GAP_SIZE = 1, len(DOCUMENT_GAP)
_ODD_MARKS, _USUAL_MARKS = "‐‑ʼ´‘．／：－＠＆＿＇", "--'''./:-@&_'"
_VARIANTS = frozenset(_ODD_MARKS + INVISIBLE)
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"


class Tokeniser(Stored):
    """The defaults are what the models of format 1 and 2 do."""

    splits: Literal["spaces", "words", "hyphens", "punctuation", "cases"] = "words"
    """Cut at spaces alone, keep words and numbers whole, also cut at hyphens, cut at every
    punctuation mark, or even where a capital follows a small letter and letters meet digits."""
    clitics: bool = True
    """Whether 's, n't and the French l' are tokens of their own."""
    ordinals: bool = False
    """Whether a short number keeps its full stop, as in German dates."""
    abbreviations: Literal["none", "as listed", "any case"] = "as listed"
    """Which initials and known abbreviations keep their full stop."""
    folds: bool = False
    """Whether text is cut alike with soft hyphens, and with the variants of marks; and whether
    text without capitals is cut into sentences."""
    lines_end_sentences: bool = True
    finds_wraps: bool = False
    """Whether a line break that only wraps its text counts as a space."""
    stops_end_sentences: bool = True
    inner_stops: tuple[Annotated[int, Field(ge=0, lt=2**32)], ...] = ()
    """The `stop_keys` of the words after which a full stop ends no sentence."""

    @cached_property
    def sentence_ends(self) -> SentenceEnds:
        return SentenceEnds(
            ending_gap=NEW_LINE if self.lines_end_sentences else NEW_PARAGRAPH,
            inner_stops=KeyIndex(np.array(self.inner_stops, np.uint64)),
            shortened=abbreviations(self.folds),
            at_stops=self.stops_end_sentences,
            trusts_case=not self.folds,
            marks_are_attached=self.splits == "spaces",
        )

    def with_line_breaks(self, choice: str | None) -> "Tokeniser":
        """The user's "end" or "wrap" holds for every line."""
        if choice is None:
            return self
        return self.but(
            lines_end_sentences=choice == "end", finds_wraps=self.finds_wraps and choice != "end"
        )

    def cut(self, texts: Sequence[str]) -> Tokenised:
        chars = text_to_chars(DOCUMENT_GAP.join(texts))
        chunk_starts, chunk_chars, chunk_bounds, chunk_ids = find_chunks(
            chars, character_tables()[1], SPREAD
        )
        edges = self._piece_edges(Words(chunk_chars, chunk_bounds))
        sizes = np.array([*map(len, texts)], np.int64)
        type_chars, type_bounds, ids, starts, gaps, token_bounds, has_lines = _tokens(
            chars, sizes, chunk_starts, chunk_chars, chunk_bounds, chunk_ids, edges, SPREAD
        )
        words = Column(Words(type_chars, type_bounds), ids)
        if not (self.finds_wraps and has_lines):
            bounds = self.sentence_ends.bounds(words, gaps)
            return Tokenised(Batch(words, bounds, gaps), starts, token_bounds)
        tokens = sizes + len(DOCUMENT_GAP), token_bounds, starts, ids, type_bounds
        is_wrap, lines = np.empty(len(ids), np.bool_), line_table(np.sum(gaps >= NEW_LINE))
        unwrap(chars, *_in_joined_text(*tokens), gaps, character_tables()[1], lines, is_wrap)
        rewrap(is_wrap, bounds := self.sentence_ends.bounds(words, gaps), gaps)
        return Tokenised(Batch(words, bounds, gaps), starts, token_bounds)

    @cached_property
    def _find_pieces(self) -> Callable[[str], list[str]]:
        return _pattern(self.splits, self.clitics, self.ordinals, self.abbreviations).findall

    @property
    def for_plain_words(self) -> tuple[Any, ...]:
        return character_tables()[1], abbreviations(self.abbreviations == "any case").parts

    def piece_lengths(self, spaced: str) -> Iterable[int]:
        """Of the tokens of some chunks, each with a space after it. Where it cuts at "cases",
        the turns may be left to `mark_turns`."""
        if self.splits == "spaces":
            return map(len, spaced.split(" ")[:-1])
        if spaced.isascii() or (is_normalized("NFC", spaced) and _VARIANTS.isdisjoint(spaced)):
            return map(len, self._find_pieces(spaced))
        return np.diff(self._piece_edges(Words.of(spaced.split(" ")[:-1]))).tolist()

    def _piece_edges(self, chunks: Words) -> np.ndarray:
        """Where tokens start in the chunks' characters, and last their length."""
        if self.splits == "spaces":
            return chunks.bounds
        if not (self.folds and has_any(chunks.chars, _folding())):
            return self._folded_edges(chunks)
        chars = chunks.chars
        folded = _folding().take(chars, mode="clip")
        is_kept = folded != _LEFT_OUT
        is_kept[chunks.bounds[:-1]] = True
        kept = np.append(is_kept.nonzero()[0], len(chars))
        plain = np.where(folded > _LEFT_OUT, folded, chars)[is_kept]
        return kept[self._folded_edges(Words(plain, kept.searchsorted(chunks.bounds)))]

    def _folded_edges(self, chunks: Words) -> np.ndarray:
        composed = chunks.composed()
        if composed is chunks:
            return self._composed_edges(chunks)
        edges = decomposed_bounds(composed.chars)[self._composed_edges(composed)]
        return np.unique(np.searchsorted(decomposed_bounds(chunks.chars), edges))

    def _composed_edges(self, chunks: Words) -> np.ndarray:
        chars, bounds, (classes, shortened) = chunks.chars, chunks.bounds, self.for_plain_words
        is_edge, doubtful, spaced = cut_plain_words(chars, bounds, classes, shortened)
        if len(doubtful):
            lengths = np.array([*map(len, self._find_pieces(chars_to_text(spaced)))], np.int64)
            mark_pieces(bounds, doubtful, lengths, is_edge)
        if self.splits == "cases":
            mark_turns(chars, classes, is_edge)
        return is_edge.nonzero()[0]


@kernel
def _tokens(
    chars: np.ndarray,
    sizes: np.ndarray,
    chunk_starts: np.ndarray,
    chunk_chars: np.ndarray,
    chunk_bounds: np.ndarray,
    chunk_ids: np.ndarray,
    edges: np.ndarray,
    spread: np.uint64,
) -> tuple[Any, ...]:
    """These steps are one kernel, since for a short text a call costs more than its work."""
    type_chars, type_bounds, pieces = distinct_strings(chunk_chars, edges[:-1], edges[1:], spread)
    ids, starts, ends = expand(chunk_ids, chunk_starts, chunk_bounds, edges, pieces)
    gaps, token_bounds = np.empty(len(ids), np.uint8), np.empty(len(sizes) + 1, np.int64)
    write_gaps(chars, starts, ends, gaps)
    has_lines = part_texts(sizes, starts, gaps, token_bounds, starts)
    return type_chars, type_bounds, ids, starts, gaps, token_bounds, has_lines


@kernel
def _in_joined_text(
    sizes: np.ndarray,
    token_bounds: np.ndarray,
    starts: np.ndarray,
    ids: np.ndarray,
    type_bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's start and end."""
    firsts, ends, shift = np.empty(len(ids), np.int64), np.empty(len(ids), np.int64), 0
    for text, size in enumerate(sizes):
        for token in range(token_bounds[text], token_bounds[text + 1]):
            firsts[token] = shift + starts[token]
            ends[token] = firsts[token] + type_bounds[ids[token] + 1] - type_bounds[ids[token]]
        shift += size
    return firsts, ends


@plain_kernel
def part_texts(
    sizes: np.ndarray,
    starts: np.ndarray,
    gaps: np.ndarray,
    token_bounds: np.ndarray,
    own_starts: np.ndarray,
) -> bool:
    """Writes each text's first token, which opens a document, and each token's start in its own
    text. Returns whether any text has a single line break."""
    token_bounds[0], token, first, has_lines = 0, 0, 0, False
    for text in range(len(sizes)):
        if token < len(starts):
            gaps[token] = NEW_DOCUMENT
        while token < len(starts) and starts[token] < first + sizes[text]:
            own_starts[token] = starts[token] - first
            token, has_lines = token + 1, has_lines or gaps[token] == NEW_LINE
        token_bounds[text + 1], first = token, first + sizes[text] + _GAP_SIZE
    return has_lines


@cache
def simple_characters() -> np.ndarray:
    """1 for some characters that are neither folded nor ever composed: most of European text."""
    table = np.zeros(TABLE_SIZE, np.uint8)
    for point in (*range(CASED_END), *range(0x2010, 0x2028)):
        char = chr(point)
        table[point] = is_normalized("NFC", char) and not combining(char) and char not in _VARIANTS
    return table


@cache
def _folding() -> np.ndarray:
    """For each character that is cut as another is, that one. Otherwise 0."""
    table = np.zeros(TABLE_SIZE, np.uint32)
    table[text_to_chars(_ODD_MARKS)] = text_to_chars(_USUAL_MARKS)
    table[text_to_chars(INVISIBLE)] = _LEFT_OUT
    return table


@cache
def _pattern(splits: str, clitics: bool, ordinals: bool, shortened: str) -> regex.Pattern[str]:
    """Matches cover every character but the space, and each looks a bounded way ahead."""
    letter = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad]--[{_UNSPACED}]]"
    run = rf"(?!\p{{M}}){letter}{{1,{LONGEST_RUN}}}+"
    other = r"[^ ](?:[\p{M}\p{Emoji_Modifier}]|\u200d[^ ]?|(?<=\p{RI})\p{RI}){0,12}"
    if splits in ("punctuation", "cases"):
        return regex.compile(f"{run}|{other}", regex.V1)
    clitic = rf"['’](?i:s|re|ve|ll|d|m)(?!{letter})"
    joints = [r"[.,:/](?<=\d.)(?=\d)", r"[_&]", r"\.(?<=\p{L}\p{L}\.)(?=(?:com|org|net)\b)"]
    joints.append(rf"(?!{clitic})['’]" if clitics else "['’]")
    if splits == "words":
        joints.append("[-/]")
    listed = "|".join(sorted(ABBREVIATIONS))
    stem = rf"(?i:{listed})|\p{{L}}" if shortened == "any case" else rf"{listed}|\p{{Lu}}"
    with_stop = rf"(?=\p{{L}}{{1,6}}+\.)(?:(?:\p{{L}}\.){{2,8}}|(?:{stem})\.(?!\p{{Ll}}))"
    choices = [
        *([] if shortened == "none" else [with_stop]),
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
