"""The model that learns while someone labels. It works in a thread, and nobody waits for it."""

import logging
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan
from slf_app.documents.edits import overlaid
from slf_app.errors import in_words
from slf_app.evaluation.scores import Mention, f1_of, score
from slf_app.features.features import Features
from slf_app.features.gazetteer import Gazetteer
from slf_app.formats.word_lists import WordLists, read_word_lists
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job, learner_of
from slf_app.methods.recommended import with_word_vectors
from slf_app.methods.selection import most_instructive
from slf_app.model.pipeline import Pipeline
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import store
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.tag_set import TagSet
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.annotating.annotations import Item, Project
from slf_app.workspace.workspace import Workspace

_FEWEST_SENTENCES, _FEWEST_SCORED = 8, 5
_RANKED, _CANDIDATES = 400, 10_000
_RAW_TOKENS = 10_000_000
_CURVE_POINTS = 6
_CURVE_GROWTH = 1.1


@dataclass(frozen=True, eq=False)
class Advice:
    revision: int = -1
    model: Pipeline | None = None
    sentences: int = 0
    ranking: Sequence[int] = ()
    """The ids of the sentences that would teach most."""
    phrases: dict[str, Gazetteer] = field(default_factory=dict)
    """For each label, its word list and the spans marked so far."""

    def suggest(self, sentences: Sequence[Sentence]) -> list[tuple[TokenSpan, ...]]:
        """A suggestion from a list has no confidence. The model's own come first."""
        found: list[tuple[TokenSpan, ...]] = [()] * len(sentences)
        if not sentences:
            return found
        batch = Batch.of(sentences)
        for label, phrases in self.phrases.items():
            found = list(map(overlaid, found, phrases.matches(batch).by_sentence(batch, [label])))
        if self.model:
            spans = self.model.find(batch, confidence=True).by_sentence(batch, self.model.labels)
            found = list(map(overlaid, found, spans))
        return found


def _as_corpus(items: Sequence[Item], project: Project) -> Corpus:
    return Corpus(tuple(Document("", "", (item.sentence,)) for item in items), project.task)


def _usual_labels(items: Sequence[Item]) -> dict[str, str]:
    """For each phrase marked so far, the label that it got most often."""
    marked = Counter(
        (item.sentence.phrase(span), span.label) for item in items for span in item.sentence.spans
    )
    return dict(pair for pair, _ in reversed(marked.most_common()))


def _mentions(spans_by_sentence: Iterable[Sequence[TokenSpan]]) -> list[Mention]:
    return [Mention(at, *span[:3]) for at, spans in enumerate(spans_by_sentence) for span in spans]


