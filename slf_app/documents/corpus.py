"""A document is its untouched text and its spans. Tokens and sentences are only a view of it."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from slf_app.documents.spans import (
    EVERYWHERE,
    CharacterSpan,
    Stretch,
    any_overlap,
    in_order,
    longest_wins,
    outside,
    solid,
    trimmed,
)

Task = Literal["spans", "tokens"]
"""Span tagging, or one tag a token. In the second every token is a span of its own."""


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: tuple[str, ...]
    starts: tuple[int, ...]
    """Where each token starts in the document's text."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fields: Mapping[str, Any] | None = field(default=None, kw_only=True, compare=False)
    """The record that it came in, if that held its tokens."""

    @property
    def start(self) -> int:
        return self.starts[0]

    @property
    def end(self) -> int:
        return self.end_of(len(self.tokens) - 1)

    def end_of(self, token: int) -> int:
        return self.starts[token] + len(self.tokens[token])

    def span(self, first: int, last: int, label: str) -> CharacterSpan:
        """Over the tokens from `first` up to `last`."""
        return CharacterSpan(self.starts[first], self.end_of(last - 1), label)

    def token_range(self, start: int, end: int) -> tuple[int, int]:
        """The tokens that hold any of these characters."""
        first = max(bisect_right(self.starts, start) - 1, 0)
        return first + (self.end_of(first) <= start), bisect_left(self.starts, end)

    def gaps(self) -> list[bool]:
        """For each token, whether white space lies between it and the next."""
        return [*(self.end_of(at) < start for at, start in enumerate(self.starts[1:])), False]

    def written(self) -> str:
        return "".join(
            token + " " * gap for token, gap in zip(self.tokens, self.gaps(), strict=True)
        )


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    spans: tuple[CharacterSpan, ...] = ()
    """By their starts. They may nest, overlap and cross a sentence's end."""
    annotated: tuple[Stretch, ...] = field(default=EVERYWHERE, kw_only=True)
    """By their starts. A span is known to be right even where it lies outside them."""
    cut: tuple[Sentence, ...] | None = field(default=None, kw_only=True)
    """Its sentences, where a file gave them or `tokens.cutting` has derived them."""
    fields: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """The record or row that it came in, in order and less its spans, to be written back."""
    text_field: str = field(default="text", kw_only=True)
    """The field that held the text. In `fields` it is None, and only keeps its place."""
    file: str = field(default="", kw_only=True, compare=False)
    """The one that it was read from. A workspace does not keep this."""

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        assert self.cut is not None, "the document has not been cut"
        return self.cut

    def record(self) -> dict[str, Any]:
        """The fields with the text in its place. An id stands in for fields that it lacks."""
        return {**(self.fields or {"id": self.id}), self.text_field: self.text}

    def with_spans(self, spans: Iterable[CharacterSpan]) -> "Document":
        return replace(self, spans=in_order(spans))

    def by_sentence(self) -> list[list[CharacterSpan]]:
        """For each sentence, the spans that touch it. One that crosses an end is in both."""
        starts = [each.start for each in self.sentences]
        ends = [each.end for each in self.sentences]
        grouped: list[list[CharacterSpan]] = [[] for _ in starts]
        for span in self.spans:
            for number in range(bisect_right(ends, span.start), bisect_left(starts, span.end)):
                grouped[number].append(span)
        return grouped

    def unknown(self, label: str | None = None) -> list[tuple[int, int]]:
        """The parts of the text that are not annotated for this label, or for every label."""
        parts, done, size = [], 0, len(self.text)
        for start, end, _ in (each for each in self.annotated if each.is_for(label)):
            parts.append((done, min(start, size)))
            done = max(done, min(end, size))
        bare = (trimmed(self.text, start, end) for start, end in [*parts, (done, size)])
        return [(start, end) for start, end in bare if start < end]

    def flattened(self) -> tuple["Document", list[CharacterSpan]]:
        """For a learner or a format that cannot nest, and the spans that it then lacks."""
        spans = self.spans
        if not any_overlap(spans):
            return self, []
        kept = longest_wins([each.start for each in spans], [each.end for each in spans])
        lost = sorted(set(range(len(spans))).difference(kept))
        return replace(self, spans=tuple(spans[at] for at in kept)), [spans[at] for at in lost]

    def excerpt(self, sentences: Sequence[Sentence]) -> "Document":
        """Some of its sentences, to learn from or to show. Never for an export, since its offsets
        no longer fit the source. With all of them, it keeps its layout."""
        return self if len(sentences) == len(self.sentences) else self.as_lines(sentences)

    def as_lines(self, sentences: Sequence[Sentence]) -> "Document":
        """These sentences, a line each. A span that reaches outside them is unknown there."""
        starts, ends = [each.start for each in sentences], [each.end for each in sentences]
        lines = [self.text[start:end] for start, end in zip(starts, ends, strict=True)]
        positions = accumulate((len(line) + 1 for line in lines), initial=0)
        shifts = [position - start for position, start in zip(positions, starts, strict=False)]

        def pieces(start: int, end: int) -> list[tuple[int, int]]:
            touched = range(bisect_right(ends, start), bisect_left(starts, end))
            return [
                (max(start, starts[at]) + shifts[at], min(end, ends[at]) + shifts[at])
                for at in touched
            ]

        text, spans, holes = "\n".join(lines), [], []
        for span in self.spans:
            if not (found := pieces(span.start, span.end)):
                continue
            start, end = found[0][0], found[-1][1]
            if solid(text[start:end]) == solid(self.text[span.start : span.end]):
                spans.append(span._replace(start=start, end=end))
            else:
                holes.append((start, end))
        annotated = self.annotated
        if annotated != EVERYWHERE:
            annotated = tuple(
                Stretch(*piece, each.labels) for each in annotated for piece in pieces(*each[:2])
            )
        cut = (
            replace(each, starts=tuple(at + shift for at in each.starts))
            for each, shift in zip(sentences, shifts, strict=True)
        )
        return replace(
            self, text=text, spans=tuple(spans), annotated=outside(annotated, holes), cut=tuple(cut)
        )


