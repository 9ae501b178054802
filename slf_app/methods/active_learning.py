"""Simulated active learning: the labelled corpus is the pool, and its labels play the annotator."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from slf_app.methods.job import Job, Round
from slf_app.methods.recommended import with_word_vectors
from slf_app.methods.selection import most_instructive
from slf_app.options.methods import ActiveLearningOptions

_FIRST_SHARE = 1 / 32


def run(job: Job, options: ActiveLearningOptions) -> Iterator[Round]:
    job, rng = with_word_vectors(job, options), job.rng()
    pool, tagger = job.labelled, None
    is_labelled, lengths = np.zeros(len(pool.batch), bool), pool.batch.lengths
    budget = min(options.label_budget, pool.batch.token_count)
    for goal in np.geomspace(budget, budget * _FIRST_SHARE, options.rounds_or(15) + 1)[::-1]:
        rest, tokens = np.flatnonzero(~is_labelled), int(lengths[is_labelled].sum())
        if not len(rest):
            return
        order: Iterable[int] = rng.permutation(len(rest))
        if tagger and options.strategy == "doubt":
            order = most_instructive(tagger, pool.batch.select(rest), rng)
        for position in order:
            is_labelled[rest[position]] = True
            tokens += int(lengths[rest[position]])
            if tokens >= goal:
                break
        tagger = replace(job, labelled=pool.select(np.flatnonzero(is_labelled))).fit()
        yield Round(tagger, labelled_tokens=tokens)
