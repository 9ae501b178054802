"""What all taggers can do, and what those that score tag sequences have in common."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.features.features import Features
from slf_app.learners.lattice import IMPOSSIBLE, Lattice
from slf_app.learners.posterior import Chain, Posterior
from slf_app.stored import Matrix, Stored, require
from slf_app.tokens.batch import Batch, Spans
from slf_app.tokens.tag_set import TagSet


class Tagger(Stored):
    tag_set: TagSet

    @property
    def columns(self) -> tuple[str, ...]:
        """The attribute columns that a batch must have."""
        return ()

    @abstractmethod
    def find(self, batch: Batch, confidence: bool = False) -> Spans: ...


class SequenceTagger(Tagger):
    features: Features
    transitions: Matrix
    """[from, to], with the sentence's edge last on both sides."""
    constrained: bool = True
    """Whether only valid tag sequences can come out."""
    caution: float = Field(0.0, ge=-100, le=100)
    """Added to each token's score for being outside: more precision above 0, more recall below."""

    @model_validator(mode="after")
    def _has_all_transitions(self) -> Self:
        require(self.transitions.shape == (len(self.tag_set) + 1,) * 2, "transitions are missing")
        return self

    @abstractmethod
    def lattice(self, batch: Batch) -> Lattice: ...

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features.columns

    @cached_property
    def path_scores(self) -> np.ndarray:
        scores = np.where(
            self.tag_set.allowed | (not self.constrained), self.transitions, IMPOSSIBLE
        )
        scores[:, 0] += self.caution
        return scores

    def _posteriors(self, lattice: Lattice) -> Iterator[tuple[slice, Posterior]]:
        chain = Chain(self.path_scores)
        for bounds in lattice.pieces():
            yield slice(bounds[0], bounds[-1]), Posterior.of(lattice.scores(bounds), bounds, chain)

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        lattice = self.lattice(batch)
        tags = lattice.best_tags(self.path_scores)
        spans = self.tag_set.decode(tags, batch.bounds)
        if not confidence:
            return spans
        confidences = np.empty(len(spans))
        for tokens, posterior in self._posteriors(lattice):
            some = slice(*np.searchsorted(spans.starts, [tokens.start, tokens.stop]))
            local = Spans(
                spans.starts[some] - tokens.start, spans.ends[some] - tokens.start, spans.labels
            )
            confidences[some] = posterior.span_probabilities(
                tags[tokens], local, self.tag_set.continuing
            )
        return replace(spans, confidences=np.nan_to_num(confidences))

    def marginals(self, batch: Batch) -> np.ndarray:
        """The probability of each tag at each token."""
        parts = [posterior.marginals() for _, posterior in self._posteriors(self.lattice(batch))]
        return np.concatenate(parts)
