"""A learner that reads words, not features: each word gets the tag that it had most often."""

from collections import Counter
from typing import Literal

import numpy as np

from slf_app.learners.lattice import Lattice
from slf_app.learners.tagger import SequenceTagger
from slf_app.options.base import OptionSet, option
from slf_app.options.registry import Learner


class Options(OptionSet):
    sightings: int = option(1, "Sightings", "How often a word must be seen.", group="Tagger", ge=1)


class Memory(SequenceTagger):
    kind: Literal["memory"] = "memory"
    tags: dict[str, int]

    def lattice(self, batch):
        tags = [self.tags.get(word, 0) for word in batch.tokens(0, batch.token_count)]
        return Lattice.of_emissions(np.eye(len(self.tag_set))[tags], batch.bounds)


def fit(examples, features, options):
    words = examples.batch.tokens(0, len(examples.tags))
    seen = Counter(zip(words, examples.tags.tolist(), strict=True)).most_common()
    return Memory(
        tag_set=examples.tag_set,
        transitions=np.zeros((len(examples.tag_set) + 1,) * 2, np.float32),
        tags=dict(pair for pair, count in reversed(seen) if count >= options.sightings),
    )


LEARNER = Learner("Memory", "toy_learner:fit", Options, {"memory": "toy_learner:Memory"})
