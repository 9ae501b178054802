"""How sure a model was of true spans that it had not seen, and the thresholds that follow."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.ragged import lengths_to_bounds, positions_of
from slf_app.stored import CountArray, Ids, Matrix, Stored, require, require_indices
from slf_app.tokens.batch import Spans

SURE = 0.5
"""A token as likely as this is hidden at any coverage."""
_RULE_OF_THREE = 3  # no miss in n trials puts the rate below 3 / n, with 95% confidence
_STEPS = np.append(0, np.geomspace(1e-10, SURE, 200))


class Threshold(NamedTuple):
    """Hiding each token that is this likely to be in a span hid `hidden` of `spans` wholly."""

    probability: float
    hidden: int
    spans: int
    share_of_words: float
    """What it cost, at most: how much of the held-out text was hidden."""


def spans_needed(coverage: float) -> int:
    return math.ceil(round(_RULE_OF_THREE / (1 - coverage), 6))


class HeldOut(Stored):
    """It holds no text. Only the tokens whose own label was not sure can bear on a threshold."""

    labels: tuple[str, ...]
    span_labels: Ids
    """For each true span. A label that the model lacks has the number after its last."""
    token_spans: Ids
    """For each unsure token, the span that it is in."""
    probabilities: Matrix
    """For each unsure token, of being in a span of each label."""
    tokens_above: CountArray
    """Of all held-out tokens, how many were at least as likely to be in a span as each step."""

    @model_validator(mode="after")
    def _arrays_fit_together(self) -> Self:
        shape = (len(self.token_spans), len(self.labels))
        require(self.probabilities.shape == shape, "held-out predictions have the wrong shape")
        counts = self.tokens_above
        require(len(counts) == len(_STEPS) and counts[0] > 0, "held-out tokens are miscounted")
        require_indices(self.span_labels, len(self.labels) + 1)
        require_indices(self.token_spans, len(self.span_labels))
        return self

    @classmethod
    def of(cls, labels: Sequence[str], truth: Spans, probabilities: np.ndarray) -> Self:
        rows = probabilities[positions_of(truth.starts, truth.ends)]
        spans = np.arange(len(truth), dtype=np.int32).repeat(truth.ends - truth.starts)
        own = np.pad(rows, ((0, 0), (0, 1)))[np.arange(len(rows)), truth.labels[spans]]
        risks = np.sort(probabilities.sum(axis=1))
        return cls(
            labels=tuple(labels),
            span_labels=truth.labels.astype(np.int32),
            token_spans=spans[own < SURE],
            probabilities=rows[own < SURE],
            tokens_above=len(risks) - risks.searchsorted(_STEPS).astype(np.int64),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        shifts = lengths_to_bounds(np.array([len(each.span_labels) for each in parts])).tolist()
        return parts[0].but(
            span_labels=np.concatenate([each.span_labels for each in parts]),
            token_spans=np.concatenate(
                [each.token_spans + shift for each, shift in zip(parts, shifts, strict=False)]
            ),
            probabilities=np.concatenate([each.probabilities for each in parts]),
            tokens_above=sum(each.tokens_above for each in parts),
        )

    def threshold(self, coverage: float, kept: Collection[str] = ()) -> Threshold:
        """Split conformal prediction: a new span is as likely to take any rank among these, so
        it falls below the kth least likely of n with probability k / (n + 1) at most."""
        to_hide = np.array([*(label not in kept for label in self.labels), True])
        weakest = np.full(len(self.span_labels), SURE, np.float32)
        np.minimum.at(weakest, self.token_spans, self.probabilities[:, to_hide[:-1]].sum(axis=1))
        weakest = np.sort(weakest[to_hide[self.span_labels]])
        rank = max(1, math.floor(round((1 - coverage) * (len(weakest) + 1), 6)))
        candidates = weakest[rank - 1 :]  # a threshold of 0 would hide every word
        probability = float(candidates[candidates > 0].min(initial=SURE))
        cost = (
            self.tokens_above[_STEPS.searchsorted(probability, "right") - 1] / self.tokens_above[0]
        )
        return Threshold(
            probability, int((weakest >= probability).sum()), len(weakest), float(cost)
        )
