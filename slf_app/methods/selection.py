"""Active learning: what would teach a tagger most if it were labelled, and a simulation."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from slf_app.compute.ragged import positions_of, row_numbers
from slf_app.features.spelling import word_keys
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job, Round
from slf_app.methods.recommended import with_word_vectors
from slf_app.options.methods import ActiveLearningOptions
from slf_app.tokens.batch import Batch, Labelled

_READING_COST = 3  # in tokens, for each stretch; without it one-word lines would always win
_LONGEST_PROSE = 125  # a longer one is a list or a table: all in doubt, but teaching little
_SPREAD = 0.1
_MOST_REPEATS, _REPEAT_POWER = 20, 0.25
_STRETCH_REACH = 1


def _best_first(
    doubts: np.ndarray, words: np.ndarray, stretches: np.ndarray, rng: np.random.Generator
) -> Iterator[int]:
    """Stretches by their doubt per token, with a little chance. A word counts
    only in the first stretch that is chosen with it, which keeps the choice diverse."""
    starts, ends = stretches
    lengths = ends - starts
    costs = (lengths + _READING_COST) * (lengths / _LONGEST_PROSE).clip(1)
    costs *= rng.lognormal(0, _SPREAD, len(starts))
    is_open, sums = np.ones(words.max() + 1), np.append(0, doubts.cumsum(dtype=np.float64))
    gains = (sums[ends] - sums[starts]) / costs
    waiting = [(-gain, stretch) for stretch, gain in enumerate(gains.tolist())]
    heapq.heapify(waiting)
    while waiting:  # gains only ever fall, so it is enough to check the leader's again
        _, stretch = heapq.heappop(waiting)
        tokens = slice(starts[stretch], ends[stretch])
        gain = float(doubts[tokens] @ is_open[words[tokens]] / costs[stretch])
        if waiting and (-gain, stretch) > waiting[0]:
            heapq.heappush(waiting, (-gain, stretch))
            continue
        is_open[words[tokens]] = 0
        yield stretch


def _sentences(pool: Batch) -> np.ndarray:
    return np.stack([pool.bounds[:-1], pool.bounds[1:]])


def _doubts_and_words(
    tagger: SequenceTagger | LayeredTagger, pool: Batch
) -> tuple[np.ndarray, np.ndarray]:
    doubts = 1 - np.min([each.max(axis=1) for each in tagger.marginals_by_layer(pool)], axis=0)
    words = np.unique(word_keys(pool.words.types), return_inverse=True)[1].take(pool.words.ids)
    # Settling a word also settles its other doubtful mentions, in part.
    repeats = np.bincount(words, doubts)[words] / (doubts + 1e-9)
    return doubts * repeats.clip(1, _MOST_REPEATS) ** _REPEAT_POWER, words


def most_instructive(
    tagger: SequenceTagger | LayeredTagger,
    pool: Batch,
    rng: np.random.Generator,
    worth: np.ndarray | float = 1.0,
) -> Iterator[int]:
    """Sentences by the tagger's doubt. `worth` says how much each sentence's doubt matters."""
    doubts, words = _doubts_and_words(tagger, pool)
    weights = np.broadcast_to(worth, len(pool)).repeat(pool.lengths)
    return _best_first(doubts * weights, words, _sentences(pool), rng)


def doubtful_stretches(
    tagger: SequenceTagger | LayeredTagger,
    pool: Batch,
    is_known: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[tuple[int, int]]:
    """For each sentence, the few words around its most doubtful one that is not yet labelled."""
    doubts, words = _doubts_and_words(tagger, pool)
    doubts[is_known] = 0
    peaks = np.lexsort((-doubts, row_numbers(pool.bounds)))[pool.bounds[:-1]]
    stretches = np.stack([peaks - _STRETCH_REACH, peaks + _STRETCH_REACH + 1])
    stretches = stretches.clip(*_sentences(pool))
    return (tuple(stretches[:, each]) for each in _best_first(doubts, words, stretches, rng))


_FIRST_SHARE = 1 / 32
Stretches = Iterable[tuple[int, int]]


class _Annotator:
    """Labels the stretches that it is asked for, and to its ends any span that they touch."""

    def __init__(self, pool: Labelled) -> None:
        self.pool, spans = pool, pool.spans
        self.is_known = np.zeros(pool.batch.token_count, bool)
        self._starts = np.arange(pool.batch.token_count)
        self._ends = self._starts + 1
        inside, lengths = positions_of(spans.starts, spans.ends), spans.ends - spans.starts
        self._starts[inside] = spans.starts.repeat(lengths)
        self._ends[inside] = spans.ends.repeat(lengths)

    @property
    def tokens(self) -> int:
        return int(self.is_known.sum())

    def unfinished(self) -> np.ndarray:
        return np.flatnonzero(~np.logical_and.reduceat(self.is_known, self.pool.batch.bounds[:-1]))

    def label(self, stretches: Stretches, goal: float) -> None:
        tokens = self.tokens
        for start, end in stretches:
            whole = slice(self._starts[start], self._ends[end - 1])
            tokens += int((~self.is_known[whole]).sum())
            self.is_known[whole] = True
            if tokens >= goal:
                return

    def labelled(self, label_count: int) -> Labelled:
        pool, spans = self.pool, self.pool.spans
        unknown = (~self.is_known)[:, None].repeat(label_count, axis=1)
        if pool.unknown is not None:
            unknown |= pool.unknown
        revealed = Labelled(pool.batch, spans.take(self.is_known[spans.starts]), unknown)
        return revealed.select(np.flatnonzero(revealed.shares_known()))


def _wanted(
    strategy: str, tagger: SequenceTagger | None, annotator: _Annotator, rng: np.random.Generator
) -> Stretches:
    batch, rest = annotator.pool.batch, annotator.unfinished()
    if tagger and strategy == "stretches":
        return doubtful_stretches(tagger, batch, annotator.is_known, rng)
    order: Iterable[int] = rng.permutation(len(rest))
    if tagger and strategy == "doubt":
        order = most_instructive(tagger, batch.select(rest), rng)
    return ((batch.bounds[rest[at]], batch.bounds[rest[at] + 1]) for at in order)


def simulate(job: Job, options: ActiveLearningOptions) -> Iterator[Round]:
    """The labelled corpus is the pool, and its labels play the annotator."""
    job, rng = with_word_vectors(job, options), job.rng()
    annotator, tagger = _Annotator(job.labelled), None
    budget = min(options.label_budget, job.labelled.batch.token_count)
    for goal in np.geomspace(budget, budget * _FIRST_SHARE, options.rounds_or(15) + 1)[::-1]:
        if annotator.is_known.all():
            return
        annotator.label(_wanted(options.strategy, tagger, annotator, rng), goal)
        tagger = replace(job, labelled=annotator.labelled(len(job.tag_set.labels))).fit()
        yield Round(tagger, labelled_tokens=annotator.tokens)
