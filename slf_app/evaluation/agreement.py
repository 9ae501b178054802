"""How far annotators agree, on the passages that both of a pair labelled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations
from statistics import fmean
from typing import NamedTuple

from slf_app.documents.corpus import Sentence, TokenSpan

Passage = Mapping[str, Sentence]
"""The same tokens, as each annotator labelled them."""
Pair = tuple[str, str]
Votes = Counter[tuple[str | None, ...]]
"""How many tokens got each combination of labels. None is outside any span."""


class Match(NamedTuple):
    """The labels that a pair gave to one place. None means that one of them has no span there."""

    first: str | None
    second: str | None
    same_edges: bool

    @property
    def is_agreed(self) -> bool:
        return self.same_edges and self.first == self.second

    def spans(self, label: str | None) -> int:
        """How many of its spans have this label, or any."""
        return sum(each is not None and label in (None, each) for each in self[:2])


class Figures(NamedTuple):
    """Each is None where there is nothing to score."""

    f1: float | None
    overlap_f1: float | None
    alpha: float | None


def _paired_off(
    first: Iterable[TokenSpan], second: Iterable[TokenSpan]
) -> Iterator[tuple[TokenSpan, TokenSpan]]:
    """As many pairs of overlapping spans as there can be, with no span in two of them."""
    ours, theirs = sorted(first, reverse=True), sorted(second, reverse=True)
    while ours and theirs:
        if ours[-1].end <= theirs[-1].start:
            ours.pop()
        elif theirs[-1].end <= ours[-1].start:
            theirs.pop()
        else:
            yield ours.pop(), theirs.pop()


def matches(first: Iterable[TokenSpan], second: Iterable[TokenSpan]) -> list[Match]:
    """Every span is in one match. Spans of the same label are paired before any others."""
    sides = set(first), set(second)
    pairs = [
        pair
        for label in sorted({span.label for span in sides[0]})
        for pair in _paired_off(*([span for span in side if span.label == label] for side in sides))
    ]

    def unpaired(side: int) -> list[TokenSpan]:
        return sorted(sides[side] - {pair[side] for pair in pairs})

    pairs += _paired_off(unpaired(0), unpaired(1))
    return [
        *(Match(ours.label, theirs.label, ours[:2] == theirs[:2]) for ours, theirs in pairs),
        *(Match(span.label, None, False) for span in unpaired(0)),
        *(Match(None, span.label, False) for span in unpaired(1)),
    ]


def _token_labels(sentence: Sentence) -> list[str | None]:
    labels: list[str | None] = [None] * len(sentence.tokens)
    for span in sentence.spans:
        labels[span.start : span.end] = [span.label] * (span.end - span.start)
    return labels


def alpha(votes: Votes, label: str | None = None) -> float | None:
    """Krippendorff's alpha for nominal values. With a label, all the others count as outside."""
    totals, observed = Counter[str | None](), 0.0
    for given, tokens in votes.items():
        counts = Counter(each if label in (None, each) else None for each in given)
        observed += tokens * _differing_pairs(counts) / (len(given) - 1)
        totals.update({value: tokens * count for value, count in counts.items()})
    expected = _differing_pairs(totals)
    return 1 - observed * (totals.total() - 1) / expected if expected else None


def _differing_pairs(counts: Counter[str | None]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


@dataclass
class PairAgreement:
    passages: list[int] = field(default_factory=list)
    """The numbers of those that both labelled."""
    places: dict[Match, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each kind of match, the passage of every one of them."""
    votes: Votes = field(default_factory=Counter)

    def add(self, number: int, first: Sentence, second: Sentence) -> None:
        self.passages.append(number)
        for match in matches(first.spans, second.spans):
            self.places[match].append(number)
        self.votes.update(zip(_token_labels(first), _token_labels(second), strict=True))

    def _count(self, kinds: Iterable[Match], label: str | None) -> int:
        return sum(match.spans(label) * len(self.places[match]) for match in kinds)

    def spans(self, label: str | None = None) -> int:
        """Of both annotators together."""
        return self._count(self.places, label)

    def figures(self, label: str | None = None) -> Figures:
        if not (spans := self.spans(label)):
            return Figures(None, None, None)
        exact = self._count((each for each in self.places if each.is_agreed), label)
        touching = self._count((each for each in self.places if each.first == each.second), label)
        return Figures(exact / spans, touching / spans, alpha(self.votes, label))

    def disputed(self, label: str | None = None) -> set[int]:
        """The passages in which they differ on a span with this label, or with any."""
        kinds = (match for match in self.places if match.spans(label) and not match.is_agreed)
        return set(chain.from_iterable(self.places[match] for match in kinds))


class Confusion(NamedTuple):
    pair: Pair
    match: Match
    passages: list[int]
    """One for each time that it happened."""

    def readings(self) -> tuple[str, str]:
        """What each of the pair marked, in words."""
        first, second, same_edges = self.match
        edges = ", with other edges" if first and second and not same_edges else ""
        return first or "no span", f"{second or 'no span'}{edges}"


def _mean(values: Iterable[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return fmean(known) if known else None


class Agreement:
    def __init__(self, passages: Sequence[Passage]) -> None:
        pairs = defaultdict[Pair, PairAgreement](PairAgreement)
        self._votes: Votes = Counter()
        for number, passage in enumerate(passages):
            for first, second in combinations(sorted(passage), 2):
                pairs[first, second].add(number, passage[first], passage[second])
            if len(passage) > 1:
                self._votes.update(zip(*map(_token_labels, passage.values()), strict=True))
        self.pairs = dict(sorted(pairs.items()))
        self.labels = sorted({label for given in self._votes for label in given if label})

    def figures(self, label: str | None = None) -> Figures:
        """F1 is the mean over the pairs. Alpha takes in all the annotators at once."""
        of_pairs = [pair.figures(label) for pair in self.pairs.values()]
        return Figures(
            _mean(each.f1 for each in of_pairs),
            _mean(each.overlap_f1 for each in of_pairs),
            alpha(self._votes, label),
        )

    def disputed(self, label: str | None = None) -> set[int]:
        return {number for pair in self.pairs.values() for number in pair.disputed(label)}

    def confusions(self) -> list[Confusion]:
        """The most frequent first."""
        found = (
            Confusion(names, match, passages)
            for names, pair in self.pairs.items()
            for match, passages in pair.places.items()
            if not match.is_agreed
        )
        return sorted(found, key=lambda each: -len(each.passages))
