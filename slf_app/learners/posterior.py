"""The forward-backward algorithm: how likely each tag and each span is."""

from dataclasses import dataclass

import numpy as np

from slf_app.compute.kernel import kernel
from slf_app.compute.lanes import LANES, largest, load, maximum, pad, splat, store, total
from slf_app.learners.lattice import IMPOSSIBLE
from slf_app.tokens.batch import Spans

_FLOOR = np.float32(-35)  # a tag this far behind the best is as good as impossible, but not zero


class Chain:
    """Transition scores as factors, in the layouts that the kernels want."""

    def __init__(self, transitions: np.ndarray) -> None:
        self.factors = np.exp(transitions.astype(np.float32))
        self.width = len(transitions) - 1
        self.onward, self.backward = pad(self.factors[:, :-1]), pad(self.factors[:-1].T)
        self.filler = pad(np.zeros(self.width), IMPOSSIBLE)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Scaled so that a path's probability is the product of its potentials and
    transition factors."""

    chain: Chain
    bounds: np.ndarray
    potentials: np.ndarray
    forward: np.ndarray
    backward: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, bounds: np.ndarray, chain: Chain) -> "Posterior":
        """`scores` is padded to whole lanes, and is overwritten."""
        _subtract_best(scores, chain.filler)
        np.exp(scores, out=scores)
        forward, backward, bounds = np.empty_like(scores), np.empty_like(scores), bounds - bounds[0]
        _forward_backward(scores, bounds, chain.onward, chain.backward, forward, backward)
        return cls(chain, bounds, scores, forward, backward)

    def marginals(self) -> np.ndarray:
        return (self.forward * self.backward)[:, : self.chain.width]

    def expected_transitions(self) -> np.ndarray:
        width, firsts, lasts = self.chain.width, self.bounds[:-1], self.bounds[1:] - 1
        counts = np.zeros_like(self.chain.factors)
        counts[-1, :-1] = (self.forward[firsts] * self.backward[firsts]).sum(0)[:width]
        counts[:-1, -1] = (self.forward[lasts] * self.backward[lasts]).sum(0)[:width]
        ahead = self.potentials * self.backward
        ahead[firsts] = 0
        pairs = self.forward[:-1].T @ ahead[1:]
        counts[:-1, :-1] = pairs[:width, :width] * self.chain.factors[:-1, :-1]
        return counts

    def log_potentials(self, tags: np.ndarray) -> np.ndarray:
        positions = np.arange(0, self.potentials.size, self.potentials.shape[1]) + tags
        return np.log(self.potentials.take(positions))

    def span_probabilities(
        self, tags: np.ndarray, spans: Spans, continuing: np.ndarray
    ) -> np.ndarray:
        """The probability that each span is there with exactly its edges and its label."""
        closes = np.zeros(len(tags) + 1, bool)
        closes[self.bounds] = True
        arrays = (self.potentials, self.forward, self.backward, self.chain.factors)
        return _span_probabilities(*arrays, tags, spans.starts, spans.ends, closes, continuing)


@kernel
def _subtract_best(scores: np.ndarray, filler: np.ndarray) -> None:
    padded = scores.shape[1]
    for row in range(0, scores.size, padded):
        best = splat(IMPOSSIBLE)
        for lane in range(0, padded, LANES):
            best = maximum(best, load(scores, row + lane) + load(filler, lane))
        shift = splat(-largest(best))
        for lane in range(0, padded, LANES):
            shifted = load(scores, row + lane) + load(filler, lane) + shift
            store(scores, row + lane, maximum(shifted, splat(_FLOOR)))


@kernel
def _forward_backward(
    potentials: np.ndarray,
    bounds: np.ndarray,
    onward: np.ndarray,
    reverse: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
) -> None:
    width, padded = len(onward) - 1, onward.shape[1]
    ahead = np.empty(padded, np.float32)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1] - 1
        for token in range(first, last + 1):
            row, mass = token * padded, splat(0)
            for lane in range(0, padded, LANES):
                arriving = load(onward, width * padded + lane)
                if token > first:
                    arriving = splat(0)
                    for tag in range(width):
                        before = splat(forward[np.uintp(token - 1), tag])
                        arriving += before * load(onward, tag * padded + lane)
                here = arriving * load(potentials, row + lane)
                store(forward, row + lane, here)
                mass += here * load(reverse, width * padded + lane) if token == last else here
            scale = splat(np.float32(1) / total(mass))
            for position in range(row, row + padded, LANES):
                store(forward, position, load(forward, position) * scale)
                store(potentials, position, load(potentials, position) * scale)
        for lane in range(0, padded, LANES):
            store(backward, last * padded + lane, load(reverse, width * padded + lane))
        for token in range(last - 1, first - 1, -1):
            row = (token + 1) * padded
            for lane in range(0, padded, LANES):
                store(ahead, lane, load(potentials, row + lane) * load(backward, row + lane))
            for lane in range(0, padded, LANES):
                leaving = splat(0)
                for tag in range(width):
                    leaving += splat(ahead[tag]) * load(reverse, tag * padded + lane)
                store(backward, row - padded + lane, leaving)


@kernel
def _span_probabilities(
    potentials: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    factors: np.ndarray,
    tags: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    closes: np.ndarray,
    continuing: np.ndarray,
) -> np.ndarray:
    probabilities = np.empty(len(starts))
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        inside = np.float64(forward[start, tags[start]])
        for token in range(start + 1, end):
            inside *= factors[tags[token - 1], tags[token]] * potentials[token, tags[token]]
        last, after = tags[end - 1], 0.0
        if closes[end]:
            after = backward[end - 1, last]
        else:
            for tag in range(len(continuing)):
                if not continuing[tag]:
                    after += factors[last, tag] * potentials[end, tag] * backward[end, tag]
        probabilities[span] = min(inside * after, 1.0)
    return probabilities