class Assistant:
    def __init__(self, workspace: Workspace, corpus_id: int) -> None:
        self._workspace, self._annotations = workspace, workspace.annotations(corpus_id)
        self.advice, self.trouble = Advice(), ""
        self._wanted: tuple[int, Project] | None = None
        self._lock, self._is_learning = threading.Lock(), False
        self._raw: tuple[int | None, RawText] = None, RawText()
        self._pool: tuple[np.ndarray, Batch] | None = None

    @property
    def is_learning(self) -> bool:
        return self._is_learning

    def keep_up(self) -> None:
        """Start learning if anything has changed. Returns at once."""
        state = (
            self._workspace.corpora.get(self._annotations.corpus_id).revision,
            self._annotations.project(),
        )
        with self._lock:
            if state != self._wanted:
                self._wanted = state
                if not self._is_learning:
                    self._is_learning = True
                    threading.Thread(target=self._work, name="assistant", daemon=True).start()

    def _work(self) -> None:
        while state := self._wanted:
            try:
                with using_threads(1), threadpool_limits(1):  # leave a core to the page
                    self._learn(*state)
                self.trouble = ""
            except Exception as error:
                self.trouble = (
                    in_words(error)
                    or "The model could not be trained. The terminal has the details."
                )
                logging.exception("The assistant failed")
            time.sleep(0.2)
            with self._lock:
                if state == self._wanted:
                    self._is_learning = False
                    return

    def raw_text(self, project: Project) -> RawText:
        if project.raw != self._raw[0]:
            files = [
                self._workspace.corpora.file(each.id)
                for each in self._workspace.corpora.all("raw")
                if each.id == project.raw
            ]
            cache = self._workspace.cache
            self._raw = (
                project.raw,
                RawText.of(
                    [store(each, project.tokeniser, cache, None, _RAW_TOKENS) for each in files],
                    cache,
                ),
            )
        return self._raw[1]

    def job(self, items: Sequence[Item], project: Project, options: TrainOptions) -> Job:
        corpus, raw = _as_corpus(items, project), self.raw_text(project)
        tag_set = TagSet(
            labels=tuple(corpus.labels), scheme="tokens" if project.task == "tokens" else "iobes"
        )
        labelled = Labelled.of(corpus, tag_set.labels)
        learner = learner_of(options.learner, options)
        return with_word_vectors(
            Job(labelled, np.arange(len(items)), tag_set, Features(), raw, learner, raw),
            VocabularyOptions(),
        )

    def _phrases(
        self, project: Project, accepted: Sequence[Item], has_model: bool
    ) -> dict[str, Gazetteer]:
        files = [
            each.id
            for each in self._workspace.corpora.all("lists")
            if each.id == project.word_lists
        ]
        lists = read_word_lists(*(self._workspace.corpora.file(each).path for each in files))
        names = {each.name.casefold(): each.name for each in project.labels}
        entries: WordLists = defaultdict(list)
        for name, words in lists.items():
            entries[names.get(name.casefold(), project.labels[0].name)] += words
        if not has_model:
            for phrase, label in _usual_labels(accepted).items():
                entries[label].append(phrase)
        return {
            label: Gazetteer.of(label, words, project.tokeniser) for label, words in entries.items()
        }

    def _learn(self, revision: int, project: Project) -> None:
        accepted = self._annotations.with_status("accepted")
        taught = [item for item in accepted if not item.held_out]
        if self.advice.model is None:
            self.advice = Advice(revision, phrases=self._phrases(project, accepted, False))
        if len(taught) < _FEWEST_SENTENCES or not any(item.sentence.spans for item in taught):
            return
        # The simulation's penalty, so that what it measures holds for this model.
        job = self.job(taught, project, TrainOptions(method="active-learning"))
        tagger = job.fit()
        ranking = self._rank(tagger, [item.id for item in accepted], revision)
        self.advice = Advice(
            revision,
            Pipeline.of(project.tokeniser, tagger),
            len(taught),
            ranking,
            self._phrases(project, accepted, True),
        )
        self._score(job, tagger, project.tokeniser, [item for item in accepted if item.held_out])

    def _rank(self, tagger: SequenceTagger, done: list[int], revision: int) -> list[int]:
        if self._pool is None or np.isin(self._pool[0], done).mean() > 0.2:
            items = self._annotations.at_random(False, _CANDIDATES)
            if not items:
                return []
            self._pool = (
                np.array([item.id for item in items]),
                Batch.of([item.sentence for item in items]),
            )
        ids, batch = self._pool
        rest = np.flatnonzero(~np.isin(ids, done))
        order = most_instructive(tagger, batch.select(rest), np.random.default_rng(revision))
        return ids[rest[list(islice(order, _RANKED))]].tolist()

    def _score(
        self, job: Job, tagger: SequenceTagger, tokeniser: Tokeniser, held_out: Sequence[Item]
    ) -> None:
        """Every point is scored again on today's held-out sentences, so that the points compare."""
        size, curve = len(job.labelled.batch), self._annotations.learning_curve()
        gold = _mentions(item.sentence.spans for item in held_out)
        is_fresh = (
            curve
            and curve[-1][0] <= size < _CURVE_GROWTH * curve[-1][0]
            and curve[-1][1] <= len(held_out) < curve[-1][1] + _FEWEST_SCORED
        )
        if len(held_out) < _FEWEST_SCORED or not gold or is_fresh:
            return
        batch = Batch.of([item.sentence for item in held_out])
        order = job.rng().permutation(size)
        smaller = {math.ceil(size * step / _CURVE_POINTS) for step in range(1, _CURVE_POINTS)}
        taggers = {
            count: replace(job, labelled=job.labelled.select(np.sort(order[:count]))).fit()
            for count in sorted(smaller - {size})
        }
        points = []
        for count, each in (taggers | {size: tagger}).items():
            spans = Pipeline.of(tokeniser, each).find(batch)
            predicted = _mentions(spans.by_sentence(batch, job.tag_set.labels))
            points.append((count, len(held_out), f1_of(score(gold, predicted))))
        self._annotations.set_learning_curve(points)
