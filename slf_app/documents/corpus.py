"""A corpus as people see it: documents of sentences, with spans. Spans are half-open."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

Task = Literal["spans", "tokens"]
"""Span tagging, or one tag a token. In the second every token is a span of its own."""


class TokenSpan(NamedTuple):
    """Labelled tokens of a sentence."""

    start: int
    end: int
    label: str
    confidence: float | None = None


class CharacterSpan(NamedTuple):
    """Labelled characters of a document."""

    start: int
    end: int
    label: str
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Sentence:
    tokens: tuple[str, ...]
    starts: tuple[int, ...]
    """Where each token starts in the document's text."""
    spans: tuple[TokenSpan, ...] = ()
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

    def character_spans(self) -> list[CharacterSpan]:
        return [
            CharacterSpan(
                self.starts[span.start], self.end_of(span.end - 1), span.label, span.confidence
            )
            for span in self.spans
        ]

    def with_spans(self, spans: Iterable[TokenSpan]) -> "Sentence":
        return Sentence(self.tokens, self.starts, tuple(spans), self.columns, fields=self.fields)

    def gaps(self) -> list[bool]:
        """For each token, whether white space lies between it and the next."""
        return [*(self.end_of(at) < start for at, start in enumerate(self.starts[1:])), False]

    def written(self) -> str:
        return "".join(
            token + " " * gap for token, gap in zip(self.tokens, self.gaps(), strict=True)
        )

    def phrase(self, span: TokenSpan) -> str:
        return " ".join(self.tokens[span.start : span.end])


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    text: str
    sentences: tuple[Sentence, ...]
    fields: Mapping[str, Any] = field(default_factory=dict, kw_only=True)
    """The record or row that it came in, in order and less its spans, to be written back."""
    text_field: str = field(default="text", kw_only=True)
    """The field that held the text. In `fields` it is None, and only keeps its place."""

    def record(self) -> dict[str, Any]:
        """The fields with the text in its place. An id stands in for fields that it lacks."""
        return {**(self.fields or {"id": self.id}), self.text_field: self.text}

    def character_spans(self) -> list[CharacterSpan]:
        return [span for sentence in self.sentences for span in sentence.character_spans()]

    def excerpt(self, sentences: Sequence[Sentence]) -> "Document":
        """Some of the sentences, as a document whose text holds nothing else."""
        if len(sentences) == len(self.sentences):
            return self
        texts, moved, position = [], [], 0
        for sentence in sentences:
            texts.append(self.text[sentence.start : sentence.end])
            shift = position - sentence.start
            moved.append(replace(sentence, starts=tuple(at + shift for at in sentence.starts)))
            position += len(texts[-1]) + 1
        return replace(self, text="\n".join(texts), sentences=tuple(moved))


def spaced_sentence(tokens: Sequence[str], start: int = 0) -> Sentence:
    """A sentence whose text is its tokens with spaces between them."""
    starts = []
    for token in tokens:
        starts.append(start)
        start += len(token) + 1
    return Sentence(tuple(tokens), tuple(starts))


@dataclass(frozen=True)
class Corpus:
    """Every sentence in a corpus counts as annotated: one without spans has no entities."""

    documents: tuple[Document, ...]
    task: Task = "spans"
    tokenised: bool = True
    """Whether the tokens are given. If not, they are our own cut of untouched text."""

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document.sentences]

    @cached_property
    def label_counts(self) -> Counter[str]:
        return Counter(span.label for sentence in self.sentences for span in sentence.spans)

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

    def with_spans(self, spans: Iterable[Iterable[TokenSpan]]) -> "Corpus":
        """The same text with other spans, given sentence by sentence."""
        remaining = iter(spans)
        documents = [
            replace(
                document,
                sentences=tuple(each.with_spans(next(remaining)) for each in document.sentences),
            )
            for document in self.documents
        ]
        return replace(self, documents=tuple(documents))
