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
from slf_app.features.pretrained import PieceSource, piece_vectors
from slf_app.learners.mentions import MentionWeights
from slf_app.learners.tagger import FeatureTagger, SequenceTagger, Tagger
from slf_app.methods.job import Job, Round
from slf_app.methods.noise import corrections
from slf_app.methods.pseudo_labels import filled_in, fit_with, rare_types
from slf_app.methods.recommended import (
    ENOUGH_TOKENS,
    MOST_COPIES,
    bolder,
    with_swapped_copies,
    with_word_vectors,
)
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.recombining import with_spans_swapped


class Lesson(NamedTuple):
    title: str
    labelled: Sequence[Labelled | None]
    """For each student, all that the labeller has labelled so far. With None it stays as it is."""
    vectors: Embedding | None = None
    """What it knows of words, which carries its labels to those that it never saw."""


class Student:
    """A method's last tagger, on all labels or in one fold, as it learns from labellers."""

    def __init__(
        self, job: Job, last: Round, options: VocabularyOptions, has_gold: bool = True
    ) -> None:
        """Without gold, the job's labels are a labeller's, which will teach them again."""
        assert isinstance(last.tagger, FeatureTagger)
        self._gold = job.labelled if has_gold else job.labelled.select(np.zeros(0, np.int64))
        self.job, self.options, self._last = job, options, last
        self.untaught = last.tagger
        self.tagger: SequenceTagger = last.tagger
        self._latest = last
        self._silver: dict[Labeller, Labelled] = {}

    def vectors_of(self, pieces: PieceSource, text: Batch) -> Embedding | None:
        """A labeller's word pieces, but only for a tagger that reads word vectors already, so that
        it stays about as fast. Rare words have no say in which pieces are kept."""
        cuts = {each.cut for each in self.untaught.features.embeddings}
        if not cuts or "word pieces" in cuts:
            return None
        common = np.flatnonzero(~rare_types(self.job, self.options, text))
        return piece_vectors(pieces, text.words.types.take(common))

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
        job = replace(self.job, features=features, labelled=self._gold)
        silver = list(self._silver.values())
        if any(each.weights is None for each in silver):  # a teacher's
            self.tagger = self._distil(job, silver).but(mentions=self.untaught.mentions)
        else:
            self.tagger = self._fit_weighted(job, silver)
        self._latest = Round(self.tagger, lesson.title, table)
        return self._latest

    def _fit_weighted(self, job: Job, silver: Sequence[Labelled]) -> SequenceTagger:
        """Silver counts as it would alone, and gold for more. Were silver to count for less, a
        little gold would in effect raise the penalty on it, and lower the score."""
        parts, finds_spans = [job.labelled, *silver], job.tag_set.task == "spans"
        weights = [np.ones(len(x.batch)) if x.weights is None else x.weights for x in parts]
        unit = max(each.max() for each in weights[1:])
        parts = [replace(x, weights=own / unit) for x, own in zip(parts, weights, strict=True)]
        tokens = sum(each.batch.token_count for each in parts)
        copies = min(MOST_COPIES, ENOUGH_TOKENS // tokens) * finds_spans
        is_soft = any(each.probabilities is not None for each in silver)

        def grown(part: Labelled) -> Labelled:
            swapped, rng = [], job.rng()
            if copies and len(part.spans):
                whole = filled_in(part, self.tagger) if part.lacks_labels().any() else part
                swapped = [with_spans_swapped(whole, rng) for _ in range(copies)]
            return Labelled.joined([self._soft(x) if is_soft else x for x in (part, *swapped)])

        gold, *rest = map(grown, parts)
        tagger = fit_with(replace(job, labelled=gold), self.options, Labelled.joined(rest))
        if not finds_spans:
            return tagger
        # A few gold sentences are too few to show how a document repeats its names.
        plain = Labelled.joined([Labelled(each.batch, each.spans) for each in parts])
        mentions = MentionWeights.of(plain, len(job.tag_set.labels))
        return (bolder(tagger) if copies and not is_soft else tagger).but(mentions=mentions)

    def _distil(self, job: Job, silver: Sequence[Labelled]) -> SequenceTagger:
        finds_spans = job.tag_set.task == "spans"
        job = with_swapped_copies(job) if finds_spans and len(job.labelled.batch) else job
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

    def __init__(
        self, labelled: Labelled, title: str = "silver labels", corrects: bool = True
    ) -> None:
        self.labelled, self._title, self._corrects = labelled, title, corrects

    def lessons(self, students: Students) -> Iterator[Lesson]:
        student, is_sound = students.held_out, True
        if self._corrects:
            progress.report("Checking the model's labels")
            job = with_word_vectors(student.job, student.options)
            for believed, rates in corrections(job, self.labelled):
                self.notes, is_sound = [rates.in_words()], False
                yield Lesson(f"{self._title}, corrected", [believed] * len(students.all))
        if is_sound:
            yield Lesson(self._title, [self.labelled] * len(students.all))


def taught_rounds(students: Students, labellers: Sequence[Labeller]) -> Iterator[list[Round]]:
    for labeller in labellers:
        for lesson in labeller.lessons(students):
            yield students.learn(labeller, lesson)
