"""The model that learns while someone labels. It works in a thread, and nobody waits for it."""

import logging
import threading
import time
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app.compute.threads import using_threads
from slf_app.documents.corpus import Sentence
from slf_app.errors import in_words
from slf_app.formats.word_lists import read_word_lists
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.selection import most_instructive
from slf_app.model.pipeline import Pipeline
from slf_app.raw.shards import RawFile, store
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import annotated_part
from slf_app.training.jobs import quick_model
from slf_app.training.learning_curve import learning_curve
from slf_app.workspace.annotating import learning, projects, questions
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.annotating.suggestions import Advice
from slf_app.workspace.workspace import Workspace

_FEWEST_SENTENCES = 8
_RANKED, _CANDIDATES = 400, 10_000
_RAW_TOKENS = 10_000_000


def _sequence_tagger(model: Pipeline) -> SequenceTagger | LayeredTagger:
    assert isinstance(model.tagger, SequenceTagger | LayeredTagger)
    return model.tagger


class Assistant:
    def __init__(self, workspace: Workspace, corpus_id: int) -> None:
        self._workspace = workspace
        self._annotations = workspace.annotations(corpus_id).settled()
        self.advice, self.trouble, self.is_learning = Advice(), "", False
        self._wanted, self._lock = -1, threading.Lock()
        self._raw: tuple[object, RawText] = None, RawText()
        self._candidates: tuple[np.ndarray, list[Sentence]] | None = None

    def keep_up(self) -> None:
        """Start learning if anything has changed. Returns at once."""
        revision = self._workspace.corpora.get(self._annotations.corpus_id).revision
        with self._lock:
            if revision != self._wanted:
                self._wanted = revision
                if not self.is_learning:
                    self.is_learning = True
                    threading.Thread(target=self._work, name="assistant", daemon=True).start()

    def _work(self) -> None:
        while True:
            revision = self._wanted
            try:
                with using_threads(1), threadpool_limits(1):  # leave a core to the page
                    self._learn(revision)
                projects.keep_supplied(self._workspace, self._annotations.corpus_id)
                self.trouble = ""
            except Exception as error:
                self.trouble = (
                    in_words(error)
                    or "The model could not be trained. The terminal has the details."
                )
                logging.exception("The assistant failed")
            time.sleep(0.2)
            with self._lock:
                if revision == self._wanted:
                    self.is_learning = False
                    return

    def _files(self, entry_id: int | None) -> list[RawFile]:
        """None, if it has been deleted."""
        corpora = self._workspace.corpora
        return [corpora.file(each.id) for each in corpora.all() if each.id == entry_id]

    def raw_text(self, tokeniser: Tokeniser) -> RawText:
        """It gives only word vectors, so newly learned sentence ends do not cut it anew."""
        project = self._annotations.project()
        tokeniser = project.tokeniser.but(splits=tokeniser.splits)
        if (key := (project.raw, tokeniser.splits)) != self._raw[0]:
            cache, files = self._workspace.cache, self._files(project.raw)
            stored = [store(each, tokeniser, cache, None, _RAW_TOKENS) for each in files]
            self._raw = key, RawText.of(stored, cache)
        return self._raw[1]

    def _learn(self, revision: int) -> None:
        project, accepted = self._annotations.project(), self._annotations.with_status("accepted")
        lists = read_word_lists(*(each.path for each in self._files(project.word_lists)))
        begun = self._annotations.begun()
        taught = [item for item in [*accepted, *begun] if not item.stored.is_scoring]
        sample = [item for item in accepted if item.stored.is_scoring]
        if self.advice.model is None:
            self.advice = Advice(phrases=learning.phrases_of(project, lists, accepted))
        if len(taught) < _FEWEST_SENTENCES or not any(item.answer.spans for item in taught):
            return
        corpus = learning.corpus_of(self._annotations, taught)
        model = quick_model(corpus, self.raw_text)
        ranking = self._rank(model, corpus.tokenised, [item.id for item in accepted], revision)
        tagger, rng = _sequence_tagger(model), np.random.default_rng(revision)
        unfinished = self._unfinished({item.id for item in accepted})
        self.advice = Advice(
            model,
            len(taught),
            ranking,
            learning.phrases_of(project, lists, ()),
            questions.most_doubtful(tagger, unfinished, begun, rng) if unfinished else {},
            questions.likeliest(tagger, accepted),
        )
        if learning.is_curve_due(self._annotations.learning_curve(), taught, sample):
            scored = annotated_part(learning.corpus_of(self._annotations, sample))
            curve = learning_curve(corpus, scored, self.raw_text, model)
            self._annotations.set_learning_curve(curve)

    def _unfinished(self, done: set[int]) -> dict[int, Sentence]:
        """Of the candidates."""
        ids, sentences = self._candidates or (np.zeros(0, int), [])
        pairs = zip(ids.tolist(), sentences, strict=True)
        return {number: sentence for number, sentence in pairs if number not in done}

    def _rank(self, model: Pipeline, tokenised: bool, done: list[int], revision: int) -> list[int]:
        if self._candidates is None or np.isin(self._candidates[0], done).mean() > 0.2:
            if not (items := Pool(self._annotations, respected=0).at_random(_CANDIDATES)):
                return []
            ids = np.array([item.id for item in items])
            self._candidates = ids, [item.sentence for item in items]
        ids, sentences = self._candidates
        if tokenised:
            batch, owners = Batch.of(sentences, model.tagger.columns), ids
        else:
            cut = model.tokeniser.cut([each.written() for each in sentences])
            batch, owners = cut.batch, ids.repeat(np.diff(cut.text_bounds))
        rest, tagger = np.flatnonzero(~np.isin(owners, done)), _sequence_tagger(model)
        batch, rng = model.view(batch.select(rest)).batch, np.random.default_rng(revision)
        best = list(islice(most_instructive(tagger, batch, rng), _RANKED))
        return list(dict.fromkeys(owners[rest[best]].tolist()))
