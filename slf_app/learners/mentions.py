"""The second pass over a document: how a word was tagged in other sentences is a vote on how to tag
it here. A name that is plain in the header is then found in the body."""

from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from slf_app.compute.keys import distinct, pair_keys
from slf_app.compute.ragged import row_numbers
from slf_app.features.spelling import word_keys
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.words import CAPITAL, LOWER, classes_of

OUTSIDE = -1
_UNCAST = 0.5  # added to the votes, so that one mention says less than many
_SPAN_WEIGHT, _LABEL_WEIGHT, _ABBREVIATION_WEIGHT = 2.0, 3.0, 4.0
_AGREEMENT = (0.8, 0.92)  # between these a corpus's labels go from no weight to all of it
_PRIOR_REPEATS = 5
_FEWEST_ABBREVIATIONS, _ABBREVIATIONS_FOLLOW = 10, 0.75


class _Votes(NamedTuple):
    tokens: np.ndarray
    """Those whose word is in a span somewhere in their document."""
    counts: np.ndarray
    """For each, its word's mentions in other sentences: by label, and last those outside."""


def needs_second_pass(batch: Batch) -> bool:
    """It changes nothing in a document of one sentence."""
    return len(batch) > 1 and batch.document_numbers[-1] + 1 < len(batch)


def _words_by_document(batch: Batch) -> np.ndarray:
    """A number for each token. Bank and BANK are one word, and bank is another."""
    types = batch.words.types
    is_small = classes_of(types.chars.take(types.bounds[:-1], mode="clip")) == LOWER
    words = pair_keys(word_keys(types), is_small).take(batch.words.ids)
    return distinct(pair_keys(batch.document_numbers.repeat(batch.lengths), words))[1]


def _counts_within(groups: np.ndarray, classes: np.ndarray, width: int) -> np.ndarray:
    firsts, numbers = distinct(groups.astype(np.uint64))
    counts = np.bincount(numbers * np.int64(width) + classes, minlength=len(firsts) * width)
    return counts.reshape(-1, width)[numbers]


def _votes(batch: Batch, words: np.ndarray, labels: np.ndarray, label_count: int) -> _Votes:
    tokens = np.flatnonzero(np.bincount(words, labels != OUTSIDE).take(words))
    classes, width = labels[tokens] % (label_count + 1), label_count + 1
    in_sentence = pair_keys(words[tokens], row_numbers(batch.bounds)[tokens])
    everywhere, here = (_counts_within(by, classes, width) for by in (words[tokens], in_sentence))
    return _Votes(tokens, (everywhere - here).astype(np.float32))


def _abbreviations(batch: Batch) -> np.ndarray:
    """Words with two capitals that stand alone in brackets, after the words that they stand for."""
    types, ids = batch.words.types, batch.words.ids
    initials = types.chars.take(types.bounds[:-1], mode="clip").take(ids)
    tokens = np.flatnonzero((initials[1:-2] == ord("(")) & (initials[3:] == ord(")"))) + 2
    capitals = np.diff(np.append(0, np.cumsum(classes_of(types.chars) == CAPITAL))[types.bounds])
    sentences, documents = batch.sentence_of(tokens - 2), batch.document_numbers
    in_one_sentence = sentences == batch.sentence_of(tokens + 1)
    has_company = np.bincount(documents)[documents[sentences]] > 1
    return tokens[(capitals[ids[tokens]] > 1) & in_one_sentence & has_company]


class MentionWeights(Stored):
    span: float = Field(ge=0, le=100)
    """For being in some span, where the other mentions are."""
    label: float = Field(ge=0, le=100)
    """For having their label."""
    abbreviation: float = Field(ge=0, le=100)
    """For being in a span or not as the words are that the document defines it by."""

    @classmethod
    def of(cls, labelled: Labelled, label_count: int) -> Self | None:
        """In some corpora a word keeps its label through a document, and in others the label
        depends on the sentence. None if no document repeats a labelled word."""
        batch, words = labelled.batch, _words_by_document(labelled.batch)
        labels = labelled.spans.token_labels(batch.token_count, OUTSIDE)
        tokens, counts = _votes(batch, words, labels, label_count)
        repeated = (labels[tokens] != OUTSIDE) & counts[:, :-1].any(axis=1)
        if not repeated.any():
            return None
        agreeing = counts[repeated, :-1].argmax(axis=1) == labels[tokens[repeated]]
        agreement = (agreeing.sum() + _PRIOR_REPEATS * _AGREEMENT[0]) / (
            len(agreeing) + _PRIOR_REPEATS
        )
        defined = _abbreviations(batch)
        defined = defined[labels[defined - 2] != OUTSIDE]
        alone = (labels[defined] != OUTSIDE) & (labels[defined - 1] == OUTSIDE)
        follow = alone.sum() >= max(_FEWEST_ABBREVIATIONS, _ABBREVIATIONS_FOLLOW * len(defined))
        return cls(
            span=_SPAN_WEIGHT,
            label=np.interp(agreement, _AGREEMENT, (0, _LABEL_WEIGHT)),
            abbreviation=_ABBREVIATION_WEIGHT * follow,
        )

    def scores(self, batch: Batch, labels: np.ndarray, label_count: int) -> np.ndarray:
        """From each token's label in the first pass, what to add to its score for each label. The
        last column, for outside, is 0."""
        words = _words_by_document(batch)
        added = np.zeros((batch.token_count, label_count + 1), np.float32)
        tokens, counts = _votes(batch, words, labels, label_count)
        inside = counts[:, :-1].sum(axis=1, keepdims=True)
        in_a_span = inside / (inside + counts[:, -1:] + _UNCAST)
        behind = (counts[:, :-1].max(axis=1, keepdims=True) - counts[:, :-1]) / (inside + _UNCAST)
        added[tokens, :-1] = self.span * in_a_span - self.label * behind
        if self.abbreviation:
            defined, leanings = _abbreviations(batch), np.zeros(batch.token_count, np.float32)
            leanings[words[defined]] = np.where(labels[defined - 2] == OUTSIDE, -1, 1)
            added[:, :-1] += self.abbreviation * leanings.take(words)[:, None]
        return added
