"""What a learner is given."""

from dataclasses import dataclass, field

import numpy as np

from slf_app.features.channels import Channel
from slf_app.features.features import Features
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.tag_set import TagSet


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled sentences with their features, ready for a learner. Only the `crf` learner reads
    `weights`, `soft` and `possible`."""

    channels: list[Channel]
    batch: Batch
    """The words themselves, for a learner that reads them and not their features."""
    tags: np.ndarray
    tag_set: TagSet
    raw: RawText = field(default_factory=RawText, kw_only=True)
    """For a learner that pretrains."""
    weights: np.ndarray | None = None
    """How much each sentence counts. None is 1 for all."""
    soft: np.ndarray | None = None
    """In place of `tags`: each tag's probability at each token, over valid tag sequences."""
    possible: np.ndarray | None = None
    """[token, tag], where not all is known. Any path through these is right, and `tags` is one."""

    def __post_init__(self) -> None:
        tokens = len(self.tags)
        for name, given, shape in (
            ("weights", self.weights, (len(self.bounds) - 1,)),
            ("soft", self.soft, (tokens, len(self.tag_set))),
            ("possible", self.possible, (tokens, len(self.tag_set))),
        ):
            if given is not None and given.shape != shape:
                raise ValueError(f"{name} has the shape {given.shape}, not {shape}")
        if self.soft is not None and self.possible is not None:
            raise ValueError("labels are either soft or partly known, not both")

    @property
    def bounds(self) -> np.ndarray:
        return self.batch.bounds

    @classmethod
    def of(cls, labelled: Labelled, features: Features, tag_set: TagSet) -> "Examples":
        batch, soft = labelled.batch, labelled.probabilities
        tags, possible = tag_set.encode(labelled.spans, batch.token_count), None
        if soft is None and labelled.unknown is not None:
            possible = tag_set.possible(labelled)
            tags = possible.argmax(axis=1).astype(np.int32)
        return cls(features.channels(batch), batch, tags, tag_set, labelled.weights, soft, possible)

    def token_weights(self) -> np.ndarray:
        if self.weights is None:
            return np.ones(len(self.tags), np.float32)
        return self.weights.astype(np.float32).repeat(np.diff(self.bounds))


def count_transitions(
    tags: np.ndarray, bounds: np.ndarray, width: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """[from, to], with the edge last. `weights` has one for each sentence."""
    stream = np.insert(tags, bounds, width)
    pairs = stream[:-1] * (width + 1) + stream[1:]
    pair_weights = None if weights is None else weights.repeat(np.diff(bounds) + 1)
    counts = np.bincount(pairs, pair_weights, minlength=(width + 1) ** 2)
    return counts.reshape(width + 1, -1).astype(np.float32)
