"""Agreement as a record, and as tables for a terminal."""

from collections.abc import Sequence
from typing import Any

from slf_app.evaluation.agreement import Agreement, Figures, Pair

_LISTED_CONFUSIONS = 15
_HEADINGS = ("exact F1", "overlap F1", "alpha")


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
