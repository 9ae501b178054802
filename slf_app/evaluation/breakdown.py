"""Tables of figures about outcomes. A figure is computed from the very cases that it holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from slf_app.evaluation.outcomes import CORRECT, ERROR_KINDS, WRONG_BOUNDARY, Outcome
from slf_app.evaluation.scores import Counts, Mention

NOTHING = "(nothing)"
ERRORS = "Errors"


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
