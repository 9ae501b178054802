"""The forward-backward algorithm: how likely each tag is, and each span."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slf_app.compute.kernel import inlined, kernel, plain_kernel, reordering_kernel
from slf_app.compute.lanes import (
    LANES,
    exp,
    largest,
    load,
    maximum,
    padded_width,
    splat,
    store,
    total,
)
from slf_app.learners.chain import IMPOSSIBLE, MANY_TAGS, Chain, sum_step
from slf_app.tokens.batch import Spans
from slf_app.tokens.tag_set import TagSet

_FLOOR = np.float32(-35)  # a tag this far behind the best is as good as impossible, but not zero
_START, _END, _FILLER = range(3)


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
        bounds = bounds - bounds[0]
        return cls(chain, bounds, scores, *_all_sentences(scores, bounds, *chain.for_sums))

    def marginals(self) -> np.ndarray:
        return (self.forward * self.backward)[:, : self.chain.width]

    def _edge_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """How often each tag comes first, and last. The edge itself, at the end, never does."""
        first, last = (
            np.append((self.forward[at] * self.backward[at]).sum(0)[: self.chain.width], 0)
            for at in (self.bounds[:-1], self.bounds[1:] - 1)
        )
        return first, last

    def _ahead(self) -> np.ndarray:
        """The weight of all that comes after each token, by the next token's tag."""
        ahead = self.potentials * self.backward
        ahead[self.bounds[:-1]] = 0
        return ahead[1:]

    def expected_transitions(self) -> np.ndarray:
        width, counts = self.chain.width, np.empty_like(self.chain.factors)
        counts[-1], counts[:, -1] = self._edge_counts()
        pairs = self.forward[:-1].T @ self._ahead()
        counts[:-1, :-1] = pairs[:width, :width] * self.chain.factors[:-1, :-1]
        return counts

    def expected_pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """`expected_transitions()[sources, targets]`, at a cost that grows with their number."""
        edge = self.chain.width
        if edge <= MANY_TAGS or len(sources) * LANES > edge**2:
            return self.expected_transitions()[sources, targets]
        first, last = self._edge_counts()
        counts = np.where(sources == edge, first[targets], last[sources])
        inner = (sources < edge) & (targets < edge)
        pairs = sources[inner], targets[inner]
        sums = _column_products(self.forward[:-1], self._ahead(), *pairs)
        counts[inner] = sums * self.chain.factors[pairs]
        return counts

    def log_potentials(self, tags: np.ndarray) -> np.ndarray:
        positions = np.arange(0, self.potentials.size, self.potentials.shape[1]) + tags
        return np.log(self.potentials.take(positions))


