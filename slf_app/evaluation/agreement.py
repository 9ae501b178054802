"""How far annotators agree, on the passages that both of a pair labelled."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations, pairwise
from statistics import fmean
from typing import Any, NamedTuple

from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.outcomes import edges_of, label_of, paired
from slf_app.evaluation.scores import SpanSet

Pair = tuple[str, str]
TokenVotes = Counter[tuple[frozenset[str], ...]]
"""How many tokens got each combination of values. A value is the labels of the spans over it."""

_LISTED_CONFUSIONS = 15
_HEADINGS = ("exact F1", "overlap F1", "alpha")


class Passage(NamedTuple):
    """One piece of text, as each annotator labelled it."""

    starts: Sequence[int]
    """Of its tokens, which alpha counts, in the same offsets as the spans."""
    spans: Mapping[str, Collection[CharacterSpan]]
    labels: Mapping[str, frozenset[str]] = {}
    """For the annotators who looked for only some labels."""

    def sides(self, names: Collection[str]) -> list[SpanSet]:
        """The spans of each, with the labels that all of them looked for."""
        limits = [self.labels[name] for name in names if name in self.labels]
        return [
            {
                CharacterSpan(*span[:3])
                for span in self.spans[name]
                if all(span.label in each for each in limits)
            }
            for name in names
        ]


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


def _matches(first: SpanSet, second: SpanSet) -> list[Match]:
    """Every span is in one match. Spans of the same label are paired before any others."""
    pairs, only_first, only_second = paired(first, second, label_of, edges_of)
    return [
        *(Match(a.label, b.label, edges_of(a) == edges_of(b)) for a, b in sorted(pairs)),
        *(Match(span.label, None, False) for span in sorted(only_first)),
        *(Match(None, span.label, False) for span in sorted(only_second)),
    ]


def _votes(starts: Sequence[int], sides: Sequence[SpanSet]) -> TokenVotes:
    """Values change only at the edges of spans. Part of a token counts as a token."""
    changes = defaultdict[int, list[tuple[int, CharacterSpan]]](list)
    for side, spans in enumerate(sides):
        for span in spans:
            changes[span.start].append((side, span))
            changes[span.end].append((side, span))
    votes: TokenVotes = Counter()
    over: list[SpanSet] = [set() for _ in sides]
    outside = len(starts)
    for start, end in pairwise(sorted(changes)):
        for side, span in changes[start]:
            over[side] ^= {span}
        if any(over):
            tokens = bisect_left(starts, end) - bisect_left(starts, start)
            votes[tuple(frozenset(map(label_of, each)) for each in over)] += tokens or 1
            outside -= tokens
    votes[(frozenset(),) * len(sides)] = outside
    return votes


def alpha(votes: TokenVotes, label: str | None = None) -> float | None:
    """Krippendorff's alpha for nominal values. With a label, all the others count as outside."""
    totals, observed = Counter[frozenset[str]](), 0.0
    for given, tokens in votes.items():
        counts = Counter(each if label is None else each & {label} for each in given)
        observed += tokens * _differing_pairs(counts) / (len(given) - 1)
        totals.update({value: tokens * count for value, count in counts.items()})
    expected = _differing_pairs(totals)
    return 1 - observed * (totals.total() - 1) / expected if expected else None


def _differing_pairs(counts: Counter[frozenset[str]]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


@dataclass
class PairAgreement:
    passages: list[int] = field(default_factory=list)
    """The numbers of those that both labelled."""
    places: dict[Match, list[int]] = field(default_factory=lambda: defaultdict(list))
    """For each kind of match, the passage of every one of them."""
    votes: TokenVotes = field(default_factory=Counter)

    def add(self, number: int, first: SpanSet, second: SpanSet, votes: TokenVotes) -> None:
        self.passages.append(number)
        for match in _matches(first, second) if first or second else ():
            self.places[match].append(number)
        self.votes.update(votes)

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
        self._votes: TokenVotes = Counter()
        for number, passage in enumerate(passages):
            for first, second in combinations(sorted(passage.spans), 2):
                ours, theirs = sides = passage.sides((first, second))
                votes = _votes(passage.starts, sides)
                pairs[first, second].add(number, ours, theirs, votes)
            if len(passage.spans) > 2:
                votes = _votes(passage.starts, passage.sides(passage.spans))
            if len(passage.spans) > 1:
                self._votes.update(votes)
        self.pairs = dict(sorted(pairs.items()))
        kinds = [match for pair in pairs.values() for match in pair.places]
        self.labels = sorted({label for match in kinds for label in match[:2] if label})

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