def spaced_sentence(tokens: Sequence[str], start: int = 0) -> Sentence:
    """A sentence whose text is its tokens with spaces between them."""
    starts = []
    for token in tokens:
        starts.append(start)
        start += len(token) + 1
    return Sentence(tuple(tokens), tuple(starts))


@dataclass(frozen=True)
class Corpus:
    documents: tuple[Document, ...]
    task: Task = "spans"
    tokenised: bool = True
    """Whether the tokens are given. If not, they are our own cut of untouched text."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document.sentences]

    @cached_property
    def label_counts(self) -> Counter[str]:
        return Counter(span.label for document in self.documents for span in document.spans)

    @property
    def labels(self) -> list[str]:
        return sorted(self.label_counts)

    @cached_property
    def token_count(self) -> int:
        return sum(len(sentence.tokens) for sentence in self.sentences)

    @cached_property
    def column_names(self) -> list[str]:
        """The attribute columns that every sentence has."""
        first = self.sentences[0].columns if self.sentences else {}
        return [name for name in first if all(name in each.columns for each in self.sentences)]

    @cached_property
    def nests(self) -> bool:
        """Whether any span lies inside or overlaps another."""
        return any(any_overlap(each.spans) for each in self.documents)

    @property
    def has_documents(self) -> bool:
        """Whether its documents group its sentences in some way that is worth keeping."""
        return 1 < len(self.documents) < len(self.sentences)

    def select(self, numbers: Iterable[int]) -> "Corpus":
        """The sentences with these numbers, in the corpus's order and in their documents."""
        wanted, documents, first = set(numbers), [], 0
        for document in self.documents:
            kept = [each for at, each in enumerate(document.sentences, first) if at in wanted]
            first += len(document.sentences)
            if kept:
                documents.append(document.excerpt(kept))
        return replace(self, documents=tuple(documents))

    def flattened(self) -> tuple["Corpus", list[tuple[Document, CharacterSpan]]]:
        """Without overlaps, and the spans that it then lacks. The caller must report those."""
        pairs = [each.flattened() for each in self.documents]
        lost = [(document, span) for document, spans in pairs for span in spans]
        return replace(self, documents=tuple(each for each, _ in pairs)) if lost else self, lost
