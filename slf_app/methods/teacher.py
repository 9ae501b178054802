"""A fine-tuned encoder that labels raw sentences against the clock."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slf_app import progress, stored
from slf_app.compute.keys import distinct
from slf_app.compute.ragged import lengths_to_bounds, positions_of
from slf_app.errors import InputError
from slf_app.features.pretrained import PieceSource
from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger
from slf_app.methods.fine_tuned import caught_up, fetched, fine_tuned
from slf_app.methods.job import Job
from slf_app.methods.labellers import Labeller, Lesson, Students
from slf_app.methods.selection import most_instructive
from slf_app.options.transformer import FineTuningOptions, TeachingOptions
from slf_app.tokens.batch import Batch, Labelled

if TYPE_CHECKING:
    from slf_app.learners.transformer.network import Network

_CUT_SHORT = "The teacher's fine-tuning ran out of time. With more minutes it would teach better."
_ON_ALL_LABELS = ", by a teacher of all labels; held-out as before"
_TUNING_SHARE = 0.5
_CATCH_UP_SHARE = 0.3  # of the time that is left for the last round, at most
_SHARES_OF_TIME_LEFT = (0.08, 0.22, 1.0)  # every round fits the students anew, so more would cost
_SAMPLE_TOKENS = 8_000_000
_POOL_TOKENS = 1_500_000
_EQUALLY_ALIKE_SHARE = 0.05


def likeness(pool: Batch, labelled: Batch) -> np.ndarray:
    """For each sentence, how much commoner its words are in the labelled text than in the pool.
    The labelled text is the best sample that there is of the text to come."""
    both = Batch.joined([labelled, pool]).words
    own, others = np.split(distinct(word_keys(both.types))[1][both.ids], [labelled.token_count])
    seen = np.bincount(own, minlength=len(both.types))
    expected = np.bincount(others, minlength=len(both.types)) * len(own) / len(others)
    ratios = np.log((seen + 1) / (expected + 1))
    return np.add.reduceat(ratios[others], pool.bounds[:-1]) / np.sqrt(pool.lengths)


class Candidates:
    """A sample of the raw text. Sentences are named by their numbers in it."""

    def __init__(self, job: Job, has_gold: bool = True) -> None:
        """Without gold, only the user's choice of files says what the text to come is like. So a
        small file is not lost beside a large one: its sentences count for more."""
        raw, self._seed = job.raw, job.seed
        count = max(1, raw.sentence_count * _SAMPLE_TOKENS // raw.token_count)
        numbers = raw.drawn(count, job.rng())
        self.batch = raw.sentences(numbers)
        if has_gold:
            self._order = np.argsort(-likeness(self.batch, job.labelled.batch), kind="stable")
            crowds = np.arange(len(numbers)) / len(numbers) + _EQUALLY_ALIKE_SHARE
        else:
            sizes = raw.file_sizes(numbers)
            self._order = np.argsort(job.rng().random(len(numbers)) * sizes)
            crowds = sizes[self._order]
        self._worths = crowds**-0.5

    def best_first(self, student: SequenceTagger, used: np.ndarray) -> Iterator[int]:
        """By the student's doubt, by words not yet covered, and by likeness."""
        ranks = np.flatnonzero(~np.isin(self._order, used))
        numbers = self._order[ranks]
        count = np.searchsorted(self.batch.lengths[numbers].cumsum(), _POOL_TOKENS) + 1
        ranks, numbers = ranks[:count], numbers[:count]
        if len(numbers):
            rng = np.random.default_rng([self._seed, len(used)])
            pool = self.batch.select(numbers)
            for each in most_instructive(student, pool, rng, self._worths[ranks]):
                yield int(numbers[each])


_SECONDS_BETWEEN_SAVES = 30.0


class _Page(stored.Stored):
    sentences: stored.CountArray
    emissions: stored.HalfMatrix


class _Saved(stored.Stored):
    pages: tuple[_Page, ...] = ()
    round_ends: tuple[int, ...] = ()
    seconds: float = 0.0


