"""Dealing spans that nest or overlap into flat layers, each of which a tagger can learn."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, longest_wins, outside, touches_any

MOST_LAYERS = 4
_CLASHING_SHARE = 0.1  # of a label's spans: with fewer that overlap others, it needs no new layer
_STRAY_SHARE = 0.05  # of the spans that a flat model loses: layers by label may lose so many
_USUAL_SHARE = 0.05  # of a label's spans, that hold or lie in those of another
_WORTH_A_LAYER = 0.05  # of all spans: each layer costs as much time as a flat model


def overlapping_pairs(corpus: Corpus) -> Iterator[tuple[CharacterSpan, CharacterSpan]]:
    """The second of a pair starts no earlier than the first."""
    for document in corpus.documents:
        unfinished: list[CharacterSpan] = []
        for span in document.spans:
            unfinished = [each for each in unfinished if each.end > span.start]
            yield from ((each, span) for each in unfinished)
            unfinished.append(span)


def _label_groups(corpus: Corpus) -> tuple[tuple[str, ...], ...]:
    """Labels that seldom overlap share a group. Those of the longest spans come last."""
    clashes = Counter(frozenset((a.label, b.label)) for a, b in overlapping_pairs(corpus))
    characters, counts = Counter[str](), corpus.label_counts
    for span in (span for document in corpus.documents for span in document.spans):
        characters[span.label] += span.end - span.start
    groups: list[set[str]] = [set()]
    for label in sorted(corpus.labels, key=lambda each: -characters[each] / counts[each]):
        costs = [sum(clashes[frozenset((label, each))] for each in group) for group in groups]
        if min(costs) > _CLASHING_SHARE * counts[label] and len(groups) < MOST_LAYERS:
            groups.append({label})
        else:
            groups[costs.index(min(costs))].add(label)
    return tuple(tuple(sorted(each)) for each in reversed(groups))


def _usual_pairs(corpus: Corpus) -> frozenset[tuple[str, str]]:
    """Of an outer and an inner label."""
    pairs = Counter((a.label, b.label) for a, b in overlapping_pairs(corpus) if b.end <= a.end)
    spans = corpus.label_counts
    return frozenset(
        pair
        for pair, count in pairs.items()
        if count > _USUAL_SHARE * min(map(spans.__getitem__, pair))
    )


def _outermost(spans: Sequence[CharacterSpan]) -> list[CharacterSpan]:
    kept = longest_wins([each.start for each in spans], [each.end for each in spans])
    return [spans[at] for at in kept]


def peeled(spans: Sequence[CharacterSpan]) -> Iterator[list[CharacterSpan]]:
    """All of them in flat parts, from the outside in."""
    while spans:
        yield (outer := _outermost(spans))
        done = set(outer)
        spans = [each for each in spans if each not in done]


def _shortest_new_ones(
    spans: Sequence[CharacterSpan], dealt: set[CharacterSpan]
) -> list[CharacterSpan]:
    """And then those of other layers that still fit. Of two with the same edges the last wins,
    since among the outermost the first does."""
    taken, kept = bytearray(max((each.end for each in spans), default=0)), []
    last_first = spans[::-1]
    for span in sorted(last_first, key=lambda each: (each in dealt, each.end - each.start)):
        if taken.find(1, span.start, span.end) < 0:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return sorted(kept)


@dataclass(frozen=True)
class Layering:
    """Where labels fall into groups within which spans do not overlap, each group is a layer. Else
    the innermost spans are the first layer, the outermost the second, and those between follow. A
    span that stands alone is then in each, as an example for its like inside a longer span."""

    count: int = 1
    groups: tuple[tuple[str, ...], ...] = ()
    pairs: frozenset[tuple[str, str]] = frozenset()
    """Where layers are by depth: each outer label, with each that is often inside it."""

    @classmethod
    def of(cls, corpus: Corpus) -> "Layering":
        if not corpus.nests:
            return cls()
        groups, strays = _label_groups(corpus), _STRAY_SHARE * cls().left_out(corpus)
        if (by_label := cls(len(groups), groups)).left_out(corpus) <= strays:
            return by_label
        few = _WORTH_A_LAYER * corpus.label_counts.total()
        enough = (cls(count) for count in range(2, MOST_LAYERS))
        found = next((each for each in enough if each.left_out(corpus) <= few), cls(MOST_LAYERS))
        return replace(found, pairs=_usual_pairs(corpus))

    @cached_property
    def _groups_by_label(self) -> dict[str, int]:
        return {label: number for number, own in enumerate(self.groups) for label in own}

    def group_of(self, label: str) -> int:
        """A label of no group goes with the first."""
        return self._groups_by_label.get(label, 0)

    def dealt(self, spans: Sequence[CharacterSpan]) -> list[list[CharacterSpan]]:
        """Each layer's, from a document's in order."""
        if self.groups:
            return [
                _outermost([each for each in spans if self.group_of(each.label) == number])
                for number in range(self.count)
            ]
        layers = [_outermost(spans)]
        if self.count > 1:
            layers.insert(0, _shortest_new_ones(spans, set()))
        while len(layers) < self.count:
            layers.append(_shortest_new_ones(spans, set().union(*layers)))
        return layers

    def layer(self, corpus: Corpus, number: int) -> Corpus:
        """With that layer's spans alone."""
        if self.count == 1 and not corpus.nests:
            return corpus
        return replace(
            corpus, documents=tuple(self._layer(each, number) for each in corpus.documents)
        )

    def _layer(self, document: Document, number: int) -> Document:
        """A span that seems to stand alone may hold one that nobody looked for, or lie in one. It
        is then unknown in the layer where it might not belong, and learned in the other."""
        layers, unknown = self.dealt(document.spans), cache(document.unknown)
        if not self.pairs or document.annotated == EVERYWHERE:
            return document.with_spans(layers[number])

        def is_unknown(label: str, span: CharacterSpan) -> bool:
            return touches_any(span, unknown(label))

        def doubtful_layer(span: CharacterSpan) -> int | None:
            has_parts = len(document.text[span.start : span.end].split()) > 1
            if has_parts and any(is_unknown(b, span) for a, b in self.pairs if a == span.label):
                return 0
            return 1 if any(is_unknown(a, span) for a, b in self.pairs if b == span.label) else None

        doubts = {each for each in {*layers[0]} & {*layers[1]} if doubtful_layer(each) == number}
        annotated = outside(document.annotated, (each[:2] for each in doubts))
        return replace(document.with_spans({*layers[number]} - doubts), annotated=annotated)

    def left_out(self, corpus: Corpus) -> int:
        """How many spans are in no layer."""
        return sum(
            len(set(each.spans).difference(*self.dealt(each.spans))) for each in corpus.documents
        )

    def in_words(self) -> list[str]:
        """For each layer."""
        by_depth = ["the innermost spans", "the outermost spans", *["spans between"] * MOST_LAYERS]
        return list(map(", ".join, self.groups)) or by_depth[: self.count]


FLAT = Layering()
