"""Silver sentences: raw ones that a method has labelled, and learns from beside the gold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slf_app.compute.ragged import positions_of
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Addition, Job
from slf_app.methods.pool import up_to
from slf_app.methods.rare_words import without_rare_words
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Labelled

_LEAST_TOKENS = 25_000


@dataclass(frozen=True, eq=False)
class Silver:
    labelled: Labelled
    reasons: Sequence[str]
    """For each span, who vouches for it."""

    def drawn(
        self, job: Job, is_useful: np.ndarray, rng: np.random.Generator, times: int = 1
    ) -> "Silver":
        """Random ones of the useful sentences: so many times the gold's tokens, or 25,000."""
        batch, starts = self.labelled.batch, self.labelled.spans.starts
        tokens = times * max(_LEAST_TOKENS, job.labelled.batch.token_count)
        chosen = up_to(tokens, rng.permutation(np.flatnonzero(is_useful)), batch.lengths)
        firsts = np.searchsorted(starts, batch.bounds)
        spans = positions_of(firsts[chosen], firsts[chosen + 1])
        return Silver(self.labelled.select(chosen), [self.reasons[each] for each in spans])

    def additions(self, job: Job, stage: str) -> list[Addition]:
        return job.additions(stage, self.labelled.batch, self.labelled.spans, self.reasons)


def fit_with(job: Job, options: VocabularyOptions, silver: Labelled) -> SequenceTagger:
    """Fit the job's learner to its gold sentences and these."""
    both = Labelled.joined([job.labelled, silver])
    examples = job.examples(job.features, both)
    return job.fit(examples=without_rare_words(job, options, examples, both.batch))
