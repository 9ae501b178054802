"""The second pass over a document: how a word was tagged in other sentences is a vote on how to tag
it here. A name that is plain in the header is then found in the body."""

from typing import Any, Self

import numpy as np
from pydantic import Field

from slf_app.compute.kernel import plain_kernel
from slf_app.compute.keys import SPREAD, empty_slots, pair_key, write_firsts
from slf_app.features.spelling import word_keys
from slf_app.stored import Stored
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.chunks import class_of
from slf_app.tokens.gaps import NEW_DOCUMENT
from slf_app.tokens.words import CAPITAL, LOWER, character_tables, classes_of

OUTSIDE = -1
_OPENING, _CLOSING = map(ord, "()")
_UNCAST = np.float32(0.5)  # added to the votes, so that one mention says less than many
_SPAN_WEIGHT, _LABEL_WEIGHT, _ABBREVIATION_WEIGHT = 2.0, 3.0, 4.0
_AGREEMENT = (0.8, 0.92)  # between these a corpus's labels go from no weight to all of it
_PRIOR_REPEATS = 5
_FEWEST_ABBREVIATIONS, _ABBREVIATIONS_FOLLOW = 10, 0.75


def needs_second_pass(batch: Batch) -> bool:
    """It changes nothing in a document of one sentence."""
    return len(batch) > 1 and batch.document_numbers[-1] + 1 < len(batch)


def ballot(tokens: int, label_count: int) -> tuple[Any, ...]:
    """What `count_votes` fills. For each token: whether its word is in a span somewhere in its
    document; if so, that word's mentions in other sentences, by label and last those outside; the
    word's first mention; and whether it is defined here as an abbreviation. Then scratch."""
    counts, totals = (np.empty((tokens, label_count + 1), np.float32) for _ in range(2))
    is_voted, is_defined = np.empty((2, tokens), np.bool_)
    scratch = totals, np.empty(tokens, np.uint64), empty_slots(tokens), SPREAD
    return is_voted, counts, np.empty(tokens, np.int32), is_defined, scratch


@plain_kernel
def count_votes(
    types: Any,
    classes: np.ndarray,
    ids: np.ndarray,
    bounds: np.ndarray,
    gaps: np.ndarray,
    labels: np.ndarray,
    votes: Any,
) -> None:
    """`types` has each type's word key, first character and number of capitals. Bank and BANK
    are one word, and bank is another. An abbreviation has two capitals and stands alone in
    brackets, after the words that it stands for."""
    (words, initials, capitals), (is_voted, counts, firsts, is_defined, scratch) = types, votes
    (totals, keys, slots, spread), document = scratch, 0
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        opens = gaps[start] == NEW_DOCUMENT
        document += opens
        has_company = not opens or (end < len(ids) and gaps[end] != NEW_DOCUMENT)
        for token in range(start, end):
            word = ids[token]
            is_small = class_of(classes, initials[word]) == LOWER
            keys[token] = pair_key(document, pair_key(words[word], is_small))
            is_voted[token] = False
            is_defined[token] = (
                capitals[word] > 1
                and has_company
                and start + 1 < token < end - 1
                and initials[ids[token - 1]] == _OPENING
                and initials[ids[token + 1]] == _CLOSING
            )
    write_firsts(keys[: len(ids)], slots, spread, firsts)
    for token in range(len(ids)):
        is_voted[firsts[token]] |= labels[token] != OUTSIDE
    for token in range(len(ids)):
        is_voted[token] = is_voted[firsts[token]]
        if is_voted[token]:
            for label in range(totals.shape[1] * (firsts[token] == token)):
                totals[token, label] = 0
            totals[firsts[token], labels[token]] += 1
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        _recount(is_voted, firsts, labels, start, end, np.float32(-1), totals)
        for token in range(start, end):
            for label in range(totals.shape[1] * is_voted[token]):
                counts[token, label] = totals[firsts[token], label]
        _recount(is_voted, firsts, labels, start, end, np.float32(1), totals)


