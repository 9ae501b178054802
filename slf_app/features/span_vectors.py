"""Spans as word vectors: those of their own words, and those of their neighbours."""

import numpy as np
from scipy import sparse

from slf_app.compute.ragged import positions_of
from slf_app.features.embedding import Embedding
from slf_app.features.vectors import unit
from slf_app.tokens.batch import Batch, Spans

SLOTS = ("all words", "first word", "last word", "word before", "word after")


def type_vectors(embedding: Embedding, batch: Batch) -> np.ndarray:
    """Of length 1, with a last row of zeros for what lies past a sentence's edge."""
    return np.pad(unit(embedding.look_up(batch.words.types)), [(0, 1), (0, 0)])


def slots_of(batch: Batch, spans: Spans) -> list[sparse.csr_matrix]:
    """For each of SLOTS, the matrix that takes `type_vectors` to the spans' vectors."""
    ids, edge, everyone = batch.words.ids, len(batch.words.types), np.arange(len(spans))
    is_edge = np.zeros(batch.token_count + 1, bool)
    is_edge[batch.bounds] = True

    def means(owners: np.ndarray, types: np.ndarray) -> sparse.csr_matrix:
        weights = (1 / np.bincount(owners)[owners]).astype(np.float32)
        return sparse.csr_matrix((weights, (owners, types)), (len(spans), edge + 1))

    lengths, after = spans.ends - spans.starts, ids.take(spans.ends, mode="clip")
    return [
        means(everyone.repeat(lengths), ids[positions_of(spans.starts, spans.ends)]),
        means(everyone, ids[spans.starts]),
        means(everyone, ids[spans.ends - 1]),
        means(everyone, np.where(is_edge[spans.starts], edge, ids[spans.starts - 1])),
        means(everyone, np.where(is_edge[spans.ends], edge, after)),
    ]
