"""The student: the method's last tagger, fitted again to gold and silver sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app.features.features import Features
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job
from slf_app.methods.rare_words import without_rare_words
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Labelled


class Lesson(NamedTuple):
    labelled: Labelled
    weight: float = 1.0
    """How much each of its sentences counts."""
    soft: np.ndarray | None = None
    """Each tag's probability at each token, where the teacher gives them."""


def fit_student(
    job: Job, features: Features, lessons: Sequence[Lesson], options: VocabularyOptions
) -> SequenceTagger:
    lessons = [Lesson(job.labelled), *lessons]
    labelled = Labelled.joined([each.labelled for each in lessons])
    examples = without_rare_words(job, options, job.examples(features, labelled), labelled.batch)
    sizes = [len(each.labelled.batch) for each in lessons]
    examples = replace(examples, weights=np.repeat([each.weight for each in lessons], sizes))
    if any(each.soft is not None for each in lessons):
        examples = replace(examples, soft=np.concatenate([_soft(job, each) for each in lessons]))
    return job.fit(features, examples)


def _soft(job: Job, lesson: Lesson) -> np.ndarray:
    if lesson.soft is not None:
        return lesson.soft
    tags = job.tag_set.encode(lesson.labelled.spans, lesson.labelled.batch.token_count)
    return np.eye(len(job.tag_set), dtype=np.float32)[tags]
