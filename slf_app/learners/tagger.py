"""What all taggers can do, and what those that score tag sequences have in common."""

import pkgutil
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, PlainValidator, SerializeAsAny, ValidationInfo, model_validator

from slf_app.documents.layers import FLAT, Layering
from slf_app.features.features import Features
from slf_app.learners.chain import IMPOSSIBLE, Chain
from slf_app.learners.lattice import Lattice
from slf_app.learners.mentions import MentionWeights, needs_second_pass
from slf_app.learners.posterior import Posterior, restricted, span_probabilities
from slf_app.options.registry import LEARNERS, METHODS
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

    def with_outside_bias(self, bias: float) -> Self | None:
        """With more precision above 0 and more recall below; None if it has no such choice."""
        return None

    def find_at_each(self, batch: Batch, biases: Sequence[float]) -> Iterator[tuple[float, Spans]]:
        """The spans at each bias; nothing if it has no such choice."""
        return iter(())

    @property
    def layering(self) -> Layering:
        return FLAT

    def find_by_layer(self, batch: Batch, confidence: bool = False) -> list[Spans]:
        return [self.find(batch, confidence)]

    @property
    def layers(self) -> tuple["Tagger", ...]:
        """The flat taggers that it is made of."""
        return (self,)


class SequenceTagger(Tagger):
    transitions: Matrix
    """[from, to], with the sentence's edge last on both sides."""
    constrained: bool = True
    """Whether only valid tag sequences can come out."""
    outside_bias: float = Field(0.0, ge=-100, le=100, alias="caution")
    """Added to each token's emission for O: more precision above 0, more recall below."""
    mentions: MentionWeights | None = None
    """With these, a document is tagged in two passes."""

    @model_validator(mode="after")
    def _has_all_transitions(self) -> Self:
        require(self.transitions.shape == (len(self.tag_set) + 1,) * 2, "transitions are missing")
        return self

    @abstractmethod
    def lattice(self, batch: Batch) -> Lattice: ...

    def _label_scores(self, batch: Batch, first_tags: np.ndarray) -> np.ndarray:
        assert self.mentions
        labels = self.tag_set.label_numbers.take(first_tags)
        return self.mentions.scores(batch, labels, len(self.tag_set.labels))

    def mention_scores(self, batch: Batch, first_tags: np.ndarray) -> np.ndarray:
        """What the second pass adds to each token's score for each tag."""
        return self._label_scores(batch, first_tags).take(self.tag_set.label_numbers, axis=1)

    def final_lattice(self, batch: Batch) -> Lattice:
        lattice = self.lattice(batch)
        if self.mentions is None or not needs_second_pass(batch):
            return lattice
        parts = [
            lattice.emissions_and_tags(bounds, self.first_chain) for bounds in lattice.pieces()
        ]
        added = self._label_scores(batch, np.concatenate([tags for _, tags in parts]))
        pieces = (emissions for emissions, _ in parts)
        return Lattice.of_sums(pieces, added, self.tag_set.label_numbers, batch.bounds)

    def with_outside_bias(self, bias: float) -> Self | None:
        return self.but(outside_bias=bias) if self.tag_set.task == "spans" else None

    @cached_property
    def path_scores(self) -> np.ndarray:
        scores = np.where(
            self.tag_set.allowed | (not self.constrained), self.transitions, IMPOSSIBLE
        )
        scores[:, 0] += self.outside_bias
        return scores

    @cached_property
    def chain(self) -> Chain:
        return Chain(self.path_scores)

    @cached_property
    def first_chain(self) -> Chain:
        """The bias is left to the second pass, so that one first pass serves every value of it."""
        return self.but(outside_bias=0).chain if self.outside_bias else self.chain

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        return self.spans_in(self.final_lattice(batch), confidence)

    def spans_in(self, lattice: Lattice, confidence: bool = False) -> Spans:
        parts = [self._spans(lattice, bounds, confidence) for bounds in lattice.pieces()]
        return parts[0] if len(parts) == 1 else Spans.joined(parts)

    def _spans(self, lattice: Lattice, bounds: np.ndarray, confidence: bool) -> Spans:
        emissions, tags = lattice.emissions_and_tags(bounds, self.chain)
        spans = self.tag_set.decode(tags, bounds)
        if not confidence:
            return spans
        confidences = span_probabilities(emissions, tags, bounds, spans, self.chain, self.tag_set)
        return Spans(spans.starts, spans.ends, spans.labels, confidences)

    def find_at_each(self, batch: Batch, biases: Sequence[float]) -> Iterator[tuple[float, Spans]]:
        if self.tag_set.task == "spans":
            lattice = self.final_lattice(batch)
            for bias in biases:
                tags = lattice.best_tags(self.but(outside_bias=bias).path_scores)
                yield bias, self.tag_set.decode(tags, batch.bounds)

    def marginals(self, batch: Batch, possible: np.ndarray | None = None) -> np.ndarray:
        """The probability of each tag at each token, given that only the `possible` are."""
        return self.marginals_in(self.final_lattice(batch), possible)

    def marginals_in(self, lattice: Lattice, possible: np.ndarray | None = None) -> np.ndarray:
        parts = []
        for bounds in lattice.pieces():
            emissions = lattice.emissions(bounds)
            if possible is not None:
                emissions = restricted(emissions, possible[bounds[0] : bounds[-1]])
            parts.append(Posterior.of(emissions, bounds, self.chain).marginals())
        return np.concatenate(parts)

    def marginals_by_layer(self, batch: Batch) -> list[np.ndarray]:
        return [self.marginals(batch)]

    def label_probabilities(self, batch: Batch, label_count: int) -> np.ndarray:
        return self.tag_set.by_label(self.marginals(batch), label_count)


class FeatureTagger(SequenceTagger):
    """One that reads the words through features."""

    features: Features

    @property
    def columns(self) -> tuple[str, ...]:
        return self.features.columns


def _tagger(value: Any, info: ValidationInfo) -> Tagger:
    """Each kind's class is imported only when a file holds one."""
    if isinstance(value, Tagger):
        return value
    parts = (*LEARNERS.values(), *METHODS.values())
    classes = {kind: name for part in parts for kind, name in part.taggers.items()}
    classes["layered"] = "slf_app.learners.layers:LayeredTagger"
    kind = value.get("kind") if isinstance(value, dict) else None
    require(isinstance(kind, str) and kind in classes, "its kind of tagger is unknown")
    return pkgutil.resolve_name(classes[str(kind)]).model_validate(value, context=info.context)


AnyTagger = Annotated[Tagger, PlainValidator(_tagger), SerializeAsAny()]
