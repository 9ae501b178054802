"""The probability that a span is there with exactly its edges and its label."""

from typing import Any

import numpy as np

from slf_app.compute.kernel import kernel, plain_kernel
from slf_app.compute.lanes import LANES
from slf_app.learners.chain import Chain
from slf_app.learners.lattice import longest
from slf_app.learners.posterior import forward_backward
from slf_app.tokens.batch import Spans
from slf_app.tokens.tag_set import TagSet


def span_probabilities(
    scores: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    spans: Spans,
    chain: Chain,
    tag_set: TagSet,
) -> np.ndarray:
    """`scores` and `tags` begin at the token `bounds[0]`, and `scores` is overwritten."""
    places = bounds, spans.starts, spans.ends
    return _probabilities(scores, tags, *places, chain.factors, tag_set.continuing, *chain.for_sums)


@kernel
def _probabilities(
    scores: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    factors: np.ndarray,
    continuing: np.ndarray,
    *for_sums: Any,
) -> np.ndarray:
    probabilities = np.empty(len(starts))
    sums = np.empty((2, longest(bounds), scores.shape[1]), np.float32)
    forward, backward = sums[0], sums[1]
    spare = np.zeros(scores.shape[1] + 2 * LANES, np.float32)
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
    return probabilities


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
