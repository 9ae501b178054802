"""Sources of labels beside the gold, and fitting a method's last taggers again to what they give.

A labeller's labels are `Labelled` like any others, with weights, probabilities or unknown
stretches. They are learned from, and never scored against.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from slf_app import progress
from slf_app.compute.threads import parallel_map
from slf_app.features.embedding import Embedding
from slf_app.learners.tagger import FeatureTagger, SequenceTagger, Tagger
from slf_app.methods.job import Job, Round
from slf_app.methods.pseudo_labels import fit_with
from slf_app.methods.recommended import bolder, with_swapped_copies
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Labelled


class Lesson(NamedTuple):
    title: str
    labelled: Sequence[Labelled | None]
    """For each student, all that the labeller has labelled so far. With None it stays as it is."""
    vectors: Embedding | None = None
    """What it knows of words, which carries its labels to those that it never saw."""


class Student:
    """A method's last tagger, on all labels or in one fold, as it learns from labellers."""

    def __init__(self, job: Job, last: Round, options: VocabularyOptions) -> None:
        assert isinstance(last.tagger, FeatureTagger)
        self.job, self.options, self._last = job, options, last
        self.untaught = last.tagger
        self.tagger: SequenceTagger = last.tagger
        self._latest = last
        self._silver: dict[Labeller, Labelled] = {}

    def learn(self, labeller: "Labeller", lesson: Lesson, labelled: Labelled | None) -> Round:
        """From the gold and each labeller's latest labels. SLF is counted from the latest tags."""
        if labelled is None:
            return self._latest
        self._silver[labeller] = labelled
        features, table = self.untaught.features, self._last.table
        if self._last.recount and self.tagger is not self.untaught:
            features, table = self._last.recount(self.tagger)
        if lesson.vectors:
            features = features.but(embeddings=(lesson.vectors, *features.embeddings))
        job, silver = replace(self.job, features=features), list(self._silver.values())
        if any(each.probabilities is not None for each in silver):
            tagger = self._distil(job, silver)
        else:
            tagger = fit_with(job, self.options, Labelled.joined(silver))
        self.tagger = tagger.but(mentions=self.untaught.mentions)
        self._latest = Round(self.tagger, lesson.title, table)
        return self._latest

    def _distil(self, job: Job, silver: Sequence[Labelled]) -> SequenceTagger:
        finds_spans = job.tag_set.task == "spans"
        job = with_swapped_copies(job) if finds_spans else job
        job = replace(job, labelled=self._soft(job.labelled))
        tagger = fit_with(job, self.options, Labelled.joined(list(map(self._soft, silver))))
        return bolder(tagger) if finds_spans else tagger

    def _soft(self, labelled: Labelled) -> Labelled:
        """What is unknown gets the latest tagger's probabilities, given what is known."""
        if labelled.probabilities is not None:
            return labelled
        possible = self.job.tag_set.possible(labelled)
        if labelled.unknown is None:
            return replace(labelled, probabilities=possible.astype(np.float32))
        return replace(labelled, probabilities=self.tagger.marginals(labelled.batch, possible))


@dataclass(eq=False)
class Students:
    """The one on all labels, and then those of the folds."""

    all: list[Student]
    seconds: float = 0.0
    """What the last lesson took them."""

    @property
    def held_out(self) -> Student:
        """A labeller that learns, or asks where a tagger doubts, must go by this one alone for as
        long as it teaches it. Then no score rests on labels that were learned from."""
        return self.all[-1]

    def learn(self, labeller: "Labeller", lesson: Lesson) -> list[Round]:
        progress.report(f"Learning from {labeller.name}")
        started, pairs = time.monotonic(), zip(self.all, lesson.labelled, strict=True)
        rounds = parallel_map(lambda pair: pair[0].learn(labeller, lesson, pair[1]), pairs)
        self.seconds = time.monotonic() - started
        return rounds


class Labeller(ABC):
    """It is made before the method runs, so that a fault in it costs no time."""

    name: str
    notes: Sequence[str] = ()
    """For the user, after the last round."""
    taggers: Sequence[Tagger] = ()
    """For each student, if it can be kept as a model of its own."""

    @abstractmethod
    def lessons(self, students: Students) -> Iterator[Lesson]:
        """The students have learned each lesson before the next is asked for."""


class SilverLabels(Labeller):
    """Documents that another tool has labelled already."""

    name = "the silver labels"

    def __init__(self, labelled: Labelled) -> None:
        self.labelled = labelled

    def lessons(self, students: Students) -> Iterator[Lesson]:
        yield Lesson("silver labels", [self.labelled] * len(students.all))


def taught_rounds(students: Students, labellers: Sequence[Labeller]) -> Iterator[list[Round]]:
    for labeller in labellers:
        for lesson in labeller.lessons(students):
            yield students.learn(labeller, lesson)
