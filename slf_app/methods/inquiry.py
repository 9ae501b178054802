"""Spending a labeller's budget on raw sentences: first at random, then where the student doubts."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice

import numpy as np

from slf_app import progress
from slf_app.asking.asker import Asker
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import wording
from slf_app.errors import InputError
from slf_app.features.pretrained import PieceSource
from slf_app.methods.labellers import Labeller, Lesson, SilverLabels, Students
from slf_app.methods.teacher import MOST_TOKENS, Candidates
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.gaps import GLUED
from slf_app.tokens.words import LOWER, classes_of

_TRIAL_TEXTS, _FEWEST_AT_RANDOM, _PAGES_AT_RANDOM = 5, 20, 2
# No round's size depends on the clock, so a run that starts again asks what it asked before.
_FIRST_GOAL, _GROWTH = 100, 2.5
_LONGEST_SENTENCE = 1000  # characters; a longer one is a list or a table
_DRAWN, _SAMPLE_TEXTS = 5000, 24
_USUAL_SHARE = 0.7
_CORRECTING_COST = 5  # in lessons


def _written(batch: Batch, sentence: int) -> str:
    start, end = batch.bounds[sentence : sentence + 2]
    spaces = (" " * int(gap != GLUED) for gap in batch.gaps[start:end])
    return "".join(map(str.__add__, spaces, batch.tokens(start, end))).strip()


def _are_worth_asking(batch: Batch) -> np.ndarray:
    """A line in capitals is what a student doubts most, and what a cased labeller gets most wrong.
    So such lines are left alone, unless they are the rule."""
    types = batch.words.types
    small = np.logical_or.reduceat(classes_of(types.chars) == LOWER, types.bounds[:-1])
    has_small = np.logical_or.reduceat(small[batch.words.ids], batch.bounds[:-1])
    return has_small | (has_small.mean() < _USUAL_SHARE)


class Inquiry:
    """What a run has asked its labeller, and what it may still ask. Layers share it."""

    def __init__(
        self, asker: Asker, texts: int | None, minutes: float, gold: Iterable[str]
    ) -> None:
        """`gold` has the sentences that are never asked about, since a person labelled them."""
        self.asker, self.documents, self.round_ends = asker, list[Document](), list[int]()
        self._most_texts, self._seconds = texts or math.inf, math.inf if texts else 60 * minutes
        self._seen, self._tokens = {"", *map(wording, gold)}, 0
        self._deadline: float | None = None
        self.pieces: PieceSource | None = None
        self.is_spent = self.stands_in = False

    def _new_ones(self, batch: Batch, sentences: Iterable[int]) -> Iterator[Document]:
        for sentence in sentences:
            text = _written(batch, sentence)
            if len(text) <= _LONGEST_SENTENCE and (key := wording(text)) not in self._seen:
                self._seen.add(key)
                self._tokens += int(batch.bounds[sentence + 1] - batch.bounds[sentence])
                yield Document(str(len(self._seen)), text)

    def _ask(self, waiting: Iterator[Document], goal: float, deadline: Callable[[], float]) -> None:
        goal = min(goal, self._most_texts)
        while (left := goal - len(self.documents)) > 0:
            progress.report("The labeller is labelling raw text", len(self.documents), goal)
            page = list(islice(waiting, int(min(left, self.asker.page))))
            labelled = self.asker.label(page, deadline())
            self.documents += labelled
            if not page or len(labelled) < len(page) or self._tokens >= MOST_TOKENS:
                self.is_spent = True
                return
        self.is_spent = len(self.documents) >= self._most_texts

    def begin(self, raw: RawText, seed: int, stands_in: bool = False) -> None:
        """With random sentences: a trial, and if it `stands_in` enough for a first student."""
        self.stands_in = stands_in
        if not raw.shards:
            raise InputError("A labeller needs raw text to label. Add some (--unlabeled FILE).")
        rng, started = np.random.default_rng(seed), time.monotonic()
        drawn = raw.sample(_DRAWN, rng)
        order = rng.permutation(np.flatnonzero(_are_worth_asking(drawn))).tolist()
        sample = [_written(drawn, each)[:_LONGEST_SENTENCE] for each in order[:_SAMPLE_TEXTS]]
        self.pieces, waiting = self.asker.prepare_to_teach(sample), self._new_ones(drawn, order)
        self._ask(waiting, _TRIAL_TEXTS, lambda: math.inf)
        self.asker.require_a_success()
        if not self.documents:
            raise InputError(
                f"The raw text has no unlabelled sentence of up to {_LONGEST_SENTENCE:,} "
                "characters to ask about. Add other text or, if each line is a text, give "
                "--line-breaks end."
            )
        if stands_in:
            wanted = max(_FIRST_GOAL, _PAGES_AT_RANDOM * self.asker.page * self.asker.is_cheap)
            goal = min(wanted, max(self._most_texts / 3, _FEWEST_AT_RANDOM))
            self._ask(waiting, math.ceil(goal), lambda: started + self._seconds / 2)
        self._seconds -= time.monotonic() - started
        self.is_spent = len(self.documents) >= self._most_texts

    def ask_a_round(self, batch: Batch, best_first: Iterable[int], cost_a_token: float) -> None:
        """Each token also takes from the time what it will cost the students."""
        end = self._deadline = self._deadline or time.monotonic() + self._seconds
        goal = max(_FIRST_GOAL, math.ceil(_GROWTH * len(self.documents)))
        if _GROWTH**0.5 * goal > self._most_texts:
            goal = int(self._most_texts)
        if not self.is_spent:
            waiting = self._new_ones(batch, best_first)
            self._ask(waiting, goal, lambda: end - cost_a_token * self._tokens)
        self.round_ends.append(len(self.documents))

    def corpus(self, last_round: int | None = None) -> Corpus:
        """The sentences that it has labelled, wholly or in part."""
        asked = self.documents[: None if last_round is None else self.round_ends[last_round]]
        return Corpus(tuple(each for each in asked if each.annotated), tokenised=False)


class Asking(Labeller):
    name = "the labeller"

    def __init__(
        self, inquiry: Inquiry, labelled: Callable[[Corpus], Labelled], has_gold: bool
    ) -> None:
        self._inquiry, self._labelled, self._has_gold = inquiry, labelled, has_gold

    def lessons(self, students: Students) -> Iterator[Lesson]:
        inquiry, student, cost_a_token = self._inquiry, students.held_out, 0.0
        corrects, pool = inquiry.asker.errs_at_random, Candidates(student.job, self._has_gold)
        used, vectors = np.flatnonzero(~_are_worth_asking(pool.batch)).tolist(), None
        if inquiry.pieces:
            vectors = student.vectors_of(inquiry.pieces, pool.batch)

        def best_first() -> Iterator[int]:
            for sentence in pool.best_first(student.tagger, np.array(used, np.int64)):
                used.append(sentence)
                yield sentence

        for number in count():
            if number == len(inquiry.round_ends):
                inquiry.ask_a_round(pool.batch, best_first(), cost_a_token)
            is_last = inquiry.is_spent and number + 1 == len(inquiry.round_ends)
            started, corpus = time.monotonic(), inquiry.corpus(number)
            title = f"{len(corpus.documents):,} texts from the labeller"
            labelled = self._labelled(corpus)
            if is_last:
                silver = SilverLabels(labelled, title, corrects)
                yield from (each._replace(vectors=vectors) for each in silver.lessons(students))
                self.notes = silver.notes
                return
            yield Lesson(title, [labelled] * len(students.all), vectors)
            cost_a_token = (time.monotonic() - started) / labelled.batch.token_count
            cost_a_token *= 1 + _CORRECTING_COST * corrects
