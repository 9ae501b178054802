"""A fine-tuned encoder that labels raw sentences against the clock."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slf_app import progress, stored
from slf_app.compute.keys import distinct
from slf_app.errors import InputError
from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.tagger import TransformerTagger
from slf_app.methods.job import Job
from slf_app.methods.selection import most_instructive
from slf_app.tokens.batch import Batch, Labelled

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


class Pool:
    """A sample of the raw text. Sentences are named by their numbers in it."""

    def __init__(self, job: Job) -> None:
        raw, self._seed = job.raw, job.seed
        count = max(1, raw.sentence_count * _SAMPLE_TOKENS // raw.token_count)
        self.batch = raw.sample(count, job.rng())
        self._by_likeness = np.argsort(-likeness(self.batch, job.labelled.batch), kind="stable")

    def best_first(self, student: SequenceTagger, used: np.ndarray) -> Iterator[int]:
        """By the student's doubt, by words not yet covered, and by likeness."""
        ranks = np.flatnonzero(~np.isin(self._by_likeness, used))
        numbers = self._by_likeness[ranks]
        count = np.searchsorted(self.batch.lengths[numbers].cumsum(), _POOL_TOKENS) + 1
        ranks, numbers = ranks[:count], numbers[:count]
        if len(numbers):
            worth = (ranks / len(self.batch) + _EQUALLY_ALIKE_SHARE) ** -0.5
            rng = np.random.default_rng([self._seed, len(used)])
            for each in most_instructive(student, self.batch.select(numbers), rng, worth):
                yield int(numbers[each])


_SECONDS_BETWEEN_SAVES = 30.0


class _Page(stored.Stored):
    sentences: stored.Counts
    scores: stored.HalfMatrix


class _Saved(stored.Stored):
    pages: tuple[_Page, ...] = ()
    round_ends: tuple[int, ...] = ()
    seconds: float = 0.0


class Notebook:
    def __init__(self, path: Path | None, tags: int) -> None:
        saved = _Saved()
        if path:
            with suppress(InputError):
                saved = stored.load(_Saved, path)
        blank = _Page(sentences=np.zeros(0, np.int64), scores=np.zeros((0, tags), np.float16))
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

    def scores(self, last_round: int) -> np.ndarray:
        """The encoder's, for each token of those sentences."""
        return np.concatenate([each.scores for each in self._until(last_round)])

    def add(self, sentences: np.ndarray, scores: np.ndarray) -> None:
        self._pages.append(_Page(sentences=sentences, scores=scores.astype(np.float16)))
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


_PAGE_TOKENS = {"cpu": 4_000, "cuda": 50_000}
_TRIAL_TOKENS = 1_000
_MOST_TOKENS = 4_000_000  # this bounds the student's memory


class Lesson(NamedTuple):
    labelled: Labelled
    weight: float = 1.0
    """How much each of its sentences counts."""
    soft: np.ndarray | None = None
    """Each tag's probability at each token, where the teacher gives them."""


class Teacher:
    def __init__(self, encoder: Encoder, pool: Batch, notebook: Notebook) -> None:
        from slf_app.learners.transformer.quantising import quickest_network

        self._pool, self._notebook = pool, notebook
        self._network = quickest_network(encoder, pool.select(_trial_sentences(pool)))

    def label(self, sentences: Iterator[int], seconds: float, cost_a_token: float) -> None:
        """Each token that it labels also takes from the time what it will cost the student."""
        notebook, lengths = self._notebook, self._pool.lengths
        started = notebook.seconds
        tokens = lengths[notebook.sentences(notebook.finished_rounds)].sum()
        owed = cost_a_token * tokens
        for page in _pages(sentences, lengths):
            spent = notebook.seconds - started + cost_a_token * tokens
            if tokens and (spent >= seconds or tokens >= _MOST_TOKENS):
                break
            progress.report("The teacher is labelling raw text", spent - owed, seconds - owed)
            notebook.add(page, self._network.scores(self._pool.select(page)))
            tokens += lengths[page].sum()
        notebook.finish_round()

    def lesson(self, last_round: int, tagger: TransformerTagger) -> Lesson:
        batch = self._pool.select(self._notebook.sentences(last_round))
        tagger.remember(batch, self._notebook.scores(last_round))
        return Lesson(Labelled(batch, tagger.find(batch)), soft=tagger.marginals(batch))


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
