"""Classic self-training, co-training (Blum and Mitchell 1998; Collins and Singer 1999), and the two
stages of Kozareva et al. 2005: self-training finds the spans, and co-training classifies them."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat

import numpy as np

from slf_app.learners.instances.classifier import ClassifierKind
from slf_app.learners.instances.detector import BIO
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.classic.classification import co_train
from slf_app.methods.classic.detection import self_train
from slf_app.methods.job import Job, Round
from slf_app.methods.pseudo_labels import fit_with, with_labels_filled_in
from slf_app.options.bootstrapping import CoTrainingOptions, SelfTrainingOptions, TwoStageOptions
from slf_app.tokens.batch import Labelled

ITERATIONS = 40
_POOL_PER_ADDITION = 5


def self_training(job: Job, options: SelfTrainingOptions) -> Iterator[Round]:
    rng, silver, used = job.rng(), list[Labelled](), np.zeros(0, np.int64)
    count = math.ceil(len(job.labelled.batch) / options.ratio)
    at_random = options.selection == "random"
    tagger = job.fit()
    yield Round(tagger)
    for _ in range(options.rounds_or(5)):
        wanted = len(used) + count * (1 if at_random else _POOL_PER_ADDITION)
        drawn = rng.choice(
            job.raw.sentence_count, min(wanted, job.raw.sentence_count), replace=False
        )
        numbers = np.sort(drawn[~np.isin(drawn, used)][: wanted - len(used)])
        if not len(numbers):
            return
        batch = job.raw.sentences(numbers)
        pool = Labelled(batch, tagger.find(batch, confidence=True))
        chosen = np.arange(len(numbers)) if at_random else _surest(tagger, pool, count)
        added, used = pool.select(chosen), np.append(used, numbers[chosen])
        silver.append(added)
        tagger = fit_with(job, options, Labelled.joined(silver))
        voters = ["the tagger"] * len(added.spans)
        yield Round(tagger, additions=job.additions("sentences", added.batch, added.spans, voters))


def _surest(tagger: SequenceTagger, pool: Labelled, count: int) -> np.ndarray:
    """By each sentence's least sure token. Sentences without spans come last: they teach little."""
    batch = pool.batch
    confidence = np.minimum.reduceat(tagger.marginals(batch).max(axis=1), batch.bounds[:-1])
    has_span = np.bincount(batch.sentence_of(pool.spans.starts), minlength=len(batch)) > 0
    return np.sort(np.argsort(-(confidence + has_span), kind="stable")[:count])


def co_training(job: Job, options: CoTrainingOptions) -> Iterator[Round]:
    detection = None
    if job.tag_set.task == "spans":
        found = with_labels_filled_in(job).labelled.unnamed()
        detection = Round(replace(job, labelled=found, tag_set=BIO).fit())
    rounds = co_train(job, options, repeat(detection), ["spelling", "context"], "crossed")
    return islice(rounds, options.rounds_or(ITERATIONS) + 1)


def two_stage(job: Job, options: TwoStageOptions) -> Iterator[Round]:
    kinds: list[ClassifierKind] = ["nearest neighbour", "decision tree", "HMM"]
    detections = repeat(None) if job.tag_set.task == "tokens" else self_train(job, options)
    rounds = co_train(
        job, options, detections, kinds if options.voting == "voted" else kinds[:2], options.voting
    )
    return islice(rounds, options.rounds_or(ITERATIONS) + 1)
