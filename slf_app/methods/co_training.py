"""Co-training (Blum and Mitchell 1998) of two taggers whose views really differ. One reads how the
words are spelled, and is the model. The other reads how they are used in the raw text."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.classic import procedures as classic
from slf_app.methods.job import Fitter, Job, Round
from slf_app.methods.pseudo_labels import Silver, fit_with, nudged, pool_of
from slf_app.methods.recommended import with_word_vectors
from slf_app.options.bootstrapping import CoTrainingOptions
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Batch, Labelled

ROUNDS = 2
_SURE = 0.8
_USAGE_LEARNER = Fitter("crf", CrfOptions(l2=0.4))


def run(job: Job, options: CoTrainingOptions) -> Iterator[Round]:
    job.raw.require("Co-training")
    if options.classic or (richer := with_word_vectors(job, options)) is job:
        return classic.co_training(job, options)
    features = richer.features.but(spelling="words-caps", topic=False)
    return _rounds(job, replace(job, features=features, learner=_USAGE_LEARNER), options)


def _rounds(spelling: Job, usage: Job, options: CoTrainingOptions) -> Iterator[Round]:
    by_spelling = spelling.fit()
    yield Round(by_spelling)
    pool, rng = pool_of(spelling, options.pool_tokens), spelling.rng()
    by_usage, additions, lessons = usage.fit(), [], list[Labelled]()
    for number in range(options.rounds_or(ROUNDS)):
        if number:  # the spelling view has nothing to teach before it has learned
            lesson, is_sure = _lesson(spelling, by_spelling, pool, "the spelling view")
            lesson = lesson.drawn(usage, is_sure, rng)
            by_usage = fit_with(usage, options, lesson.labelled)
            additions = lesson.additions(usage, "to the usage view")
        lesson, _ = _lesson(usage, by_usage, pool, "the usage view")
        lesson = lesson.drawn(spelling, np.ones(len(pool), bool), rng, times=2)
        lessons = [*lessons[-1:], lesson.labelled]
        by_spelling = fit_with(spelling, options, Labelled.joined(lessons))
        taught = lesson.additions(spelling, "to the spelling view")
        yield Round(by_spelling, additions=[*additions, *taught])


def _lesson(job: Job, tagger: SequenceTagger, pool: Batch, view: str) -> tuple[Silver, np.ndarray]:
    """The pool as one view labels it, and for each sentence whether it is sure of every token."""
    bold = nudged(tagger, job.labelled, pool)
    spans, sureness = bold.find(pool, confidence=True), bold.marginals(pool).max(axis=1)
    is_sure = np.minimum.reduceat(sureness, pool.bounds[:-1]) > _SURE
    return Silver(Labelled(pool, spans), [view] * len(spans)), is_sure
