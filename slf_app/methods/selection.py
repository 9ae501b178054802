"""Which sentences would teach a tagger most, if someone labelled them."""

import heapq
from collections.abc import Iterator

import numpy as np

from slf_app.features.spelling import word_keys
from slf_app.learners.tagger import SequenceTagger
from slf_app.tokens.batch import Batch

_READING_COST = 3  # in tokens, for each sentence; without it one-word lines would always win
_SPREAD = 0.1
_MOST_REPEATS, _REPEAT_POWER = 20, 0.25


def most_instructive(
    tagger: SequenceTagger, pool: Batch, rng: np.random.Generator, worth: np.ndarray | float = 1.0
) -> Iterator[int]:
    """Sentences by their doubt per token, with a little chance. A word counts only in the first
    sentence that is chosen with it, which keeps the choice diverse and passes over
    near-duplicates. `worth` says how much each sentence's doubt matters."""
    doubts = 1 - tagger.marginals(pool).max(axis=1)
    words = np.unique(word_keys(pool.words.types), return_inverse=True)[1].take(pool.words.ids)
    # Settling a word also settles its other doubtful mentions, in part.
    repeats = np.bincount(words, doubts)[words] / (doubts + 1e-9)
    doubts = doubts * repeats.clip(1, _MOST_REPEATS) ** _REPEAT_POWER
    costs = (pool.lengths + _READING_COST) * rng.lognormal(0, _SPREAD, len(pool)) / worth
    is_open = np.ones(len(pool.words.types))
    gains = np.add.reduceat(doubts, pool.bounds[:-1]) / costs
    waiting = [(-gain, sentence) for sentence, gain in enumerate(gains.tolist())]
    heapq.heapify(waiting)
    while waiting:  # gains only ever fall, so it is enough to check the leader's again
        _, sentence = heapq.heappop(waiting)
        tokens = slice(*pool.bounds[sentence : sentence + 2])
        gain = float(doubts[tokens] @ is_open[words[tokens]] / costs[sentence])
        if waiting and (-gain, sentence) > waiting[0]:
            heapq.heappush(waiting, (-gain, sentence))
            continue
        is_open[words[tokens]] = 0
        yield sentence
