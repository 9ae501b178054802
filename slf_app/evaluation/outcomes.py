"""What became of each gold span and each predicted one, and tables of figures about that."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from slf_app.evaluation.scores import Counts, Mention

CORRECT, MISSED, SPURIOUS = "Correct", "Missed", "Spurious"
WRONG_TYPE, WRONG_BOUNDARY = "Wrong type", "Wrong boundary"
ERROR_KINDS = (MISSED, SPURIOUS, WRONG_TYPE, WRONG_BOUNDARY)

NOTHING = "(nothing)"
ERRORS = "Errors"


class Outcome(NamedTuple):
    kind: str
    gold: Mention | None
    predicted: Mention | None

    @property
    def extent(self) -> Mention:
        """The text that either side covers, with the gold label where there is one."""
        sides = [each for each in (self.gold, self.predicted) if each]
        return sides[0]._replace(
            start=min(each.start for each in sides), end=max(each.end for each in sides)
        )


def _overlapping(mention: Mention, ordered: Sequence[Mention]) -> Iterator[Mention]:
    position = bisect_left(ordered, (mention.document, mention.end)) - 1
    while position >= 0 and (other := ordered[position]).document == mention.document:
        if other.end <= mention.start:
            return
        yield other
        position -= 1


def outcomes(gold: Sequence[Mention], predicted: Sequence[Mention]) -> list[Outcome]:
    """Each gold span and each predicted one stands in exactly one outcome. Where one span overlaps
    several, those left without a partner are wrong boundaries with one side only."""
    truth, guesses = sorted(gold), sorted(predicted)
    by_edges, paired, found = {each[:3]: each for each in guesses}, set(), []
    for mention in truth:
        if partner := by_edges.get(mention[:3]):
            kind = CORRECT if partner == mention else WRONG_TYPE
        else:
            near = list(_overlapping(mention, guesses))
            kind = WRONG_BOUNDARY if near else MISSED
            partner = next((each for each in near if each not in paired), None)
        paired.add(partner)
        found.append(Outcome(kind, mention, partner))
    for guess in guesses:
        if guess not in paired:
            kind = WRONG_BOUNDARY if any(_overlapping(guess, truth)) else SPURIOUS
            found.append(Outcome(kind, None, guess))
    return found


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


def by_group(found: Iterable[Outcome], group_of: Callable[[Mention], str]) -> Breakdown:
    """Precision is over the predictions of a group, and recall over its gold spans. The counts
    file each outcome once: with its gold span, where it has one."""
    gold, predicted = defaultdict(list), defaultdict(list)
    for outcome in found:
        if outcome.gold:
            gold[group_of(outcome.gold)].append(outcome)
        if outcome.predicted:
            predicted[group_of(outcome.predicted)].append(outcome)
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
    diagonal holds only what is right."""
    cells: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for outcome in found:
        row = cells[outcome.gold.label if outcome.gold else NOTHING]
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
