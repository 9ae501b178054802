"""Self-training to find spans (Kozareva et al. 2005, section 4)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from slf_app.evaluation.scores import LabelCounts
from slf_app.features.capitals import CommonWords
from slf_app.features.instances import OWN_CAPITAL, starts_with_capital, token_rows
from slf_app.learners.instances.classifier import Classifier
from slf_app.learners.instances.detector import (
    AS_TAGGED,
    BEGIN,
    BIO,
    INSIDE,
    OUT,
    REPAIRED,
    TAG_NAMES,
    Detector,
)
from slf_app.methods.classic.bootstrapping import class_scores, first_of_each, pools, quotas, unseen
from slf_app.methods.job import Addition, Job, Round
from slf_app.methods.pseudo_labels import with_rare_words_masked
from slf_app.options.bootstrapping import TwoStageOptions
from slf_app.tokens.batch import Batch, Spans


def self_train(job: Job, options: TwoStageOptions) -> Iterator[Round]:
    rng, ratio = job.rng(), np.array(options.class_ratio)
    text = job.counted_text
    common = CommonWords.of(text, options.min_count) if options.frequency_repair else None
    classifier, additions = _seeded(job, options, ratio, rng), list[Addition]()
    capitalised = classifier.labels[classifier.rows[:, OWN_CAPITAL] == 1]
    names_have_capitals = 2 * np.count_nonzero(capitalised) > len(capitalised)
    for pool in pools(job.raw, options.pool, rng):
        detector = Detector(
            classifier=classifier,
            substitutes=options.bio_repair,
            common=common,
            repairs_anywhere=options.frequency_reach == "anywhere",
        )
        probes = {
            f"detection {each}": partial(_tag_scores, detector, each) for each in detector.stages
        }
        yield Round(detector, additions=additions, probes=probes)
        rows = token_rows(with_rare_words_masked(job, options, pool))
        tags = detector.tags(pool, REPAIRED if options.repair_pool else AS_TAGGED)
        confidences = detector.probabilities(pool).max(axis=1)
        new = unseen(rows, classifier.rows)
        new = (
            new[_plausible(pool, tags, detector)[new]]
            if options.repair_pool and names_have_capitals
            else new
        )
        surest_first = new[np.argsort(-confidences[new], kind="stable")]
        chosen = first_of_each(surest_first, tags, quotas(ratio, options.growth))
        classifier = classifier.plus(rows[chosen], tags[chosen])
        additions = _additions(job, pool, chosen, tags, confidences)


def _plausible(pool: Batch, tags: np.ndarray, detector: Detector) -> np.ndarray:
    """A tag must agree with the word's own capital, unless a repair gave it. Otherwise the I tags
    that the ratio asks for are mostly small words after a name, and the detector drifts."""
    capitals = starts_with_capital(pool.words.types).take(pool.words.ids)
    return (capitals == (tags != OUT)) | (tags != detector.tags(pool, AS_TAGGED))


def bio_tags(batch: Batch, spans: Spans) -> np.ndarray:
    return BIO.encode(replace(spans, labels=np.zeros_like(spans.labels)), batch.token_count)


def _seeded(
    job: Job, options: TwoStageOptions, ratio: np.ndarray, rng: np.random.Generator
) -> Classifier:
    batch = job.labelled.batch
    tags, seeds = bio_tags(batch, job.labelled.spans), np.arange(batch.token_count)
    if job.labelled.unknown is not None:
        seeds = seeds[~job.labelled.unknown.any(axis=1)]
    if options.seed_tokens:
        order = rng.permutation(seeds) if options.seed_choice == "random" else seeds
        seeds = first_of_each(order, tags, quotas(ratio, options.seed_tokens).clip(1))
    return Classifier(
        kind="nearest neighbour", rows=token_rows(batch)[seeds], labels=tags[seeds], classes=3
    )


def _tag_scores(detector: Detector, stage: str, batch: Batch, gold: Spans) -> LabelCounts:
    """The paper's measure: B and I are scored token by token."""
    return class_scores(
        bio_tags(batch, gold), detector.tags(batch, stage), {BEGIN: "B", INSIDE: "I"}
    )


def _additions(
    job: Job, pool: Batch, chosen: np.ndarray, tags: np.ndarray, confidences: np.ndarray
) -> list[Addition]:
    known, truth = job.hidden.look_up(pool)
    right = bio_tags(pool, truth) == tags
    return [
        Addition(
            "detection",
            pool.in_context(token, token + 1),
            TAG_NAMES[tags[token]],
            float(confidences[token]),
            "nearest neighbour",
            bool(right[token]) if known[token] else None,
        )
        for token in chosen.tolist()
    ]
