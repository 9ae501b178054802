"""Texts once they are cut, and the way back from tokens to characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.documents.corpus import Document, Sentence, TokenSpan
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
