"""What a sentence is about: the mean direction of its words' vectors, with rare words weighing
most. It tells, say, a club in a match report from the town of the same name."""

import numpy as np

from slf_app.compute.kernel import reordering_kernel
from slf_app.compute.ragged import row_numbers
from slf_app.features.channels import Channel
from slf_app.features.embedding import Embedding
from slf_app.tokens.batch import Batch

TOPIC = "topic of the sentence"
_RANK_OF_UNKNOWN = 500_000


@reordering_kernel
def _weighted_sums(
    values: np.ndarray, weights: np.ndarray, ids: np.ndarray, bounds: np.ndarray, out: np.ndarray
) -> None:
    first = values.shape[1] - out.shape[1]
    for sentence in range(len(out)):
        total = out[sentence]
        for word in ids[bounds[sentence] : bounds[sentence + 1]]:
            vector, weight = values[word, first:], weights[word]
            for column in range(len(total)):
                total[column] += weight * vector[column]


def topic_channel(batch: Batch, embedding: Embedding, values: np.ndarray) -> Channel:
    """The last columns of `values` are the embedding's vectors of the batch's types."""
    ranks = embedding.ranks(batch.words.types)
    weights = (np.log1p(np.where(ranks < 0, _RANK_OF_UNKNOWN, ranks), dtype=np.float32) - 3).clip(
        0.8
    )
    sums = np.zeros((len(batch), embedding.vectors.shape[1]), np.float32)
    _weighted_sums(values, weights, batch.words.ids, batch.bounds, sums)
    sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-6)
    none = np.zeros((len(batch), 0), np.uint64)
    return Channel(row_numbers(batch.bounds).astype(np.int32), none, none, sums)
