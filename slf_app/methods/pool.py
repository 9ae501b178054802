"""The part of the raw text that a method labels for itself."""

from functools import partial

import numpy as np

from slf_app.features.vocabulary import Vocabulary, vocabulary_of
from slf_app.methods.job import Job
from slf_app.tokens.batch import Batch

_SEARCHED_TOKENS = 20_000_000
_PASSAGE_TOKENS = 1000  # single sentences would be chosen for holding nothing new
_SHORT_PASSAGE = 50  # tokens of no evidence, so that a scrap cannot win by chance
_COMPARED_WORDS = 100_000


def pool_of(job: Job, tokens: int) -> Batch:
    """The passages whose words are most like those of the labelled text (Moore and Lewis 2010).
    A tagger's guesses are best there, and so is what it can learn."""
    text, labelled = job.raw.spread(_SEARCHED_TOKENS), job.labelled.batch
    vocabulary = vocabulary_of(text, "word", 2, _COMPARED_WORDS)
    rows = vocabulary.rows_of(labelled.words.types).take(labelled.words.ids)
    shares = np.bincount(rows[rows >= 0], minlength=len(vocabulary)) / labelled.token_count
    evidence = np.log((1 + shares * text.token_count / vocabulary.counts) / 2)
    task = partial(_likeness, vocabulary, np.append(evidence, 0))
    parts = text.map(task, "Choosing raw text", prepared=False)
    likeness, lengths = map(np.concatenate, zip(*parts, strict=True))
    return text.sentences(up_to(tokens, np.argsort(-likeness, kind="stable"), lengths))


def _likeness(
    vocabulary: Vocabulary, evidence: np.ndarray, batch: Batch
) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence: that of its passage, and its own length."""
    by_token = evidence[vocabulary.rows_of(batch.words.types)].take(batch.words.ids)
    passages = batch.bounds[:-1] // _PASSAGE_TOKENS
    sums = np.bincount(passages, np.add.reduceat(by_token, batch.bounds[:-1]))
    means = sums / (np.bincount(passages, batch.lengths) + _SHORT_PASSAGE)
    return means[passages], batch.lengths


def up_to(tokens: int, order: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The first sentences in `order` that together reach so many tokens, in the text's order."""
    return np.sort(order[: np.searchsorted(np.cumsum(lengths[order]), tokens) + 1])
