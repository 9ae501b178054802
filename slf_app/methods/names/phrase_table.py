"""Candidates gathered by phrase, each phrase with one vector for its words and its neighbours."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from slf_app.compute.keys import KeyIndex, distinct
from slf_app.features.embedding import Embedding
from slf_app.features.span_vectors import slots_of, type_vectors
from slf_app.features.spelling import word_keys
from slf_app.features.vectors import unit
from slf_app.methods.names.candidates import is_all_capitals
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.phrases import phrase_keys

SHAPES = 4
"""A vector ends with so many numbers for the length and the letter case of its phrase."""
_EDGE_WEIGHT, _SHAPE_WEIGHT = 0.6, 0.3


def token_keys(batch: Batch) -> np.ndarray:
    """Letter case is ignored, so a name in a headline is the same phrase."""
    return word_keys(batch.words.types).take(batch.words.ids)


@dataclass(frozen=True, eq=False)
class PhraseTable:
    mentions: Spans
    """Each has the number of its phrase as its label."""
    keys: np.ndarray
    counts: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, batch: Batch, spans: Spans, embedding: Embedding) -> "PhraseTable":
        keys = phrase_keys(token_keys(batch), spans)
        firsts, phrases = distinct(keys)
        counts, types = np.bincount(phrases), type_vectors(embedding, batch)
        shares, everyone = (1 / counts[phrases]).astype(np.float32), np.arange(len(spans))
        mean = sparse.csr_matrix((shares, (phrases, everyone)), (len(firsts), len(spans)))
        words, first, last, before, after = (
            unit(mean @ slot @ types) for slot in slots_of(batch, spans)
        )
        trust = (counts / (counts + 1)).astype(np.float32)[:, None]
        parts = [words, _EDGE_WEIGHT * first, _EDGE_WEIGHT * last, trust * before, trust * after]
        vectors = unit(np.hstack([*parts, _SHAPE_WEIGHT * (mean @ _shapes(batch, spans))]))
        return cls(replace(spans, labels=phrases), keys[firsts], counts, vectors)

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)


def _shapes(batch: Batch, spans: Spans) -> np.ndarray:
    is_upper = is_all_capitals(batch.words.types)
    sizes, shouts = spans.ends - spans.starts, is_upper[batch.words.ids[spans.starts]]
    return np.column_stack([sizes == 1, sizes == 2, sizes > 2, shouts]).astype(np.float32)
