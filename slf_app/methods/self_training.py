"""Self-training. A sentence that the tagger is sure of teaches it nothing. It learns from those
where it doubts a span, and the other mentions of that phrase settle the doubt."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app.compute.keys import distinct, pair_keys
from slf_app.features.instances import starts_with_capital
from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.classic import procedures as classic
from slf_app.methods.job import Job, Round
from slf_app.methods.pseudo_labels import Silver, fit_with, nudged, pool_of
from slf_app.options.bootstrapping import SelfTrainingOptions
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import occurrences, phrase_keys, totals, without_overlaps

ROUNDS = 1  # a second one helps where few spans are found, and costs a little elsewhere


def run(job: Job, options: SelfTrainingOptions) -> Iterator[Round]:
    job.raw.require("Self-training")
    return classic.self_training(job, options) if options.classic else _rounds(job, options)


def _rounds(job: Job, options: SelfTrainingOptions) -> Iterator[Round]:
    tagger = job.fit()
    yield Round(tagger)
    pool, rng = pool_of(job, options.pool_tokens), job.rng()
    for _ in range(options.rounds_or(ROUNDS)):
        bold = nudged(tagger, job.labelled, pool)
        found, outside = bold.find(pool, confidence=True), outside_probabilities(bold, pool)
        voted, is_useful = vote(pool, found, outside, len(job.tag_set.labels))
        if not is_useful.any():
            return
        silver = voted.drawn(job, is_useful, rng)  # afresh, so that mistakes do not pile up
        tagger = fit_with(job, options, silver.labelled)
        yield Round(tagger, additions=silver.additions(job, "sentences"))


# A second view of a doubtful span: how the same phrase was labelled everywhere else.
_SURE = 0.9
_WINNING_SHARE = 0.6
_ABSTAINING = 0.5  # votes for nobody, so that one doubtful mention cannot settle itself
_WEIGHT_OF_A_MISS = 0.5  # that a phrase went unmarked says less than that it was marked
_LONGEST_MISS = 6


class Vote(NamedTuple):
    silver: Silver
    """The whole pool, with the spans as the vote leaves them."""
    is_useful: np.ndarray
    """For each sentence: no span is left in doubt, and the vote settled at least one."""


class _PhraseVotes(NamedTuple):
    """For each phrase. The label after the last stands for no span."""

    winners: np.ndarray
    shares: np.ndarray
    mentions: np.ndarray


def outside_probabilities(tagger: SequenceTagger, batch: Batch) -> np.ndarray:
    if tagger.tag_set.task == "tokens":
        return np.zeros(batch.token_count)
    return tagger.marginals(batch)[:, 0]


def vote(pool: Batch, found: Spans, outside: np.ndarray, label_count: int) -> Vote:
    """Each mention of a phrase votes with its squared confidence. `outside` is each token's
    probability of being in no span."""
    mentions, phrases = _mentions(pool, found, outside, label_count)
    assert mentions.confidences is not None
    tally = _PhraseVotes(*(each[phrases] for each in _count(mentions, phrases, label_count)))
    is_missed, is_decided = mentions.labels == label_count, tally.shares > _WINNING_SHARE
    is_doubtful = ~is_missed & (mentions.confidences < _SURE)
    is_settled = is_decided & (is_doubtful | (is_missed & (tally.winners < label_count)))
    settled = replace(
        mentions,
        labels=np.where(is_settled, tally.winners, mentions.labels),
        confidences=np.where(is_settled, tally.shares, mentions.confidences),
    )
    marked = np.flatnonzero(settled.labels < label_count)
    kept = marked[without_overlaps(settled.take(marked))]
    reasons = [
        f"the vote of {count:,} mentions" if by_vote else "the tagger alone"
        for by_vote, count in zip(is_settled[kept], tally.mentions[kept].tolist(), strict=True)
    ]

    def holds(some: np.ndarray) -> np.ndarray:
        return np.bincount(pool.sentence_of(mentions.starts[some]), minlength=len(pool)) > 0

    is_useful = holds(is_settled) & ~holds(is_doubtful & ~is_decided)
    return Vote(Silver(Labelled(pool, settled.take(kept)), reasons), is_useful)


def _mentions(
    pool: Batch, found: Spans, outside: np.ndarray, label_count: int
) -> tuple[Spans, np.ndarray]:
    """The found spans and then their phrases' unmarked mentions, and the number of each phrase."""
    types = pool.words.types
    words = pair_keys(word_keys(types), starts_with_capital(types)).take(pool.words.ids)
    keys = phrase_keys(words, found)
    firsts, phrases = distinct(keys)
    others = occurrences(pool, words, keys[firsts], _LONGEST_MISS)
    missed = others.take(totals(found.token_labels(pool.token_count, -1) >= 0, others) == 0)
    unmarked = np.exp(totals(np.log(outside + 1e-9), missed) / (missed.ends - missed.starts))
    misses = replace(missed, labels=np.full(len(missed), label_count), confidences=unmarked)
    return Spans.joined([found, misses]), np.append(phrases, missed.labels)


def _count(mentions: Spans, phrases: np.ndarray, label_count: int) -> _PhraseVotes:
    assert mentions.confidences is not None
    sizes = np.bincount(phrases)
    votes = np.zeros((len(sizes), label_count + 1))
    np.add.at(votes, (phrases, mentions.labels), mentions.confidences**2)
    votes[:, label_count] *= _WEIGHT_OF_A_MISS
    return _PhraseVotes(
        votes.argmax(axis=1), votes.max(axis=1) / (votes.sum(axis=1) + _ABSTAINING), sizes
    )
