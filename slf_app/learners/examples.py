"""What a learner is given."""

from dataclasses import dataclass

import numpy as np

from slf_app.features.channels import Channel
from slf_app.features.features import Features
from slf_app.tokens.batch import Labelled
from slf_app.tokens.tag_set import TagSet


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled sentences with their features, ready for a learner."""

    channels: list[Channel]
    bounds: np.ndarray
    tags: np.ndarray
    tag_set: TagSet

    @classmethod
    def of(cls, labelled: Labelled, features: Features, tag_set: TagSet) -> "Examples":
        batch = labelled.batch
        tags = tag_set.encode(labelled.spans, batch.token_count)
        return cls(features.channels(batch), batch.bounds, tags, tag_set)


def count_transitions(tags: np.ndarray, bounds: np.ndarray, width: int) -> np.ndarray:
    stream = np.insert(tags, bounds, width)
    pairs = stream[:-1] * (width + 1) + stream[1:]
    return np.bincount(pairs, minlength=(width + 1) ** 2).reshape(width + 1, -1).astype(np.float32)
