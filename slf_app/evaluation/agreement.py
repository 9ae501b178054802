"""How far annotators agree, on the passages that both of a pair labelled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations
from statistics import fmean
from typing import Any, NamedTuple

from slf_app.documents.corpus import Sentence, TokenSpan

Passage = Mapping[str, Sentence]
"""The same tokens, as each annotator labelled them."""
Pair = tuple[str, str]
Votes = Counter[tuple[str | None, ...]]
"""How many tokens got each combination of labels. None is outside any span."""

_LISTED_CONFUSIONS = 15
_HEADINGS = ("exact F1", "overlap F1", "alpha")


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


def _pair_record(agreement: Agreement, names: Pair) -> dict[str, Any]:
    pair = agreement.pairs[names]
    labels = [label for label in agreement.labels if pair.spans(label)]
    return {
        "annotators": names,
        "sentences": len(pair.passages),
        "spans": pair.spans(),
        **pair.figures()._asdict(),
        "labels": {label: pair.figures(label)._asdict() for label in labels},
    }


def record(agreement: Agreement) -> dict[str, Any]:
    return {
        **agreement.figures()._asdict(),
        "labels": {label: agreement.figures(label)._asdict() for label in agreement.labels},
        "pairs": [_pair_record(agreement, names) for names in agreement.pairs],
        "confusions": [
            {
                "annotators": each.pair,
                "labels": each.match[:2],
                "same_edges": each.match.same_edges,
                "count": len(each.passages),
            }
            for each in agreement.confusions()
        ],
    }


def _cells(figures: Figures) -> list[str]:
    scales = ((100, 2), (100, 2), (1, 3))
    return [
        "-" if value is None else f"{scale * value:.{digits}f}"
        for value, (scale, digits) in zip(figures, scales, strict=True)
    ]


def _table(rows: Sequence[Sequence[str]]) -> str:
    """The first column is of words, and the others are of numbers."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows
    )


def _confusions(agreement: Agreement) -> list[Sequence[str]]:
    found = agreement.confusions()
    rows: list[Sequence[str]] = [
        ("; ".join(map("{}: {}".format, each.pair, each.readings())), f"{len(each.passages):,}")
        for each in found[:_LISTED_CONFUSIONS]
    ]
    if rarer := found[_LISTED_CONFUSIONS:]:
        rows.append(("others, which --json lists", f"{sum(len(e.passages) for e in rarer):,}"))
    return rows


def tables(agreement: Agreement) -> str:
    by_pair = [
        (" and ".join(names), *_cells(pair.figures()), f"{len(pair.passages):,}")
        for names, pair in agreement.pairs.items()
    ]
    by_label = [(label, *_cells(agreement.figures(label))) for label in agreement.labels]
    parts = [
        _table([("pair", *_HEADINGS, "sentences"), *by_pair]),
        _table([("label", *_HEADINGS), *by_label, ("all", *_cells(agreement.figures()))]),
    ]
    if confusions := _confusions(agreement):
        parts.append(_table([("confusion", "times"), *confusions]))
    return "\n\n".join(parts)
