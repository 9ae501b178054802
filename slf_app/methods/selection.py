"""What would teach a tagger most, if someone labelled it."""

import heapq
from collections.abc import Iterator

import numpy as np

from slf_app.compute.ragged import row_numbers
from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.tokens.batch import Batch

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


def _doubts_and_words(tagger: SequenceTagger, pool: Batch) -> tuple[np.ndarray, np.ndarray]:
    doubts = 1 - tagger.marginals(pool).max(axis=1)
    words = np.unique(word_keys(pool.words.types), return_inverse=True)[1].take(pool.words.ids)
    # Settling a word also settles its other doubtful mentions, in part.
    repeats = np.bincount(words, doubts)[words] / (doubts + 1e-9)
    return doubts * repeats.clip(1, _MOST_REPEATS) ** _REPEAT_POWER, words


def most_instructive(
    tagger: SequenceTagger, pool: Batch, rng: np.random.Generator, worth: np.ndarray | float = 1.0
) -> Iterator[int]:
    """Sentences by the tagger's doubt. `worth` says how much each sentence's doubt matters."""
    doubts, words = _doubts_and_words(tagger, pool)
    weights = np.broadcast_to(worth, len(pool)).repeat(pool.lengths)
    return _best_first(doubts * weights, words, _sentences(pool), rng)


def doubtful_stretches(
    tagger: SequenceTagger, pool: Batch, is_known: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, int]]:
    """For each sentence, the few words around its most doubtful one that is not yet labelled."""
    doubts, words = _doubts_and_words(tagger, pool)
    doubts[is_known] = 0
    peaks = np.lexsort((-doubts, row_numbers(pool.bounds)))[pool.bounds[:-1]]
    stretches = np.stack([peaks - _STRETCH_REACH, peaks + _STRETCH_REACH + 1])
    stretches = stretches.clip(*_sentences(pool))
    return (tuple(stretches[:, each]) for each in _best_first(doubts, words, stretches, rng))
