"""Which tokens to hide."""

from typing import NamedTuple

import numpy as np

from slf_app.model.pipeline import Pipeline
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.gaps import NEW_LINE


class Risks(NamedTuple):
    """For each token, the probability that it is in a span to hide, and the likeliest label."""

    probabilities: np.ndarray
    labels: np.ndarray

    def runs(self, chosen: np.ndarray, batch: Batch) -> Spans:
        """Neighbours among the chosen tokens are one span, as far as a line and a sentence go.
        Each has the label and the probability of its likeliest token."""
        joined = chosen & np.roll(chosen, 1) & (batch.gaps < NEW_LINE)
        joined[batch.bounds[:-1]] = False
        starts = np.flatnonzero(chosen & ~joined)
        ends = np.flatnonzero(chosen & ~np.roll(joined, -1)) + 1
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        peaks = np.array([a + self.probabilities[a:b].argmax() for a, b in pairs], np.int64)
        return Spans(starts, ends, self.labels[peaks], self.probabilities[peaks])


class Hiding(Pipeline):
    """A model whose spans are the places to hide, so it tags whatever any model can."""

    kept: tuple[str, ...] = ()
    threshold: float | None = None
    """Tokens as likely as this are hidden too, though the model tags no span there."""

    @property
    def _to_hide(self) -> np.ndarray:
        return np.array([label not in self.kept for label in self.labels])

    def risks(self, batch: Batch) -> Risks | None:
        probabilities = self.label_probabilities(batch)
        if probabilities is None:
            return None
        probabilities *= self._to_hide
        return Risks(probabilities.sum(axis=1), probabilities.argmax(axis=1))

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        batch = self.prepare(batch)
        tagged = super().find(batch)
        tagged = tagged.take(self._to_hide[tagged.labels])
        if self.threshold is None or (risks := self.risks(batch)) is None:
            return tagged
        untagged = tagged.token_labels(batch.token_count, -1) < 0
        doubtful = risks.runs(untagged & (risks.probabilities >= self.threshold), batch)
        both = Spans.joined([tagged, doubtful])
        return both.take(both.starts.argsort())
