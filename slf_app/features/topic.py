"""What a sentence is about: the mean direction of its words' vectors, with rare words weighing
most. It tells, say, a club in a match report from the town of the same name."""

import numpy as np

from slf_app.compute.kernel import plain_kernel, reordering_kernel
from slf_app.compute.lanes import CACHE_LINE, LOOKAHEAD, prefetch
from slf_app.features.channels import Channel
from slf_app.features.embedding import Embedding
from slf_app.tokens.batch import Batch

TOPIC = "topic of the sentence"
_RANK_OF_UNKNOWN = 500_000


@plain_kernel
def write_shares(values: np.ndarray, ranks: np.ndarray, out: np.ndarray) -> None:
    """What each type adds to a topic. The last columns of `values` are the types' vectors."""
    first = values.shape[1] - out.shape[1]
    for word in range(len(out)):
        rank = ranks[word] if ranks[word] >= 0 else _RANK_OF_UNKNOWN
        weight = np.float32(max(np.log1p(rank) - 3, 0.8))
        for column in range(out.shape[1]):
            out[word, column] = weight * values[word, np.uintp(first + column)]


@reordering_kernel
def _directions(
    shares: np.ndarray, rows: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's sentence, and each sentence's topic."""
    size = shares.shape[1]
    sentences, sums = np.empty(len(rows), np.int32), np.zeros((len(bounds) - 1, size), np.float32)
    for sentence in range(len(sums)):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            ahead = rows[min(token + LOOKAHEAD, len(rows) - 1)] * size
            for line in range(0, size, CACHE_LINE):
                prefetch(shares, ahead + line)
            sentences[token], row = sentence, np.uintp(rows[token])
            for column in range(size):
                sums[sentence, column] += shares[row, column]
        squares = np.float32(0)
        for column in range(size):
            squares += sums[sentence, column] * sums[sentence, column]
        scale = np.float32(1 / max(np.sqrt(squares), 1e-6))
        for column in range(size):
            sums[sentence, column] *= scale
    return sentences, sums


def topics_of(shares: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> Channel:
    """`rows` has each token's row of `shares`."""
    sentences, topics = _directions(shares, rows, bounds)
    none = np.empty((len(topics), 0), np.uint64)
    return Channel(sentences, none, none, topics)


def topic_channel(batch: Batch, embedding: Embedding, values: np.ndarray) -> Channel:
    """The last columns of `values` are the embedding's vectors of the batch's types."""
    shares = np.empty((len(values), embedding.vectors.shape[1]), np.float32)
    write_shares(values, embedding.ranks(batch.words.types), shares)
    return topics_of(shares, batch.words.ids, batch.bounds)