class TeacherLog:
    """What the teacher has labelled, and the time that teaching has taken. Both depend on the
    clock, so a cut-off run cannot work them out again: it reads them back."""

    def __init__(self, path: Path | None, tags: int) -> None:
        saved = _Saved()
        if path:
            with suppress(InputError):
                saved = stored.load(_Saved, path)
        blank = _Page(sentences=np.zeros(0, np.int64), emissions=np.zeros((0, tags), np.float16))
        self._path, self._pages = path, list(saved.pages or [blank])
        self._round_ends = list(saved.round_ends)
        self._started, self._saved = time.monotonic() - saved.seconds, saved.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def finished_rounds(self) -> int:
        return len(self._round_ends)

    def _until(self, last_round: int) -> list[_Page]:
        is_finished = last_round < self.finished_rounds
        return self._pages[: self._round_ends[last_round]] if is_finished else self._pages

    def sentences(self, last_round: int) -> np.ndarray:
        return np.concatenate([each.sentences for each in self._until(last_round)])

    def labels(self, last_round: int, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each of those sentences once, and the encoder's latest emissions for their tokens."""
        sentences = self.sentences(last_round)
        emissions = np.concatenate([each.emissions for each in self._until(last_round)])
        latest = np.sort(len(sentences) - 1 - np.unique(sentences[::-1], return_index=True)[1])
        bounds = lengths_to_bounds(lengths[sentences])
        return sentences[latest], emissions[positions_of(bounds[latest], bounds[latest + 1])]

    def add(self, sentences: np.ndarray, emissions: np.ndarray) -> None:
        self._pages.append(_Page(sentences=sentences, emissions=emissions.astype(np.float16)))
        if self.seconds - self._saved >= _SECONDS_BETWEEN_SAVES:
            self._save()

    def finish_round(self) -> None:
        self._round_ends.append(len(self._pages))
        self._save()

    def _save(self) -> None:
        self._saved = self.seconds
        if self._path:
            saved = _Saved(pages=self._pages, round_ends=self._round_ends, seconds=self._saved)
            stored.save(saved, self._path)


_PAGE_TOKENS = {"cpu": 4_000, "mps": 15_000, "cuda": 50_000}
_TRIAL_TOKENS = 1_000
MOST_TOKENS = 4_000_000  # this bounds the student's memory


class Teacher(Labeller):
    """One encoder, fine-tuned on the fold's labels, teaches all students. For the last round it
    learns the held-out labels too, and then teaches only the student that is not scored."""

    name = "the teacher"

    def __init__(
        self, job: Job, options: TeachingOptions, tuning: FineTuningOptions, layers: int = 1
    ) -> None:
        """The teachers of a nested run's `layers` take turns, and share the minutes."""
        if not job.raw.shards:
            raise InputError("A teacher needs raw text to label. Add some (--unlabeled FILE).")
        self._encoder, self._tuning = fetched(str(options.teacher), job), tuning
        self._seconds, self._layers = 60 * options.minutes, layers

    def lessons(self, students: Students) -> Iterator[Lesson]:
        student, job = students.held_out, students.held_out.job
        log = TeacherLog(job.checkpoints.path("teacher", job.labelled), self._encoder.head.shape[1])
        encoder, pool = self._tuned(job), Candidates(job)
        pieces = PieceSource(encoder.cutter.definition.tobytes(), encoder.table.look_up)
        network, vectors = _network(encoder, pool.batch), student.vectors_of(pieces, pool.batch)
        taggers = [TransformerTagger.of(encoder, each.untaught) for each in students.all]
        self.taggers, taught, cost_a_token = taggers, 0, 0.0
        for number, share in enumerate(_SHARES_OF_TIME_LEFT):
            is_last, left = number + 1 == len(_SHARES_OF_TIME_LEFT), self._seconds - log.seconds
            has_time = left > 0 or number < log.finished_rounds
            if on_all_labels := is_last and len(taggers) > 1 and has_time:
                student, seconds = students.all[0], max(left * _CATCH_UP_SHARE / self._layers, 1e-3)
                encoder = caught_up(encoder, student.job, self._tuning, seconds)
                network = _network(encoder, pool.batch)
                taggers[0] = TransformerTagger.of(encoder, student.untaught)
            if number == log.finished_rounds:
                used = log.sentences(number)
                wanted = pool.best_first(student.tagger, used)
                wanted = chain(wanted, used.tolist()) if on_all_labels else wanted
                seconds = (self._seconds - log.seconds) * share / self._layers
                _label(network, pool.batch, wanted, log, seconds, cost_a_token)
            if len(log.sentences(number)) > taught:
                taught, started = len(log.sentences(number)), time.monotonic()
                sentences, emissions = log.labels(number, pool.batch.lengths)
                batch = pool.batch.select(sentences)
                labelled = [
                    None if fold and on_all_labels else _soft_labels(each, batch, emissions)
                    for fold, each in enumerate(taggers)
                ]
                title, seconds = f"taught {batch.token_count:,} tokens", time.monotonic() - started
                yield Lesson(title + _ON_ALL_LABELS * on_all_labels, labelled, vectors)
                cost_a_token = (seconds + students.seconds) / batch.token_count

    def _tuned(self, job: Job) -> Encoder:
        started, seconds = time.monotonic(), self._seconds * _TUNING_SHARE / self._layers
        encoder = fine_tuned(self._encoder, job, self._tuning, "Fine-tuning the teacher", seconds)
        self.notes = [_CUT_SHORT] * (time.monotonic() - started >= seconds)
        return encoder


def _network(encoder: Encoder, pool: Batch) -> "Network":
    from slf_app.learners.transformer.quantising import quickest_network

    return quickest_network(encoder, pool.select(_trial_sentences(pool)))


def _label(
    network: "Network",
    pool: Batch,
    sentences: Iterator[int],
    log: TeacherLog,
    seconds: float,
    cost_a_token: float,
) -> None:
    """Each token that it labels also takes from the time what it will cost the students."""
    started, lengths = log.seconds, pool.lengths
    tokens = lengths[log.sentences(log.finished_rounds)].sum()
    owed = cost_a_token * tokens
    for page in _pages(sentences, lengths):
        spent = log.seconds - started + cost_a_token * tokens
        if tokens and (spent >= seconds or tokens >= MOST_TOKENS):
            break
        progress.report("The teacher is labelling raw text", spent - owed, seconds - owed)
        log.add(page, network.scores(pool.select(page)))
        tokens += lengths[page].sum()
    log.finish_round()


def _soft_labels(tagger: TransformerTagger, batch: Batch, emissions: np.ndarray) -> Labelled:
    tagger.remember(batch, emissions)
    return Labelled(batch, tagger.find(batch), probabilities=tagger.marginals(batch))


def _trial_sentences(pool: Batch) -> np.ndarray:
    count = max(1, len(pool) * _TRIAL_TOKENS // pool.token_count)
    return np.linspace(0, len(pool) - 1, min(count, len(pool))).astype(np.int64)


def _pages(sentences: Iterator[int], lengths: np.ndarray) -> Iterator[np.ndarray]:
    from slf_app.learners.transformer.network import device

    page, tokens = [], 0
    for sentence in sentences:
        page.append(sentence)
        tokens += lengths[sentence]
        if tokens >= _PAGE_TOKENS[device().type]:
            yield np.array(page)
            page, tokens = [], 0
    if page:
        yield np.array(page)
