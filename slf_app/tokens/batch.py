"""A corpus as the engine sees it: word types, one id a token, and sentence bounds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise, repeat

import numpy as np

from slf_app.compute.keys import SPREAD, distinct, distinct_strings
from slf_app.compute.ragged import gather, lengths_to_bounds, positions_of
from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import EVERYWHERE, CharacterSpan
from slf_app.tokens.gaps import NEW_DOCUMENT, NEW_LINE, gaps_in, sentence_gaps
from slf_app.tokens.words import Words, text_to_chars


@dataclass(frozen=True, eq=False)
class Column:
    """One string a token, each distinct string kept once."""

    types: Words
    ids: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], length: int) -> "Column":
        """Joined and cut again, since that is far quicker than any Python step for each string."""
        chars = text_to_chars("\0".join([*map("\0".join, rows), ""]))
        ends = np.flatnonzero(chars == 0)
        if len(ends) != length:  # some string holds the separator
            ends = np.cumsum([len(each) + 1 for row in rows for each in row]) - 1
        return cls.cut_from(chars, np.append(0, ends + 1)[:-1], ends)

    @classmethod
    def cut_from(cls, chars: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> "Column":
        type_chars, bounds, ids = distinct_strings(chars, starts, ends, SPREAD)
        return cls(Words(type_chars, bounds), ids)

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        types = Words.joined([part.types for part in parts])
        firsts, numbers = distinct(types.keys())
        shifts = lengths_to_bounds(np.array([len(part.types) for part in parts]))
        ids = [numbers[shift + part.ids] for shift, part in zip(shifts, parts, strict=False)]
        return cls(types.take(firsts), np.concatenate(ids))

    def excerpt(self, starts: np.ndarray, ends: np.ndarray) -> "Column":
        ids = gather(self.ids, starts, ends)
        used = np.zeros(len(self.types), bool)
        used[ids] = True
        renumbered = np.cumsum(used, dtype=np.int32) - 1
        return Column(self.types.take(np.flatnonzero(used)), renumbered.take(ids))


@dataclass(frozen=True, eq=False)
class Batch:
    words: Column
    bounds: np.ndarray
    """Where each sentence starts, and last the number of tokens. No sentence is empty."""
    gaps: np.ndarray
    """What stands before each token: nothing, a space, or a new line, paragraph or document."""
    columns: Mapping[str, Column] = field(default_factory=dict)

    @classmethod
    def of_tokens(cls, sentences: Sequence[Sequence[str]]) -> "Batch":
        """Each sentence is a document of its own."""
        bounds = lengths_to_bounds(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        return cls(Column.of(sentences, bounds[-1]), bounds, sentence_gaps(bounds))

    @classmethod
    def of(cls, sentences: Sequence[Sentence], columns: Iterable[str] = ()) -> "Batch":
        """Of `columns`, those are taken that every sentence has."""
        batch = cls.of_tokens([sentence.tokens for sentence in sentences])
        present = {
            name: Column.of([sentence.columns[name] for sentence in sentences], batch.token_count)
            for name in columns
            if all(name in sentence.columns for sentence in sentences)
        }
        return replace(batch, columns=present)

    @classmethod
    def of_documents(cls, documents: Sequence[Document], columns: Iterable[str] = ()) -> "Batch":
        batch = cls.of([sentence for each in documents for sentence in each.sentences], columns)
        return replace(batch, gaps=gaps_in(documents, batch.token_lengths))

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        shared = [name for name in parts[0].columns if all(name in p.columns for p in parts)]
        return cls(
            Column.joined([part.words for part in parts]),
            lengths_to_bounds(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.gaps for part in parts]),
            {name: Column.joined([part.columns[name] for part in parts]) for name in shared},
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def token_count(self) -> int:
        return int(self.bounds[-1])

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def token_lengths(self) -> np.ndarray:
        return np.diff(self.words.types.bounds).take(self.words.ids)

    @property
    def document_numbers(self) -> np.ndarray:
        """For each sentence."""
        return np.cumsum(self.gaps[self.bounds[:-1]] == NEW_DOCUMENT) - 1

    def gaps_of(self, sentences: np.ndarray) -> np.ndarray:
        """Those of these sentences alone, which stay together where they share a document."""
        starts, ends = self.bounds[sentences], self.bounds[sentences + 1]
        gaps, firsts = gather(self.gaps, starts, ends), lengths_to_bounds(ends - starts)[:-1]
        follows_a_hole = firsts[np.diff(sentences, prepend=-1) != 1]
        gaps[follows_a_hole] = gaps[follows_a_hole].clip(NEW_LINE)
        gaps[firsts[np.diff(self.document_numbers[sentences], prepend=-1) != 0]] = NEW_DOCUMENT
        return gaps

    def sentence_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.bounds, tokens, "right") - 1

    def tokens(self, start: int, end: int) -> list[str]:
        return self.words.types.take(self.words.ids[start:end]).strings

    def sentence_tokens(self, sentence: int) -> list[str]:
        return self.tokens(self.bounds[sentence], self.bounds[sentence + 1])

    def in_context(self, start: int, end: int, reach: int = 5) -> str:
        """Some tokens in brackets, with their neighbours in the sentence."""
        sentence = np.searchsorted(self.bounds, start, "right") - 1
        first = max(start - reach, self.bounds[sentence])
        tokens = self.tokens(first, min(end + reach, self.bounds[sentence + 1]))
        tokens[start - first : end - first] = [f"[{' '.join(tokens[start - first : end - first])}]"]
        return " ".join(tokens)

    def select(self, sentences: np.ndarray) -> "Batch":
        starts, ends = self.bounds[sentences], self.bounds[sentences + 1]
        return Batch(
            self.words.excerpt(starts, ends),
            lengths_to_bounds(ends - starts),
            self.gaps_of(sentences),
            {name: column.excerpt(starts, ends) for name, column in self.columns.items()},
        )


@dataclass(frozen=True, eq=False)
class Spans:
    """The spans of a batch, in order, by token position in the batch and by label number."""

    starts: np.ndarray
    ends: np.ndarray
    labels: np.ndarray
    confidences: np.ndarray | None = None

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> "Spans":
        """One part after another. They keep their confidences if all have them."""
        confidences = [part.confidences for part in parts if part.confidences is not None]
        return cls(
            np.concatenate([part.starts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            np.concatenate([part.labels for part in parts]),
            np.concatenate(confidences) if len(confidences) == len(parts) else None,
        )

    @classmethod
    def union(cls, parts: Sequence["Spans"], shares_edges: bool = True) -> "Spans":
        """Each span once, as the first part has it, and before those inside it. Without
        `shares_edges`, spans that differ only in their labels are the same."""
        spans = cls.joined(parts)
        keys = np.stack([spans.labels * shares_edges, -spans.ends, spans.starts])
        order = np.lexsort(keys)
        return spans.take(order[np.diff(keys[:, order], prepend=-1).any(axis=0)])

    @classmethod
    def of(cls, listed: Sequence[CharacterSpan], labels: Sequence[str]) -> "Spans":
        """The reverse of `listed`."""
        rows = [(each.start, each.end, labels.index(each.label)) for each in listed]
        starts, ends, numbers = np.array(rows, np.int64).reshape(-1, 3).T.copy()
        sure = [each.confidence for each in listed]
        return cls(starts, ends, numbers, None if None in sure else np.array(sure))

    def listed(self, labels: Sequence[str]) -> list[CharacterSpan]:
        """With tokens in the place of characters."""
        names = map(labels.__getitem__, self.labels.tolist())
        sure = repeat(None) if self.confidences is None else self.confidences.tolist()
        return list(map(CharacterSpan, self.starts.tolist(), self.ends.tolist(), names, sure))

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, chosen: np.ndarray) -> "Spans":
        confidences = None if self.confidences is None else self.confidences[chosen]
        return Spans(self.starts[chosen], self.ends[chosen], self.labels[chosen], confidences)

    def token_labels(self, token_count: int, outside: int) -> np.ndarray:
        labels = np.full(token_count, outside, np.int32)
        labels[positions_of(self.starts, self.ends)] = self.labels.repeat(self.ends - self.starts)
        return labels


def with_found(
    documents: Sequence[Document], spans: Spans, labels: Sequence[str]
) -> list[Document]:
    """The documents of `Batch.of_documents`, with the spans of that batch for their own."""
    sentences = [each for document in documents for each in document.cut or ()]
    starts = [start for each in sentences for start in each.starts]
    tokens = [token for each in sentences for token in each.tokens]
    sizes = (sum(len(each.tokens) for each in document.cut or ()) for document in documents)
    firsts = np.searchsorted(spans.starts, list(accumulate(sizes, initial=0))).tolist()
    found = tuple(
        map(
            CharacterSpan,
            map(starts.__getitem__, spans.starts.tolist()),
            (starts[last] + len(tokens[last]) for last in (spans.ends - 1).tolist()),
            map(labels.__getitem__, spans.labels.tolist()),
            repeat(None) if spans.confidences is None else spans.confidences.tolist(),
        )
    )
    return [
        replace(document, spans=found[first:last], annotated=EVERYWHERE)
        for document, (first, last) in zip(documents, pairwise(firsts), strict=True)
    ]


@dataclass(frozen=True, eq=False)
class Labelled:
    """What a learner learns from, whoever labelled it."""

    batch: Batch
    spans: Spans
    unknown: np.ndarray | None = None
    """[token, label]: whether the token may be in a span of that label that nobody marked. None
    where all is annotated."""
    weights: np.ndarray | None = None
    """How much each sentence counts. None is 1 for all."""
    probabilities: np.ndarray | None = None
    """[token, tag], from a labeller that gives them. They take the place of the spans."""

    def __post_init__(self) -> None:
        if self.unknown is not None and not self.unknown.any():
            object.__setattr__(self, "unknown", None)

    @classmethod
    def of(cls, corpus: Corpus, labels: Sequence[str], columns: Iterable[str] = ()) -> "Labelled":
        """From flat documents that are cut. A span takes all the tokens that it touches. If it then
        crosses a sentence's end or shares a token, no tags can say it, and it becomes unknown."""
        documents, batch = corpus.documents, Batch.of_documents(corpus.documents, columns)
        numbers = {label: number for number, label in enumerate(labels)}
        places = (
            (number << 32) + start
            for number, document in enumerate(documents)
            for sentence in document.cut or ()
            for start in sentence.starts
        )
        starts = np.fromiter(places, np.int64, batch.token_count)

        def touched(ranges: list[tuple[int, int, int, int]]) -> Spans:
            document, start, end, label = np.array(ranges, np.int64).reshape(-1, 4).T
            firsts = (starts + batch.token_lengths).searchsorted((document << 32) + start, "right")
            found = Spans(firsts, starts.searchsorted((document << 32) + end), label)
            return found.take(found.starts < found.ends)

        spans = touched(
            [
                (number, span.start, span.end, numbers[span.label])
                for number, document in enumerate(documents)
                for span in document.spans
            ]
        )
        fits = batch.sentence_of(spans.starts) == batch.sentence_of(spans.ends - 1)
        fits[1:] &= spans.starts[1:] >= np.maximum.accumulate(spans.ends)[:-1]
        unannotated = [
            (number, *part, numbers[label])
            for number, document in enumerate(documents)
            if document.annotated != EVERYWHERE
            for label in labels
            for part in document.unknown(label)
        ]
        doubts, spans = Spans.joined([touched(unannotated), spans.take(~fits)]), spans.take(fits)
        if not len(doubts):
            return cls(batch, spans)
        unknown = np.zeros((batch.token_count, len(labels)), bool)
        tokens = positions_of(doubts.starts, doubts.ends)
        unknown[tokens, doubts.labels.repeat(doubts.ends - doubts.starts)] = True
        unknown[positions_of(spans.starts, spans.ends)] = False
        return cls(batch, spans, unknown)

    @classmethod
    def joined(cls, parts: Sequence["Labelled"]) -> "Labelled":
        sizes = [part.batch.token_count for part in parts]
        shifts = lengths_to_bounds(np.array(sizes))[:-1].repeat([len(each.spans) for each in parts])
        spans = Spans(
            np.concatenate([part.spans.starts for part in parts]) + shifts,
            np.concatenate([part.spans.ends for part in parts]) + shifts,
            np.concatenate([part.spans.labels for part in parts]),
        )
        soft = [part.probabilities for part in parts if part.probabilities is not None]
        assert len(soft) in (0, len(parts)), "only some parts have probabilities"
        return cls(
            Batch.joined([part.batch for part in parts]),
            spans,
            _stacked([part.unknown for part in parts], sizes, False),
            _stacked([part.weights for part in parts], [len(part.batch) for part in parts], 1),
            np.concatenate(soft) if soft else None,
        )

    def select(self, sentences: np.ndarray) -> "Labelled":
        batch, edges = self.batch.select(sentences), self.batch.bounds
        firsts = np.searchsorted(self.spans.starts, edges[sentences])
        lasts = np.searchsorted(self.spans.starts, edges[sentences + 1])
        kept = self.spans.take(positions_of(firsts, lasts))
        shifts = (batch.bounds[:-1] - edges[sentences]).repeat(lasts - firsts)
        tokens = positions_of(edges[sentences], edges[sentences + 1])
        return Labelled(
            batch,
            replace(kept, starts=kept.starts + shifts, ends=kept.ends + shifts),
            None if self.unknown is None else self.unknown[tokens],
            None if self.weights is None else self.weights[sentences],
            None if self.probabilities is None else self.probabilities[tokens],
        )

    def shares_known(self) -> np.ndarray:
        """For each sentence: 0 if nobody annotated any of it, and 1 if all of it is annotated."""
        if self.unknown is None:
            return np.ones(len(self.batch))
        return (
            1 - np.add.reduceat(self.unknown.mean(1), self.batch.bounds[:-1]) / self.batch.lengths
        )

    def _is_unmarked(self) -> np.ndarray:
        return self.spans.token_labels(self.batch.token_count, -1) < 0

    def expected_counts(self, label_count: int) -> np.ndarray:
        """For each label, the spans that it would have if all were annotated for it."""
        counts = np.bincount(self.spans.labels, minlength=label_count)
        if self.unknown is None:
            return counts
        is_known = ~self.unknown[self._is_unmarked()]
        return counts * (len(is_known) + 1) / (is_known.sum(axis=0) + 1)

    def lacks_labels(self) -> np.ndarray:
        """For each sentence: whether it is annotated for some labels, and nowhere for others."""
        if self.unknown is None:
            return np.zeros(len(self.batch), bool)
        is_known, firsts = ~self.unknown & self._is_unmarked()[:, None], self.batch.bounds[:-1]
        was_sought = np.logical_or.reduceat(is_known, firsts)
        return was_sought.max(axis=1) & ~was_sought.min(axis=1)

    def unnamed(self) -> "Labelled":
        """With one label for all, for a learner that only finds the spans."""
        spans = replace(self.spans, labels=np.zeros_like(self.spans.labels))
        unknown = None if self.unknown is None else self.unknown.max(axis=1, keepdims=True)
        return Labelled(self.batch, spans, unknown, self.weights)


def _stacked(
    parts: Sequence[np.ndarray | None], sizes: Sequence[int], usual: float
) -> np.ndarray | None:
    """One under another. A part that is None has the usual value in each of its rows."""
    if (given := next((each for each in parts if each is not None), None)) is None:
        return None
    return np.concatenate(
        [
            np.full((size, *given.shape[1:]), usual, given.dtype) if part is None else part
            for part, size in zip(parts, sizes, strict=True)
        ]
    )
