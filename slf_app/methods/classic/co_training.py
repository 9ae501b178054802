"""Classic co-training (Blum and Mitchell 1998; Collins and Singer 1999): a classifier of spelling
and one of context teach each other. The run's learner finds the spans."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat

import numpy as np

from slf_app.learners.instances.detector import BIO
from slf_app.methods.classic.classification import co_train
from slf_app.methods.job import Job, Round
from slf_app.options.bootstrapping import CoTrainingOptions
from slf_app.tokens.batch import Labelled

ITERATIONS = 40


def run(job: Job, options: CoTrainingOptions) -> Iterator[Round]:
    detection, spans = None, job.labelled.spans
    if job.tag_set.task == "spans":
        unnamed = Labelled(job.labelled.batch, replace(spans, labels=np.zeros_like(spans.labels)))
        detection = Round(replace(job, labelled=unnamed, tag_set=BIO).fit())
    rounds = co_train(job, options, repeat(detection), ["spelling", "context"], "crossed")
    return islice(rounds, options.rounds_or(ITERATIONS) + 1)
