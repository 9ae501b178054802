"""The student: the method's last tagger, fitted again to gold and silver sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app.features.embedding import Embedding
from slf_app.features.features import Features
from slf_app.features.pretrained import piece_vectors
from slf_app.learners.tagger import FeatureTagger, SequenceTagger
from slf_app.learners.transformer.encoder import Encoder
from slf_app.methods.job import Job, Round
from slf_app.methods.rare_words import rare_types, without_rare_words
from slf_app.methods.recombined import with_swapped_copies
from slf_app.methods.recommended import bolder
from slf_app.options.methods import VocabularyOptions
from slf_app.tokens.batch import Batch, Labelled


class Lesson(NamedTuple):
    labelled: Labelled
    weight: float = 1.0
    """How much each of its sentences counts."""
    soft: np.ndarray | None = None
    """Each tag's probability at each token, where the teacher gives them."""


class Student:
    def __init__(
        self, job: Job, last: Round, given: Sequence[Lesson], options: VocabularyOptions
    ) -> None:
        """`last` is the method's last round, and `given` is learned from in every fit."""
        assert isinstance(last.tagger, FeatureTagger)
        self.job, self._last, self._given, self._options = job, last, given, options
        self.untaught = last.tagger
        self.tagger: SequenceTagger = last.tagger

    def pieces_of(self, encoder: Encoder, text: Batch) -> Embedding | None:
        """Only for a tagger that reads word vectors already, so that it stays about as fast.
        Rare words have no say in which pieces are kept."""
        if {each.cut for each in self.untaught.features.embeddings} != {"n-grams"}:
            return None
        common = np.flatnonzero(~rare_types(self.job, self._options, text))
        tokenizer = encoder.cutter.definition.tobytes()
        return piece_vectors(tokenizer, encoder.table.look_up, text.words.types.take(common))

    def learn_given(self) -> Round:
        self.tagger = self._fit(self.job, self.untaught.features, self._given)
        return Round(self.tagger, "silver labels", self._last.table, taught=True, preparatory=True)

    def learn(self, lesson: Lesson, pieces: Embedding | None) -> Round:
        """SLF is counted from the latest student's tags. That and the teacher's `pieces` carry
        what it has learned to the words that the teacher never saw."""
        features, table, lessons = self.untaught.features, self._last.table, [*self._given, lesson]
        if self._last.recount and self.tagger is not self.untaught:
            features, table = self._last.recount(self.tagger)
        if pieces:
            features = features.but(embeddings=(pieces, *features.embeddings))
        if self.job.tag_set.task == "spans":
            self.tagger = bolder(self._fit(with_swapped_copies(self.job), features, lessons))
        else:
            self.tagger = self._fit(self.job, features, lessons)
        return Round(self.tagger, table=table, taught=True, preparatory=True)

    def _fit(self, job: Job, features: Features, silver: Sequence[Lesson]) -> SequenceTagger:
        lessons = [Lesson(job.labelled), *silver]
        labelled = Labelled.joined([each.labelled for each in lessons])
        examples = job.examples(features, labelled)
        examples = without_rare_words(job, self._options, examples, labelled.batch)
        sizes = [len(each.labelled.batch) for each in lessons]
        examples = replace(examples, weights=np.repeat([each.weight for each in lessons], sizes))
        if any(each.soft is not None for each in lessons):
            soft = np.concatenate([_soft(job, each) for each in lessons])
            examples = replace(examples, soft=soft)
        return job.fit(features, examples).but(mentions=self.untaught.mentions)


def _soft(job: Job, lesson: Lesson) -> np.ndarray:
    if lesson.soft is not None:
        return lesson.soft
    tags = job.tag_set.encode(lesson.labelled.spans, lesson.labelled.batch.token_count)
    return np.eye(len(job.tag_set), dtype=np.float32)[tags]
