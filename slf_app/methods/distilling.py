"""Fitting the fast tagger again, to a labeller's labels beside the gold ones."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from slf_app import progress
from slf_app.compute.threads import parallel_map
from slf_app.errors import InputError
from slf_app.features.embedding import Embedding
from slf_app.features.features import Features
from slf_app.features.pretrained import piece_vectors
from slf_app.learners.tagger import FeatureTagger, SequenceTagger
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger
from slf_app.methods.fine_tuned import fetched, fine_tuned
from slf_app.methods.job import Job, Round
from slf_app.methods.rare_words import rare_types, without_rare_words
from slf_app.methods.recommended import bolder, with_swapped_copies
from slf_app.methods.teacher import Lesson, Notebook, Pool, Teacher
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import FineTuningOptions, TeachingOptions
from slf_app.tokens.batch import Batch, Labelled

_CUT_SHORT = "The teacher's fine-tuning ran out of time. With more minutes it would teach better."
_SILVER_WEIGHT = 0.3
_TUNING_SHARE = 0.5
_SHARES_OF_TIME_LEFT = (0.08, 0.22, 1.0)  # every round fits the students anew, so more would cost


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


def run(
    jobs: Sequence[Job], earlier: Iterator[list[Round]], options: TrainOptions
) -> Iterator[list[Round]]:
    teaching, silver = options.part(TeachingOptions), jobs[0].silver
    if teaching.teacher and not jobs[0].raw.shards:
        raise InputError("A teacher needs raw text to label. Add some (--unlabeled FILE).")
    # First, so that a wrong name costs no time.
    encoder = fetched(teaching.teacher, jobs[0]) if teaching.teacher else None
    for rounds in earlier:
        yield [replace(each, preparatory=True) for each in rounds]
    given = (Lesson(silver, teaching.silver_weight or _SILVER_WEIGHT),) if silver else ()
    students = [
        Student(job, last, given, options.part(VocabularyOptions))
        for job, last in zip(jobs, rounds, strict=True)
    ]
    if given:
        progress.report("Learning from the silver labels")
        yield parallel_map(Student.learn_given, students)
    if encoder:
        yield from _taught(students, encoder, teaching, options.part(FineTuningOptions))


def _taught(
    students: list[Student], encoder: Encoder, options: TeachingOptions, tuning: FineTuningOptions
) -> Iterator[list[Round]]:
    """One encoder teaches all. It sees only the fold's labels, so the held-out score is honest."""
    job, allowed = students[-1].job, 60 * options.minutes
    notebook = Notebook(job.checkpoints.draft("notebook"), encoder.head.shape[1])
    started, for_tuning = time.monotonic(), allowed * _TUNING_SHARE
    encoder = fine_tuned(encoder, job, tuning, "Fine-tuning the teacher", for_tuning)
    note = _CUT_SHORT if time.monotonic() - started >= for_tuning else ""
    pool = Pool(job)
    teacher = Teacher(encoder, pool.batch, notebook)
    pieces = students[-1].pieces_of(encoder, pool.batch)
    teachers = [TransformerTagger.of(encoder, each.untaught) for each in students]
    tokens, cost_a_token = 0, 0.0
    for number, share in enumerate(_SHARES_OF_TIME_LEFT):
        if number == notebook.finished_rounds:
            wanted = pool.best_first(students[-1].tagger, notebook.sentences(number))
            teacher.label(wanted, (allowed - notebook.seconds) * share, cost_a_token)
        labelled_before, tokens = tokens, pool.batch.lengths[notebook.sentences(number)].sum()
        if tokens == labelled_before:
            continue
        progress.report("Learning from the teacher")
        started, lessons = time.monotonic(), [teacher.lesson(number, each) for each in teachers]
        pairs = zip(students, lessons, strict=True)
        rounds = parallel_map(lambda pair: Student.learn(*pair, pieces), pairs)
        cost_a_token = (time.monotonic() - started) / tokens
        yield [
            replace(each, title=f"taught {tokens:,} tokens", teacher=own, note=note)
            for each, own in zip(rounds, teachers, strict=True)
        ]
