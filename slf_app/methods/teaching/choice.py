"""Which raw sentences the teacher's time is best spent on."""

from collections.abc import Iterator

import numpy as np

from slf_app.compute.keys import distinct
from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job
from slf_app.methods.selection import most_instructive
from slf_app.tokens.batch import Batch

_SAMPLE_TOKENS = 8_000_000
_POOL_TOKENS = 1_500_000
_EQUALLY_ALIKE_SHARE = 0.05


def likeness(pool: Batch, labelled: Batch) -> np.ndarray:
    """For each sentence, how much commoner its words are in the labelled text than in the pool.
    The labelled text is the best sample that there is of the text to come."""
    both = Batch.joined([labelled, pool]).words
    own, others = np.split(distinct(word_keys(both.types))[1][both.ids], [labelled.token_count])
    seen = np.bincount(own, minlength=len(both.types))
    expected = np.bincount(others, minlength=len(both.types)) * len(own) / len(others)
    ratios = np.log((seen + 1) / (expected + 1))
    return np.add.reduceat(ratios[others], pool.bounds[:-1]) / np.sqrt(pool.lengths)


class Pool:
    """A sample of the raw text. Sentences are named by their numbers in it."""

    def __init__(self, job: Job) -> None:
        raw, self._seed = job.raw, job.seed
        count = max(1, raw.sentence_count * _SAMPLE_TOKENS // raw.token_count)
        self.batch = raw.sample(count, job.rng())
        self._by_likeness = np.argsort(-likeness(self.batch, job.labelled.batch), kind="stable")

    def best_first(self, student: SequenceTagger, used: np.ndarray) -> Iterator[int]:
        """By the student's doubt, by words not yet covered, and by likeness."""
        ranks = np.flatnonzero(~np.isin(self._by_likeness, used))
        numbers = self._by_likeness[ranks]
        count = np.searchsorted(self.batch.lengths[numbers].cumsum(), _POOL_TOKENS) + 1
        ranks, numbers = ranks[:count], numbers[:count]
        if len(numbers):
            worth = (ranks / len(self.batch) + _EQUALLY_ALIKE_SHARE) ** -0.5
            rng = np.random.default_rng([self._seed, len(used)])
            for each in most_instructive(student, self.batch.select(numbers), rng, worth):
                yield int(numbers[each])