@reordering_kernel
def _column_products(
    left: np.ndarray, right: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    sums, block = np.zeros(len(sources), np.float32), 64
    lefts = np.zeros((left.shape[1], block), np.float32)
    rights = np.zeros((left.shape[1], block), np.float32)
    for first in range(0, len(left), block):
        count = min(block, len(left) - first)
        for tag in range(left.shape[1]):
            for token in range(count):
                lefts[tag, token] = left[np.uintp(first + token), tag]
                rights[tag, token] = right[np.uintp(first + token), tag]
            for token in range(count, block):
                lefts[tag, token] = 0
        for pair in range(len(sources)):
            part = splat(0)
            for lane in range(0, block, LANES):
                one = load(lefts, sources[pair] * block + lane)
                part += one * load(rights, targets[pair] * block + lane)
            sums[pair] += total(part)
    return sums


@plain_kernel
def _to_potentials(scores: np.ndarray, edges: np.ndarray) -> None:
    length, padded = scores.shape
    for token in range(length):
        row, best = token * padded, splat(IMPOSSIBLE)
        for lane in range(0, padded, LANES):
            best = maximum(best, load(scores, row + lane) + load(edges, _FILLER * padded + lane))
        shift = splat(-largest(best))
        for lane in range(0, padded, LANES):
            shifted = load(scores, row + lane) + load(edges, _FILLER * padded + lane) + shift
            store(scores, row + lane, exp(maximum(shifted, splat(_FLOOR))))


@inlined
def _times(before: Any, matrix: Any, lane: Any) -> Any:
    """One run of lanes of `before` times the matrix. Sums of four rows need not wait in line."""
    padded, product = matrix.shape[1], splat(0)
    for tag in range(0, len(matrix), 4):
        at, own = tag * padded + lane, np.uintp(LANES + tag)
        part = splat(before[own]) * load(matrix, at)
        for more in range(1, 4):
            part += splat(before[own + np.uintp(more)]) * load(matrix, at + more * padded)
        product += part
    return product


@plain_kernel
def _step(before: np.ndarray, matrix: np.ndarray, parts: Any, out: np.ndarray) -> None:
    if parts is None:
        for lane in range(0, len(out), LANES):
            store(out, lane, _times(before, matrix, lane))
    else:
        sum_step(before, parts, out)


@plain_kernel
def _forward(
    potentials: np.ndarray,
    edges: np.ndarray,
    onward: np.ndarray,
    parts: Any,
    before: np.ndarray,
    forward: np.ndarray,
) -> None:
    """Each token is scaled by the mass of the one before, so that no step waits for a division."""
    (length, padded), scale = potentials.shape, splat(1)
    for token in range(length):
        row, mass = token * padded, splat(0)
        if token > 0:
            _step(before, onward, parts, forward[token])
        for lane in range(0, padded, LANES):
            arriving = load(forward, row + lane) if token > 0 else load(edges, lane)
            potential = load(potentials, row + lane) * scale
            here = maximum(arriving, splat(0)) * potential
            store(potentials, row + lane, potential)
            store(forward, row + lane, here)
            store(before, LANES + lane, here)
            mass += here * load(edges, _END * padded + lane) if token == length - 1 else here
        scale = splat(np.float32(1) / total(mass))
    for position in range((length - 1) * padded, length * padded, LANES):
        store(forward, position, load(forward, position) * scale)
        store(potentials, position, load(potentials, position) * scale)


@plain_kernel
def _backward(
    potentials: np.ndarray,
    edges: np.ndarray,
    reverse: np.ndarray,
    parts: Any,
    ahead: np.ndarray,
    backward: np.ndarray,
) -> None:
    length, padded = potentials.shape
    for lane in range(0, padded, LANES):
        store(backward, (length - 1) * padded + lane, load(edges, _END * padded + lane))
    for token in range(length - 1, 0, -1):
        for lane in range(0, padded, LANES):
            at = token * padded + lane
            store(ahead, LANES + lane, load(potentials, at) * load(backward, at))
        _step(ahead, reverse, parts, backward[token - 1])


@plain_kernel
def forward_backward(
    scores: np.ndarray,
    edges: np.ndarray,
    onward: np.ndarray,
    reverse: np.ndarray,
    onward_parts: Any,
    reverse_parts: Any,
    spare: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
) -> None:
    """For one sentence, whose scores become its potentials. `spare` is zeros, two runs longer
    than a row."""
    _to_potentials(scores, edges)
    _forward(scores, edges, onward, onward_parts, spare, forward)
    _backward(scores, edges, reverse, reverse_parts, spare, backward)


@kernel
def _all_sentences(
    scores: np.ndarray, bounds: np.ndarray, *for_sums: Any
) -> tuple[np.ndarray, np.ndarray]:
    forward, backward = np.empty(scores.shape, np.float32), np.empty(scores.shape, np.float32)
    spare = np.zeros(scores.shape[1] + 2 * LANES, np.float32)
    for sentence in range(len(bounds) - 1):
        own = slice(bounds[sentence], bounds[sentence + 1])
        forward_backward(scores[own], *for_sums, spare, forward[own], backward[own])
    return forward, backward


def span_probabilities(
    scores: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    spans: Spans,
    chain: Chain,
    tag_set: TagSet,
) -> np.ndarray:
    """`scores` and `tags` begin at the token `bounds[0]`, and `scores` is overwritten."""
    places, scratch = (spans.starts, spans.ends), sum_scratch(np.diff(bounds).max(initial=0), chain)
    tables, probabilities = (chain.factors, tag_set.continuing), np.empty(len(spans))
    write_probabilities(
        scores, tags, bounds, places, tables, chain.for_sums, scratch, probabilities
    )
    return probabilities


def sum_scratch(longest: int, chain: Chain) -> tuple[np.ndarray, ...]:
    padded = padded_width(chain.width)
    return np.zeros(padded + 2 * LANES, np.float32), *np.empty((2, longest, padded), np.float32)


@plain_kernel
def write_probabilities(
    scores: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    spans: Any,
    tables: Any,
    for_sums: Any,
    scratch: Any,
    probabilities: np.ndarray,
) -> None:
    (starts, ends), (factors, continuing), (spare, forward, backward) = spans, tables, scratch
    span = 0
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        if span == len(starts) or starts[span] >= end:
            continue
        own = slice(first - bounds[0], end - bounds[0])
        forward_backward(scores[own], *for_sums, spare, forward, backward)
        while span < len(starts) and starts[span] < end:
            place = starts[span] - first, ends[span] - first
            probabilities[span] = _probability(
                scores[own], forward, backward, factors, continuing, tags[own], *place
            )
            span += 1


@plain_kernel
def _probability(
    potentials: np.ndarray,
    forward: np.ndarray,
    backward: np.ndarray,
    factors: np.ndarray,
    continuing: np.ndarray,
    tags: np.ndarray,
    start: int,
    end: int,
) -> float:
    inside = np.float64(forward[start, tags[start]])
    for token in range(start + 1, end):
        inside *= factors[tags[token - 1], tags[token]] * potentials[token, tags[token]]
    last, after = tags[end - 1], 0.0
    if end == len(tags):
        after = backward[end - 1, last]
    else:
        for tag in range(len(continuing)):
            if not continuing[tag]:
                after += factors[last, tag] * potentials[end, tag] * backward[end, tag]
    probability = float(inside * after)
    return min(probability, 1.0) if probability > 0 else 0.0  # also where it is not a number


def restricted(emissions: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """So that no path leaves the possible tags. Filler columns are not among those."""
    padded = np.pad(possible, ((0, 0), (0, emissions.shape[1] - possible.shape[1])))
    return np.where(padded, emissions, IMPOSSIBLE)
