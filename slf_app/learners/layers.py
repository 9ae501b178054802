"""A tagger of several flat layers, whose spans may nest and overlap. Each layer is tagged in turn,
and the emissions of a later one gain a term from the tags of the one before it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, starmap
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from slf_app.documents.layers import MOST_LAYERS, Layering
from slf_app.learners.lattice import Lattice
from slf_app.learners.tagger import AnyTagger, SequenceTagger, Tagger
from slf_app.stored import Matrix, require
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tag_set import TagSet

_LINK_WEIGHT = 0.2
_PRIOR_TOKENS = 5
_STRAY_TWINS = 0.005  # of all spans: so few with two labels are slips


def _seen_tags(tag_set: TagSet, spans: Spans, token_count: int) -> np.ndarray:
    """In IOBES, since it matters whether a token is a span alone or opens a longer one."""
    return TagSet(labels=tag_set.labels, scheme="iobes").encode(spans, token_count)


def _shared_sentences(earlier: Labelled, later: Labelled) -> tuple[Labelled, Labelled]:
    """Where text is partly annotated, a layer may have sentences that the other lacks."""
    first, second = (sentence_fingerprints(each.batch) for each in (earlier, later))
    _, here, there = np.intersect1d(first, second, return_indices=True)
    return earlier.select(here), later.select(there)


def _often_share_edges(earlier: Labelled, later: Labelled) -> bool:
    one, other = (Spans.union([earlier.spans, later.spans], each) for each in (True, False))
    return len(one) - len(other) > _STRAY_TWINS * len(one)


def _link(earlier: Labelled, later: Labelled, tag_set: TagSet) -> np.ndarray:
    """[earlier tag, later tag]: how much commoner the pair is than by chance, on a log scale. It
    counts only in part, since both layers read the same words."""
    count, width = earlier.batch.token_count, len(tag_set)
    pairs = _seen_tags(tag_set, earlier.spans, count) * width + tag_set.encode(later.spans, count)
    doubts = [each.unknown.any(axis=1) for each in (earlier, later) if each.unknown is not None]
    pairs = pairs[~np.any(doubts, axis=0)] if doubts else pairs
    counts = np.bincount(pairs, minlength=(1 + 4 * len(tag_set.labels)) * width).reshape(-1, width)
    usual = (counts.sum(axis=0) + 1) / (len(pairs) + width)
    given = (counts + _PRIOR_TOKENS * usual) / (counts.sum(axis=1, keepdims=True) + _PRIOR_TOKENS)
    return (_LINK_WEIGHT * np.log(given / usual)).astype(np.float32)


class LayeredTagger(Tagger):
    kind: Literal["layered"] = "layered"
    taggers: tuple[AnyTagger, ...] = Field(min_length=2, max_length=MOST_LAYERS)
    links: tuple[Matrix, ...]
    """For each layer after the first, what is added to a token's emissions. The row is the token's
    IOBES tag in the layer before."""
    groups: tuple[tuple[str, ...], ...] = ()
    """Each layer's labels, where layers are by label."""
    shares_edges: bool = True
    """Whether two spans may have the same edges. If not, that of the earlier layer wins."""

    @classmethod
    def of(cls, taggers: Sequence[Tagger], layers: Sequence[Labelled], layering: Layering) -> Self:
        """`layers` is what each tagger has learned from."""
        tag_set = taggers[0].tag_set
        pairs = list(starmap(_shared_sentences, pairwise(layers)))
        return cls(
            tag_set=tag_set,
            taggers=tuple(taggers),
            links=tuple(_link(*pair, tag_set) for pair in pairs),
            groups=layering.groups,
            shares_edges=bool(layering.groups) or any(starmap(_often_share_edges, pairs)),
        )

    @model_validator(mode="after")
    def _layers_fit_together(self) -> Self:
        alike = all(
            isinstance(each, SequenceTagger) and each.tag_set.names == self.tag_set.names
            for each in self.taggers
        )
        require(alike and self.tag_set.task == "spans", "a layer is of the wrong kind")
        shapes = [(1 + 4 * len(self.tag_set.labels), len(self.tag_set))] * (len(self.taggers) - 1)
        require([each.shape for each in self.links] == shapes, "a link has the wrong shape")
        require(len(self.groups) in (0, len(self.taggers)), "a layer has no labels")
        return self

    @cached_property
    def layering(self) -> Layering:
        return Layering(len(self.taggers), self.groups)

    @cached_property
    def layers(self) -> tuple[SequenceTagger, ...]:
        return tuple(each for each in self.taggers if isinstance(each, SequenceTagger))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.layers for name in each.columns))

    def with_outside_bias(self, bias: float) -> Self:
        return self.but(taggers=[each.with_outside_bias(bias) for each in self.layers])

    @cached_property
    def tags_by_role(self) -> np.ndarray:
        """For each label, the rows of a link for a span's inner, last, first and only token."""
        count = len(self.tag_set.labels)
        edges = (4 * np.arange(count)[:, None] + [0, 3]).ravel()
        spans = Spans(edges, np.append(edges[1:], 4 * count), np.arange(count).repeat(2))
        return _seen_tags(self.tag_set, spans, 4 * count).reshape(-1, 4)[:, [1, 2, 0, 3]].copy()

    def linked(self, number: int, before: Spans, token_count: int) -> np.ndarray:
        """What the spans of the layer before add to each token's score for each tag."""
        return self.links[number - 1][_seen_tags(self.tag_set, before, token_count)]

    def _in_turn(
        self, lattices: Sequence[Lattice], confidence: bool = False
    ) -> Iterator[tuple[Lattice, Spans]]:
        before = None
        for number, (layer, lattice) in enumerate(zip(self.layers, lattices, strict=True)):
            if before is not None:
                added = self.linked(number, before, int(lattice.bounds[-1]))
                pieces = map(lattice.emissions, lattice.pieces())
                lattice = Lattice.of_sums(pieces, added, np.arange(lattice.width), lattice.bounds)
            yield lattice, (before := layer.spans_in(lattice, confidence))

    def _lattices(self, batch: Batch) -> list[Lattice]:
        return [each.final_lattice(batch) for each in self.layers]

    def find_by_layer(self, batch: Batch, confidence: bool = False) -> list[Spans]:
        return [spans for _, spans in self._in_turn(self._lattices(batch), confidence)]

    def find(self, batch: Batch, confidence: bool = False) -> Spans:
        return Spans.union(self.find_by_layer(batch, confidence), self.shares_edges)

    def find_at_each(self, batch: Batch, biases: Sequence[float]) -> Iterator[tuple[float, Spans]]:
        lattices = self._lattices(batch)
        for bias in biases:
            layers = self.with_outside_bias(bias)._in_turn(lattices)
            yield bias, Spans.union([spans for _, spans in layers], self.shares_edges)

    def marginals_by_layer(self, batch: Batch) -> list[np.ndarray]:
        """Each layer's, given the spans that were found in the layer before."""
        pairs = zip(self.layers, self._in_turn(self._lattices(batch)), strict=True)
        return [layer.marginals_in(lattice) for layer, (lattice, _) in pairs]

    def label_probabilities(self, batch: Batch, label_count: int) -> np.ndarray:
        """In the layer where each is highest. A token's may add up to more than 1."""
        marginals = self.marginals_by_layer(batch)
        return np.maximum.reduce([self.tag_set.by_label(each, label_count) for each in marginals])
