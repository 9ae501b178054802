"""Texts once they are cut, and the way back from tokens to characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan
from slf_app.tokens.batch import Batch, Spans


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
