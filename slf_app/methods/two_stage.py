"""Kozareva et al. 2005: self-training finds the spans, and co-training classifies them."""

from collections.abc import Iterator
from itertools import islice, repeat

from slf_app.learners.instances.classifier import ClassifierKind
from slf_app.methods.classification import co_train
from slf_app.methods.detection import self_train
from slf_app.methods.job import Job, Round

ITERATIONS = 40


def run(job: Job) -> Iterator[Round]:
    job.require_raw("The two-stage method")
    kinds: list[ClassifierKind] = ["nearest neighbour", "decision tree", "HMM"]
    detections = repeat(None) if job.tag_set.task == "tokens" else self_train(job)
    rounds = co_train(
        job, detections, kinds if job.options.voting == "voted" else kinds[:2], job.options.voting
    )
    return islice(rounds, job.rounds(ITERATIONS) + 1)
