"""Kozareva et al. 2005: self-training finds the spans, and co-training classifies them."""

from collections.abc import Iterator
from itertools import islice, repeat

from slf_app.learners.instances.classifier import ClassifierKind
from slf_app.methods.classic.classification import co_train
from slf_app.methods.classic.detection import self_train
from slf_app.methods.job import Job, Round
from slf_app.options.bootstrapping import TwoStageOptions

ITERATIONS = 40


def run(job: Job, options: TwoStageOptions) -> Iterator[Round]:
    kinds: list[ClassifierKind] = ["nearest neighbour", "decision tree", "HMM"]
    detections = repeat(None) if job.tag_set.task == "tokens" else self_train(job, options)
    rounds = co_train(
        job, options, detections, kinds if options.voting == "voted" else kinds[:2], options.voting
    )
    return islice(rounds, options.rounds_or(ITERATIONS) + 1)
