"""Co-training to classify spans (Kozareva et al. 2005, figure 2 and section 5)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from slf_app.corpus.batch import Batch, Spans
from slf_app.errors import InputError
from slf_app.evaluation.scores import Scores
from slf_app.features.instances import span_rows
from slf_app.learners.instances.classifier import Classifier, Kind
from slf_app.learners.instances.two_stage import TwoStageTagger, candidates
from slf_app.methods.bootstrapping import class_scores, first_of_each, pools, quotas, unseen
from slf_app.methods.job import Addition, Job, Round


def co_train(
    job: Job, detections: Iterator[Round | None], kinds: Sequence[Kind], voting: str
) -> Iterator[Round]:
    """The first two kinds are the pair, and a third is the outside voter. Each round goes with the
    next round of detection."""
    rng, options = job.rng(), job.options
    voters, additions = _seeded(job, kinds, rng), list[Addition]()
    shares = np.bincount(voters[0].labels, minlength=voters[0].classes)
    tokens = options.span_pool * job.labelled.batch.token_count // len(job.labelled.spans)
    for number, (detection, pool) in enumerate(
        zip(detections, pools(job.raw, tokens, rng), strict=False)
    ):
        current = _round(job, detection, voters, additions)
        yield current
        spans = candidates(detection.tagger if detection else None, pool)
        rows = span_rows(pool, spans, job.triggers, job.features.gazetteers)
        beliefs = np.stack([each.probabilities(rows) for each in voters])
        # Over the rounds, not in each, so that a class too rare for one place still gets its turn.
        wanted = (
            quotas(shares, options.span_growth * (number + 1))
            - quotas(shares, options.span_growth * number)
        ).clip(0)
        new, additions = unseen(rows, voters[0].rows), []
        for labels, teachers, pupils in _lessons(beliefs.argmax(axis=2), voting):
            backing = np.take_along_axis(beliefs, labels[None, :, None].clip(0), axis=2)[..., 0]
            confidences = backing[teachers].mean(axis=0)
            order = new[np.argsort(-confidences[new], kind="stable")]
            chosen = first_of_each(
                rng.permutation(new) if options.selection == "random" else order, labels, wanted
            )
            for pupil in pupils:
                voters[pupil] = voters[pupil].plus(rows[chosen], labels[chosen])
            backers = [
                ", ".join(
                    kinds[each] for each in teachers if beliefs[each, span].argmax() == labels[span]
                )
                for span in chosen
            ]
            additions += job.additions(
                "classification",
                pool,
                replace(spans, labels=labels, confidences=confidences).take(chosen),
                backers,
            )


def _lessons(votes: np.ndarray, voting: str) -> list[tuple[np.ndarray, list[int], list[int]]]:
    """Labels for the pool (-1 where the rule gives none), who gives them, and who learns them."""
    if voting == "crossed":
        return [(votes[0], [0], [1]), (votes[1], [1], [0])]
    labels, everyone = np.where(votes[0] == votes[1], votes[0], -1), list(range(len(votes)))
    if voting == "voted":
        labels = np.where((labels < 0) & (votes[:2] == votes[2]).any(axis=0), votes[2], labels)
    return [(labels, everyone, everyone)]


def _seeded(job: Job, kinds: Sequence[Kind], rng: np.random.Generator) -> list[Classifier]:
    spans, options, classes = job.labelled.spans, job.options, len(job.tag_set.labels)
    if not len(spans):
        raise InputError("There are too few labelled spans to start co-training from. Label more.")
    if options.seed_spans:
        # Equal shares, with the rarest classes making way: the paper's 3:3:3:1 for ten seeds.
        ranks = np.argsort(np.argsort(-np.bincount(spans.labels, minlength=classes), kind="stable"))
        share = -(-options.seed_spans // classes)
        order = (
            rng.permutation(len(spans))
            if options.seed_choice == "random"
            else np.arange(len(spans))
        )
        spans = spans.take(
            np.sort(
                first_of_each(
                    order, spans.labels, (options.seed_spans - share * ranks).clip(1, share)
                )
            )
        )
    rows = span_rows(job.labelled.batch, spans, job.triggers, job.features.gazetteers)
    return [
        Classifier(kind=kind, rows=rows, labels=spans.labels.astype(np.int32), classes=classes)
        for kind in kinds
    ]


def _round(
    job: Job, detection: Round | None, voters: list[Classifier], additions: list[Addition]
) -> Round:
    tagger = TwoStageTagger.model_validate(
        {
            "tag_set": job.tag_set,
            "detector": detection and detection.tagger,
            "voters": tuple(voters),
            "triggers": job.triggers,
            "gazetteers": job.features.gazetteers,
        }
    )
    probes = {
        f"classification by {each.kind}": partial(_class_scores, tagger, each) for each in voters
    }
    if detection:
        return Round(
            tagger,
            additions=[*detection.additions, *additions],
            probes={**detection.probes, **probes},
        )
    return Round(tagger, additions=additions, probes=probes)


def _class_scores(tagger: TwoStageTagger, voter: Classifier, batch: Batch, gold: Spans) -> Scores:
    """On the true spans, so that mistakes of detection stay out of it."""
    predicted = voter.probabilities(tagger.rows(batch, gold)).argmax(axis=1)
    return class_scores(gold.labels, predicted, dict(enumerate(tagger.tag_set.labels)))
