"""What became of each gold span and each predicted one, and tables of figures about that."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.scores import (
    Counts,
    LabelCounts,
    Predictions,
    SpanSet,
    compared,
    count_labels,
)

CORRECT, MISSED, SPURIOUS = "Correct", "Missed", "Spurious"
WRONG_TYPE, WRONG_BOUNDARY = "Wrong type", "Wrong boundary"
ERROR_KINDS = (MISSED, SPURIOUS, WRONG_TYPE, WRONG_BOUNDARY)

NOTHING = "(nothing)"
ERRORS = "Errors"


SpanPair = tuple[CharacterSpan, CharacterSpan]


def _overlapping_pairs(
    first: list[CharacterSpan], second: list[CharacterSpan]
) -> Iterator[SpanPair]:
    """As many as there can be, with no span in two. The span that ends first takes, of those that
    it overlaps, the one that ends first."""
    spans = sorted(
        (span.end, side, span) for side, some in enumerate((first, second)) for span in some
    )
    waiting = sorted(range(len(spans)), key=lambda at: -spans[at][2].start)
    begun: tuple[list[int], list[int]] = [], []
    for number, (end, side, span) in enumerate(spans):
        while waiting and spans[waiting[-1]][2].start < end:
            heappush(begun[spans[waiting[-1]][1]], waiting.pop())
        if begun[side] and begun[side][0] == number:  # else it has been taken
            heappop(begun[side])
            if begun[1 - side]:
                other = spans[heappop(begun[1 - side])][2]
                yield (other, span) if side else (span, other)


def paired(
    first: SpanSet, second: SpanSet, *kinds: Callable[[CharacterSpan], Hashable]
) -> tuple[list[SpanPair], SpanSet, SpanSet]:
    """Pairs of a span from each side, and what is left of each side. Equal spans are paired first,
    then overlapping ones that are alike in each of `kinds` in turn, and then any that overlap."""
    pairs, left = [(each, each) for each in first & second], (first - second, second - first)
    for kind_of in (*kinds, lambda _: None):
        groups = defaultdict[Hashable, tuple[list[CharacterSpan], list[CharacterSpan]]](
            lambda: ([], [])
        )
        for side, spans in enumerate(left if all(left) else ()):
            for span in spans:
                groups[kind_of(span)][side].append(span)
        for group in filter(all, groups.values()):
            for ours, theirs in _overlapping_pairs(*group):
                pairs.append((ours, theirs))
                left[0].remove(ours)
                left[1].remove(theirs)
    return pairs, *left


def edges_of(span: CharacterSpan) -> tuple[int, int]:
    return span.start, span.end


def label_of(span: CharacterSpan) -> str:
    return span.label


def score_by_overlap(gold: Corpus, predicted: Predictions) -> LabelCounts:
    """A prediction is correct if it shares a character with a gold span of its label. Each span
    counts once, so a field that is found in three pieces has two wrong ones."""
    sides = list(compared(gold, predicted))
    pairs = (pair for each in sides for pair in paired(*each, label_of)[0])
    touching = Counter(ours.label for ours, theirs in pairs if ours.label == theirs.label)
    exact = count_labels(sides)
    return {label: counts._replace(correct=touching[label]) for label, counts in exact.items()}


class Outcome(NamedTuple):
    kind: str
    document: int
    gold: CharacterSpan | None
    predicted: CharacterSpan | None

    @property
    def has_one_label(self) -> bool:
        """Whether both sides are there, and differ at most in their edges."""
        return bool(self.gold and self.predicted and self.gold.label == self.predicted.label)

    @property
    def place(self) -> tuple[int, int, int]:
        """Its document, and the start and end of the text that either side covers."""
        sides = [each for each in (self.gold, self.predicted) if each]
        return self.document, min(each.start for each in sides), max(each.end for each in sides)


def _touching(spans: SpanSet, others: Iterable[CharacterSpan]) -> SpanSet:
    ordered = sorted(others)
    reach = list(accumulate((each.end for each in ordered), max, initial=0))
    return {each for each in spans if reach[bisect_left(ordered, (each.end,))] > each.start}


def _outcomes_in(document: int, truth: SpanSet, guesses: SpanSet) -> Iterator[Outcome]:
    pairs, missed, spurious = paired(truth, guesses, edges_of, label_of)
    near = [(gold, guess) for gold, guess in pairs if edges_of(gold) != edges_of(guess)]
    for gold, guess in pairs:
        kind = WRONG_TYPE if edges_of(gold) == edges_of(guess) else WRONG_BOUNDARY
        yield Outcome(CORRECT if gold == guess else kind, document, gold, guess)
    merged = _touching(missed, (guess for _, guess in near))
    for gold in missed:
        yield Outcome(WRONG_BOUNDARY if gold in merged else MISSED, document, gold, None)
    pieces = _touching(spurious, (gold for gold, _ in near))
    for guess in spurious:
        yield Outcome(WRONG_BOUNDARY if guess in pieces else SPURIOUS, document, None, guess)


def outcomes(gold: Corpus, predicted: Predictions) -> list[Outcome]:
    """In the text's order. Each span that counts stands in exactly one. Where a span with wrong
    edges overlaps several, those left without a partner are wrong boundaries with one side only."""
    found = (
        each
        for document, sides in enumerate(compared(gold, predicted))
        for each in _outcomes_in(document, *sides)
    )
    return sorted(found, key=lambda each: (each.place, each.gold or (), each.predicted or ()))


class Figure(NamedTuple):
    value: float | None
    cases: Sequence[Outcome]
    """What a count counts, or the errors that keep a rate from 100."""


Breakdown = dict[str, dict[str, Figure]]
"""By row, and then by column. Every row has the column ERRORS."""


def _count(cases: Sequence[Outcome]) -> Figure:
    return Figure(len(cases), cases)


def _rate(share: float | None, errors: Sequence[Outcome]) -> Figure:
    return Figure(None if share is None else 100 * share, errors)


def _errors(cases: Iterable[Outcome]) -> list[Outcome]:
    return [each for each in cases if each.kind != CORRECT]


def _group_figures(gold: list[Outcome], predicted: list[Outcome]) -> dict[str, Figure]:
    unfound, unfounded = _errors(gold), _errors(predicted)
    counts = Counts(len(gold) - len(unfound), len(predicted), len(gold))
    filed = [*gold, *(each for each in predicted if each.gold is None)]
    return {
        "F1": _rate(counts.f1, list({*unfound, *unfounded})),
        "Precision": _rate(counts.precision, unfounded),
        "Recall": _rate(counts.recall, unfound),
        **{
            kind: _count([each for each in filed if each.kind == kind])
            for kind in (CORRECT, *ERROR_KINDS)
        },
        ERRORS: _count(_errors(filed)),
    }


def by_group(found: Iterable[Outcome], group_of: Callable[[int, CharacterSpan], str]) -> Breakdown:
    """Precision is over the predictions of a group, and recall over its gold spans. The counts
    file each outcome once: with its gold span, where it has one."""
    gold, predicted = defaultdict(list), defaultdict(list)
    for outcome in found:
        if outcome.gold:
            gold[group_of(outcome.document, outcome.gold)].append(outcome)
        if outcome.predicted:
            predicted[group_of(outcome.document, outcome.predicted)].append(outcome)
    return {
        group: _group_figures(gold[group], predicted[group])
        for group in sorted({*gold, *predicted})
    }


def _confusion_column(outcome: Outcome) -> str:
    if outcome.predicted is None or outcome.kind == WRONG_BOUNDARY:
        return outcome.kind
    return f"as {outcome.predicted.label}"


def confusion(found: Iterable[Outcome]) -> Breakdown:
    """Gold labels by predicted ones. Wrong boundaries have a column of their own, so that the
    diagonal holds only what is right. They are filed as `by_group` files them."""
    cells: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in found:
        filed_with = None if outcome.kind == SPURIOUS else outcome.gold or outcome.predicted
        row = cells[filed_with.label if filed_with else NOTHING]
        row[_confusion_column(outcome)].append(outcome)
    columns = sorted(
        {column for row in cells.values() for column in row},
        key=lambda column: (column in ERROR_KINDS, column),
    )
    return {
        name: {column: _count(cells[name].get(column, ())) for column in columns}
        | {ERRORS: _count(_errors(each for cases in cells[name].values() for each in cases))}
        for name in sorted(cells, key=lambda name: (name == NOTHING, name))
    }
