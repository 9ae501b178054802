"""Find the spans, and then classify them, as Kozareva et al. 2005 do, but with learners that read
word vectors. Both stages self-train on what the phrases' votes settle."""

from collections.abc import Iterator
from dataclasses import replace

from slf_app.evaluation.scores import LabelCounts
from slf_app.learners.instances import logistic
from slf_app.learners.instances.logistic import LogisticTagger
from slf_app.learners.linear import LinearTagger
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.classic import procedures as classic
from slf_app.methods.classic.bootstrapping import class_scores
from slf_app.methods.job import Addition, Fitter, Job, Round
from slf_app.methods.pseudo_labels import (
    fit_with,
    nudged,
    pool_of,
    with_labels_filled_in,
    with_rare_words_masked,
)
from slf_app.methods.recommended import with_word_vectors
from slf_app.methods.self_training import outside_probabilities, vote
from slf_app.options.bootstrapping import TwoStageOptions
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.schemes import UNNAMED
from slf_app.tokens.tag_set import TagSet

ROUNDS = 1
_DETECTOR = Fitter("crf", CrfOptions(l2=0.4))
_EDGES = TagSet(labels=(UNNAMED,), scheme="iobes")


def run(job: Job, options: TwoStageOptions) -> Iterator[Round]:
    job.raw.require("The two-stage method")
    job = with_labels_filled_in(job)
    if options.classic or job.tag_set.task == "tokens":  # there is then nothing to find
        return classic.two_stage(job, options)
    if not len(job.labelled.spans) or (richer := with_word_vectors(job, options)) is job:
        return classic.two_stage(job, options)
    return _rounds(richer, options)


def _rounds(job: Job, options: TwoStageOptions) -> Iterator[Round]:
    finding = replace(job, labelled=job.labelled.unnamed(), tag_set=_EDGES, learner=_DETECTOR)
    tagger = _with_classifier(job, finding.fit(), job.labelled)
    yield _round(tagger, [])
    pool, rng = pool_of(job, options.pool_tokens), job.rng()
    for _ in range(options.rounds_or(ROUNDS)):
        bold = nudged(tagger.detector, finding.labelled, pool)
        found = tagger.but(detector=bold).find(pool, confidence=True)
        outside = outside_probabilities(bold, pool)
        voted, is_useful = vote(pool, found, outside, len(job.tag_set.labels))
        if not is_useful.any():
            return
        silver = voted.drawn(job, is_useful, rng)
        added = silver.labelled
        detector = fit_with(finding, options, added.unnamed())
        masked = replace(added, batch=with_rare_words_masked(job, options, added.batch))
        tagger = _with_classifier(job, detector, Labelled.joined([job.labelled, masked]))
        yield _round(tagger, silver.additions(job, "sentences"))


def _with_classifier(job: Job, detector: SequenceTagger, labelled: Labelled) -> LogisticTagger:
    assert isinstance(detector, LinearTagger)
    return logistic.fit(detector, labelled, job.tag_set, (*job.triggers, *job.features.gazetteers))


def _round(tagger: LogisticTagger, additions: list[Addition]) -> Round:
    def classification(batch: Batch, gold: Spans) -> LabelCounts:
        """On the true spans, so that mistakes of detection stay out of it."""
        predicted = tagger.probabilities(batch, gold).argmax(axis=1)
        return class_scores(gold.labels, predicted, dict(enumerate(tagger.tag_set.labels)))

    return Round(tagger, additions=additions, probes={"classification": classification})
