"""A fine-tuned encoder that labels raw sentences against the clock."""

from collections.abc import Iterator

import numpy as np

from slf_app import progress
from slf_app.learners.transformer.encoder import Encoder
from slf_app.learners.transformer.network import device
from slf_app.learners.transformer.quantising import quickest_network
from slf_app.learners.transformer.tagger import TransformerTagger
from slf_app.methods.teaching.notebook import Notebook
from slf_app.methods.teaching.student import Lesson
from slf_app.tokens.batch import Batch, Labelled

_PAGE_TOKENS = {"cpu": 4_000, "cuda": 50_000}
_TRIAL_TOKENS = 1_000
_MOST_TOKENS = 4_000_000  # this bounds the student's memory


class Teacher:
    def __init__(self, encoder: Encoder, pool: Batch, notebook: Notebook) -> None:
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
    page, tokens = [], 0
    for sentence in sentences:
        page.append(sentence)
        tokens += lengths[sentence]
        if tokens >= _PAGE_TOKENS[device().type]:
            yield np.array(page)
            page, tokens = [], 0
    if page:
        yield np.array(page)
