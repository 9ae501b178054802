"""The rounds that follow a method's own when there is a teacher, or a file of silver labels."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from slf_app import progress
from slf_app.compute.threads import parallel_map
from slf_app.errors import InputError
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger
from slf_app.methods.fine_tuned import fetched, fine_tuned
from slf_app.methods.job import Job, Round
from slf_app.methods.teaching.choice import Pool
from slf_app.methods.teaching.notebook import Notebook
from slf_app.methods.teaching.student import Lesson, Student
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import FineTuningOptions, TeachingOptions

_CUT_SHORT = "The teacher's fine-tuning ran out of time. With more minutes it would teach better."
_SILVER_WEIGHT = 0.3
_TUNING_SHARE = 0.5
_SHARES_OF_TIME_LEFT = (0.08, 0.22, 1.0)  # every round fits the students anew, so more would cost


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
    from slf_app.methods.teaching.teacher import Teacher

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