@plain_kernel
def _recount(
    is_voted: np.ndarray,
    firsts: np.ndarray,
    labels: np.ndarray,
    start: int,
    end: int,
    change: float,
    totals: np.ndarray,
) -> None:
    for token in range(start, end):
        if is_voted[token]:
            totals[firsts[token], labels[token]] += change


@plain_kernel
def weigh_votes(votes: Any, labels: np.ndarray, weights: np.ndarray) -> None:
    """Turns the counts into what to add to each label's score, with 0 for outside, and marks as
    voted the tokens that have such a row."""
    is_voted, counts, firsts, is_defined, scratch = votes
    outside, leanings = counts.shape[1] - 1, scratch[0]
    for token in range(len(labels)):
        leanings[token, 0] = 0
    for token in range(len(labels)):
        if is_defined[token]:
            leanings[firsts[token], 0] = -weights[2] if labels[token - 2] == OUTSIDE else weights[2]
    for token in range(len(labels)):
        leaning, inside, most = leanings[firsts[token], 0], np.float32(0), np.float32(0)
        if not is_voted[token] and leaning == 0:
            continue
        for label in range(outside + 1):
            counts[token, label] = counts[token, label] if is_voted[token] else np.float32(0)
        for label in range(outside):
            inside, most = inside + counts[token, label], max(most, counts[token, label])
        in_a_span = inside / (inside + counts[token, outside] + _UNCAST)
        for label in range(outside):
            behind = (most - counts[token, label]) / (inside + _UNCAST)
            counts[token, label] = weights[0] * in_a_span - weights[1] * behind + leaning
        counts[token, outside], is_voted[token] = 0, inside > 0 or leaning != 0


def _votes(batch: Batch, labels: np.ndarray, label_count: int) -> tuple[Any, ...]:
    words, votes = batch.words.types, ballot(batch.token_count, label_count)
    capitals = np.diff(np.append(0, np.cumsum(classes_of(words.chars) == CAPITAL))[words.bounds])
    types, tokens = (word_keys(words), words.initials, capitals), (batch.bounds, batch.gaps, labels)
    count_votes(types, character_tables()[1], batch.words.ids, *tokens, votes)
    return votes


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
        batch = labelled.batch
        labels = labelled.spans.token_labels(batch.token_count, OUTSIDE).astype(np.int64)
        is_voted, counts, _, is_defined, _ = _votes(batch, labels, label_count)
        tokens, counts = np.flatnonzero(is_voted), counts[is_voted]
        repeated = (labels[tokens] != OUTSIDE) & counts[:, :-1].any(axis=1)
        if not repeated.any():
            return None
        agreeing = counts[repeated, :-1].argmax(axis=1) == labels[tokens[repeated]]
        agreement = (agreeing.sum() + _PRIOR_REPEATS * _AGREEMENT[0]) / (
            len(agreeing) + _PRIOR_REPEATS
        )
        defined = np.flatnonzero(is_defined)
        defined = defined[labels[defined - 2] != OUTSIDE]
        alone = (labels[defined] != OUTSIDE) & (labels[defined - 1] == OUTSIDE)
        follow = alone.sum() >= max(_FEWEST_ABBREVIATIONS, _ABBREVIATIONS_FOLLOW * len(defined))
        return cls(
            span=_SPAN_WEIGHT,
            label=np.interp(agreement, _AGREEMENT, (0, _LABEL_WEIGHT)),
            abbreviation=_ABBREVIATION_WEIGHT * follow,
        )

    @property
    def weights(self) -> np.ndarray:
        return np.array([self.span, self.label, self.abbreviation], np.float32)

    def scores(self, batch: Batch, labels: np.ndarray, label_count: int) -> np.ndarray:
        """From each token's label in the first pass, what to add to its score for each label. The
        last column, for outside, is 0."""
        is_voted, added, *_ = votes = _votes(batch, labels, label_count)
        weigh_votes(votes, labels, self.weights)
        added[~is_voted] = 0
        return added
