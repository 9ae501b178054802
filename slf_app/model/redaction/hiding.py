"""Which tokens to hide, and the places that a person should check."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus, Document
from slf_app.model.pipeline import Pipeline
from slf_app.model.profile import InputCheck
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.gaps import NEW_LINE

_SETTLED = 0.9
_BELOW_THE_THRESHOLD = 100  # how many times less likely a visible word may be, and still be listed
_MOST = 200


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

    @cached_property
    def check(self) -> InputCheck:
        return self.input_check()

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
        self.check.add(batch, len(tagged))
        tagged = tagged.take(self._to_hide[tagged.labels])
        if self.threshold is None or (risks := self.risks(batch)) is None:
            return tagged
        untagged = tagged.token_labels(batch.token_count, -1) < 0
        doubtful = risks.runs(untagged & (risks.probabilities >= self.threshold), batch)
        both = Spans.joined([tagged, doubtful])
        return both.take(both.starts.argsort())


class Doubt(NamedTuple):
    document: int
    start: int
    end: int
    label: str
    probability: float
    """Of being in a span that should be hidden."""


class Doubts(NamedTuple):
    visible: list[Doubt]
    """The likeliest miss first."""
    hidden: list[Doubt]
    """The likeliest false alarm first."""


def doubts_in(marked: Sequence[Document], hiding: Hiding) -> Doubts | None:
    """`marked` are documents as `hiding` tags them. None if it gives no probabilities."""
    places = Labelled.of(Corpus(tuple(marked)), hiding.labels, hiding.tagger.columns)
    batch = places.batch
    if (risks := hiding.risks(batch)) is None:
        return None
    owners = np.arange(len(marked)).repeat([len(each.sentences) for each in marked])
    sentences = [sentence for each in marked for sentence in each.sentences]

    def bounds(first: int, last: int) -> tuple[int, int]:
        number = int(batch.bounds.searchsorted(first, "right")) - 1
        opening = batch.bounds[number]
        return sentences[number].span(first - opening, last - opening, "")[:2]

    def ranked(chosen: np.ndarray, sign: int) -> list[Doubt]:
        runs = risks.runs(chosen, batch)
        assert runs.confidences is not None
        return [
            Doubt(
                int(owners[batch.sentence_of(runs.starts[run])]),
                *bounds(runs.starts[run], runs.ends[run]),
                hiding.labels[runs.labels[run]],
                float(runs.confidences[run]),
            )
            for run in np.argsort(sign * runs.confidences, kind="stable")[:_MOST]
        ]

    is_hidden = places.spans.token_labels(batch.token_count, -1) >= 0
    least = (hiding.threshold or _SETTLED) / _BELOW_THE_THRESHOLD
    return Doubts(
        ranked(~is_hidden & (risks.probabilities >= least), -1),
        ranked(is_hidden & (risks.probabilities < _SETTLED), 1),
    )
