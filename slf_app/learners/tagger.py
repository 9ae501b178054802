"""What all taggers can do, and what those that score tag sequences have in common."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, Self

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
    can_explain: ClassVar[bool] = False
    """Whether its score for a span falls into exact parts."""

    @property
    def columns(self) -> tuple[str, ...]:
        """The attribute columns that a batch must have."""
        return ()

    @abstractmethod
    def find(self, batch: Batch, confidence: bool = False) -> Spans: ...

    def with_caution(self, caution: float) -> Self | None:
        """With more precision above 0 and more recall below; None if it has no such choice."""
        return None

    def find_at_each(
        self, batch: Batch, cautions: Sequence[float]
    ) -> Iterator[tuple[float, Spans]]:
        """The spans at each caution; nothing if it has no such choice."""
        return iter(())


class SequenceTagger(Tagger):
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

    def with_caution(self, caution: float) -> Self | None:
        return self.but(caution=caution) if self.tag_set.task == "spans" else None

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

    def find_at_each(
        self, batch: Batch, cautions: Sequence[float]
    ) -> Iterator[tuple[float, Spans]]:
        if self.tag_set.task == "spans":
            lattice = self.lattice(batch)
            for caution in cautions:
                tags = lattice.best_tags(self.but(caution=caution).path_scores)
                yield caution, self.tag_set.decode(tags, batch.bounds)

    def marginals(self, batch: Batch) -> np.ndarray:
        """The probability of each tag at each token."""
        parts = [posterior.marginals() for _, posterior in self._posteriors(self.lattice(batch))]
        return np.concatenate(parts)


class FeatureTagger(SequenceTagger):
    """One that reads the words through features."""

    features: Features

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features.columns
