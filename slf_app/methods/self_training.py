"""Self-training. A sentence that the tagger is sure of teaches it nothing. It learns from those
where it doubts a span, and the other mentions of that phrase settle the doubt."""

from collections.abc import Iterator

from slf_app.methods.classic import self_training as classic
from slf_app.methods.job import Job, Round
from slf_app.methods.nudging import nudged
from slf_app.methods.phrase_vote import outside_probabilities, vote
from slf_app.methods.pool import pool_of
from slf_app.methods.silver import fit_with
from slf_app.options.bootstrapping import SelfTrainingOptions

ROUNDS = 1  # a second one helps where few spans are found, and costs a little elsewhere


def run(job: Job, options: SelfTrainingOptions) -> Iterator[Round]:
    job.raw.require("Self-training")
    return classic.run(job, options) if options.classic else _rounds(job, options)


def _rounds(job: Job, options: SelfTrainingOptions) -> Iterator[Round]:
    tagger = job.fit()
    yield Round(tagger)
    pool, rng = pool_of(job, options.pool_tokens), job.rng()
    for _ in range(options.rounds_or(ROUNDS)):
        bold = nudged(tagger, job.labelled, pool)
        found, outside = bold.find(pool, confidence=True), outside_probabilities(bold, pool)
        voted, is_useful = vote(pool, found, outside, len(job.tag_set.labels))
        if not is_useful.any():
            return
        silver = voted.drawn(job, is_useful, rng)  # afresh, so that mistakes do not pile up
        tagger = fit_with(job, options, silver.labelled)
        yield Round(tagger, additions=silver.additions(job, "sentences"))
