"""Co-training to classify spans (Kozareva et al. 2005, figure 2 and section 5)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from slf_app.errors import InputError
from slf_app.evaluation.scores import LabelCounts
from slf_app.features.instances import span_rows
from slf_app.learners.instances.classifier import Classifier, ClassifierKind
from slf_app.learners.instances.detector import TwoStageTagger, candidates
from slf_app.methods.classic.bootstrapping import class_scores, first_of_each, pools, quotas, unseen
from slf_app.methods.job import Addition, Job, Round
from slf_app.methods.pseudo_labels import with_rare_words_masked
from slf_app.options.bootstrapping import CoTrainingOptions
from slf_app.tokens.batch import Batch, Spans

_NO_LABEL = -1


class _PseudoLabels(NamedTuple):
    """Labels for a pool's spans, the voters who give them, and those who learn them."""

    labels: np.ndarray
    sources: list[int]
    recipients: list[int]

    def confidences(self, beliefs: np.ndarray) -> np.ndarray:
        spans = np.arange(len(self.labels))
        return beliefs[self.sources][:, spans, self.labels].mean(axis=0)

    def backers(self, span: int, beliefs: np.ndarray, kinds: Sequence[ClassifierKind]) -> str:
        votes = beliefs[:, span].argmax(axis=1)
        return ", ".join(kinds[each] for each in self.sources if votes[each] == self.labels[span])


def co_train(
    job: Job,
    options: CoTrainingOptions,
    detections: Iterator[Round | None],
    kinds: Sequence[ClassifierKind],
    voting: str,
) -> Iterator[Round]:
    """The first two kinds are the pair, and a third is the outside voter. Each round goes with the
    next round of detection."""
    rng = job.rng()
    voters = _seeded(job, options, kinds, rng)
    shares = np.bincount(voters[0].labels, minlength=voters[0].classes)
    pool_tokens = options.span_pool * job.labelled.batch.token_count // len(job.labelled.spans)
    steps = zip(detections, pools(job.raw, pool_tokens, rng), strict=False)
    additions: list[Addition] = []
    for number, (detection, pool) in enumerate(steps):
        yield _round(job, detection, voters, additions)
        spans = candidates(detection.tagger if detection else None, pool)
        rows = span_rows(pool, spans, job.triggers, job.features.gazetteers)
        beliefs = np.stack([each.probabilities(rows) for each in voters])
        masked = with_rare_words_masked(job, options, pool)
        rows = span_rows(masked, spans, job.triggers, job.features.gazetteers)
        new = unseen(rows, voters[0].rows)
        places = _places(shares, options.span_growth, number)
        additions = []
        for guessed in _pseudo_labels(beliefs.argmax(axis=2), voting):
            taught = replace(spans, labels=guessed.labels, confidences=guessed.confidences(beliefs))
            chosen = first_of_each(
                _ranked(options.selection, taught, new, rng), guessed.labels, places
            )
            for recipient in guessed.recipients:
                voters[recipient] = voters[recipient].plus(rows[chosen], guessed.labels[chosen])
            backers = [guessed.backers(span, beliefs, kinds) for span in chosen]
            additions += job.additions("classification", pool, taught.take(chosen), backers)


def _places(shares: np.ndarray, growth: int, number: int) -> np.ndarray:
    """Shared out over all rounds, so that a class too rare for one place still gets its turn."""
    return (quotas(shares, growth * (number + 1)) - quotas(shares, growth * number)).clip(0)


def _ranked(
    selection: str, spans: Spans, among: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    if selection == "random":
        return rng.permutation(among)
    assert spans.confidences is not None
    return among[np.argsort(-spans.confidences[among], kind="stable")]


def _pseudo_labels(votes: np.ndarray, voting: str) -> list[_PseudoLabels]:
    if voting == "crossed":
        return [_PseudoLabels(votes[0], [0], [1]), _PseudoLabels(votes[1], [1], [0])]
    labels = np.where(votes[0] == votes[1], votes[0], _NO_LABEL)
    if voting == "voted":
        settled = (labels == _NO_LABEL) & (votes[:2] == votes[2]).any(axis=0)
        labels = np.where(settled, votes[2], labels)
    everyone = list(range(len(votes)))
    return [_PseudoLabels(labels, everyone, everyone)]


def _seed_spans(job: Job, count: int, choice: str, rng: np.random.Generator) -> Spans:
    """Equal shares, with the rarest classes making way: the paper's 3:3:3:1 for ten seeds."""
    spans, classes = job.labelled.spans, len(job.tag_set.labels)
    ranks = np.argsort(np.argsort(-np.bincount(spans.labels, minlength=classes), kind="stable"))
    share = math.ceil(count / classes)
    wanted = (count - share * ranks).clip(1, share)
    at_random = choice == "random"
    order = rng.permutation(len(spans)) if at_random else np.arange(len(spans))
    return spans.take(np.sort(first_of_each(order, spans.labels, wanted)))


def _seeded(
    job: Job, options: CoTrainingOptions, kinds: Sequence[ClassifierKind], rng: np.random.Generator
) -> list[Classifier]:
    spans, classes = job.labelled.spans, len(job.tag_set.labels)
    if not len(spans):
        raise InputError("There are too few labelled spans to start co-training from. Label more.")
    if options.seed_spans:
        spans = _seed_spans(job, options.seed_spans, options.seed_choice, rng)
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


def _class_scores(
    tagger: TwoStageTagger, voter: Classifier, batch: Batch, gold: Spans
) -> LabelCounts:
    """On the true spans, so that mistakes of detection stay out of it."""
    predicted = voter.probabilities(tagger.rows(batch, gold)).argmax(axis=1)
    return class_scores(gold.labels, predicted, dict(enumerate(tagger.tag_set.labels)))
