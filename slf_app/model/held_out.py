"""How sure a model was of true spans that it had not seen, and the thresholds that follow."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import model_validator

from slf_app.compute.kernel import kernel
from slf_app.compute.ragged import lengths_to_bounds, positions_of
from slf_app.stored import CountArray, Ids, Matrix, Stored, require, require_indices
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.gaps import NEW_LINE

SURE = 0.5
"""A token as likely as this is hidden at any coverage."""
COVERAGES = (0.9, 0.95, 0.98, 0.99, 0.995, 0.999)
"""The points of a curve."""
_Z = 1.645  # each end of an interval holds with 95% confidence
_USUAL_CLUSTERING = 2.0  # where there are too few documents or misses to measure it
_FEWEST_DOCUMENTS, _FEWEST_MISSES = 5, 20
_SHORT_TOKEN, _BRIDGING_SHARE, _MOST_RAISED = 3, 0.3, 300
_STEPS = np.append(0, np.geomspace(1e-10, SURE, 200))


class Threshold(NamedTuple):
    """Hiding each token that is this likely to be in a span hid `hidden` of `spans` wholly."""

    coverage: float
    """As asked for."""
    probability: float
    hidden: int
    spans: int
    low: float
    high: float
    """The 90% interval for the share of spans that it hides in new documents."""
    share_of_words: float
    """What it cost, at most: how much of the held-out text was hidden."""

    @property
    def is_supported(self) -> bool:
        return self.low >= self.coverage


class _Ranking(NamedTuple):
    """Each threshold that hides other spans than the next, from the lowest up."""

    probabilities: np.ndarray
    hidden: np.ndarray
    spans: int
    lows: np.ndarray
    highs: np.ndarray


@kernel
def _bridged(probabilities: np.ndarray, lengths: np.ndarray, lines: np.ndarray) -> np.ndarray:
    raised, last = probabilities.copy(), len(lengths) - 1
    for token in range(last + 1):
        if lengths[token] > _SHORT_TOKEN:
            continue
        for label in range(probabilities.shape[1]):
            own, before, after = probabilities[token, label], 0.0, 0.0
            for offset in range(1, 3):
                left, right = max(token - offset, 0), min(token + offset, last)
                before = max(before, probabilities[left, label] * (lines[left] == lines[token]))
                after = max(after, probabilities[right, label] * (lines[right] == lines[token]))
            borrowed = _BRIDGING_SHARE * min(before, after)
            raised[token, label] = max(own, min(borrowed, _MOST_RAISED * own))
    return raised


def bridged(probabilities: np.ndarray, batch: Batch) -> np.ndarray:
    """A tagger is far too sure that "de la" or a full stop amid a name is outside it. So a short
    token takes some of the probability that stands on both sides of it, on its line."""
    assert len(probabilities) == batch.token_count
    return _bridged(probabilities, batch.token_lengths, (batch.gaps >= NEW_LINE).cumsum())


def _clustering(documents: np.ndarray, unsure: int) -> np.ndarray:
    """The design effect, for each number of misses from 0 up, of spans in the order in which they
    are missed: how many times more the misses vary between documents than chance would have it.
    Only the first `unsure` spans can be missed at all."""
    _, documents, sizes = np.unique(documents, return_inverse=True, return_counts=True)
    count = len(documents)
    if len(sizes) < _FEWEST_DOCUMENTS or 2 * unsure < _FEWEST_MISSES:
        return np.full(count + 1, _USUAL_CLUSTERING)
    earlier = np.empty(count)  # misses in the same document
    earlier[documents.argsort(kind="stable")] = positions_of(np.zeros_like(sizes), sizes)
    rates = np.arange(1, count + 1) / count
    squares = np.cumsum(2 * earlier + 1) - 2 * rates * np.cumsum(sizes[documents])
    squares += rates**2 * np.square(sizes).sum()
    effects = squares[:-1] / (count * rates * (1 - rates))[:-1] * len(sizes) / (len(sizes) - 1)
    return effects[np.arange(count + 1).clip(min(_FEWEST_MISSES, unsure), count - 1) - 1].clip(1)


def _wilson(shares: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centres = shares + _Z**2 / (2 * trials)
    reaches = _Z * np.sqrt(shares * (1 - shares) / trials + (_Z / (2 * trials)) ** 2)
    scales = 1 + _Z**2 / trials
    return ((centres - reaches) / scales).clip(0), ((centres + reaches) / scales).clip(max=1)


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
    span_documents: Ids | None = None
    """For each true span. Format version 2 did not keep them."""

    @model_validator(mode="after")
    def _arrays_fit_together(self) -> Self:
        shape = (len(self.token_spans), len(self.labels))
        require(self.probabilities.shape == shape, "held-out predictions have the wrong shape")
        counts = self.tokens_above
        require(len(counts) == len(_STEPS) and counts[0] > 0, "held-out tokens are miscounted")
        require_indices(self.span_labels, len(self.labels) + 1)
        require_indices(self.token_spans, len(self.span_labels))
        known = self.span_documents
        require(known is None or len(known) == len(self.span_labels), "a span has no document")
        return self

    @classmethod
    def of(
        cls, labels: Sequence[str], truth: Spans, probabilities: np.ndarray, documents: np.ndarray
    ) -> Self:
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
            span_documents=documents.astype(np.int32),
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
            span_documents=np.concatenate([each._documents for each in parts]),
        )

    @property
    def _documents(self) -> np.ndarray:
        return (
            np.zeros_like(self.span_labels) if self.span_documents is None else self.span_documents
        )

    @cached_property
    def _latest(self) -> dict[frozenset[str], _Ranking]:
        """A server asks again with each request."""
        return {}

    def _ranking(self, kept: frozenset[str]) -> _Ranking:
        to_hide = np.array([*(label not in kept for label in self.labels), True])
        weakest = np.full(len(self.span_labels), SURE, np.float32)
        np.minimum.at(weakest, self.token_spans, self.probabilities[:, to_hide[:-1]].sum(axis=1))
        order = np.flatnonzero(to_hide[self.span_labels])
        order = order[weakest[order].argsort(kind="stable")]
        weakest, count = weakest[order], len(order)
        # A threshold of 0 would hide every word.
        probabilities = np.unique(np.append(weakest[weakest > 0], np.float32(SURE)))
        misses = weakest.searchsorted(probabilities)
        trials = max(count, 1) / _clustering(self._documents[order], misses[-1])[misses]
        hidden = count - misses
        return _Ranking(probabilities, hidden, count, *_wilson(hidden / max(count, 1), trials))

    def threshold(self, coverage: float, kept: Collection[str] = ()) -> Threshold:
        """Thresholds are tried from the lowest up, for as long as the interval stays above the
        coverage. If even the first falls short, it is the best there is."""
        if (ranking := self._latest.get(key := frozenset(kept))) is None:
            self._latest.clear()
            self._latest[key] = ranking = self._ranking(key)
        probabilities, hidden, spans, lows, highs = ranking
        at = max(int(np.append(lows < coverage, True).argmax()) - 1, 0)
        above = self.tokens_above[_STEPS.searchsorted(probabilities[at], "right") - 1]
        return Threshold(
            coverage,
            probabilities.item(at),
            hidden.item(at),
            spans,
            lows.item(at),
            highs.item(at),
            float(above / self.tokens_above[0]),
        )
