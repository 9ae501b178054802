"""Scores as people read them: as a record, as a table, and as seqeval's report for a paper."""

from collections.abc import Sequence
from typing import Any

from slf_app.evaluation.scores import Counts, LabelCounts, Mention, total

_Edge = tuple[int, int]


def _rates(counts: Counts) -> dict[str, float]:
    rates = {name: getattr(counts, name) or 0.0 for name in ("precision", "recall", "f1")}
    return rates | counts._asdict()


def summary(scores: LabelCounts, one_tag_a_token: bool) -> dict[str, Any]:
    overall = total(scores.values())
    accuracy = {"accuracy": overall.recall} if one_tag_a_token else {}
    labels = {label: _rates(counts) for label, counts in scores.items()}
    return _rates(overall) | accuracy | {"labels": labels}


def summary_table(report: dict[str, Any]) -> str:
    rows = [*report["labels"].items(), ("accuracy" if "accuracy" in report else "all", report)]
    width = max(len(label) for label, _ in [*rows, ("label", {})])
    lines = [f"{'label':<{width}}  precision  recall      F1     gold  predicted"]
    lines += [
        f"{label:<{width}}  {100 * row['precision']:9.2f}  {100 * row['recall']:6.2f}  "
        f"{100 * row['f1']:6.2f}  {row['gold']:7}  {row['predicted']:9}"
        for label, row in rows
    ]
    return "\n".join(lines)


def _iob2(mentions: Sequence[Mention], pieces: dict[_Edge, int]) -> list[str]:
    tags = ["O"] * len(pieces)
    for document, start, end, label in mentions:
        first, last = pieces[document, start], pieces[document, end]
        tags[first:last] = [f"B-{label}", *[f"I-{label}"] * (last - first - 1)]
    return tags


def seqeval_report(gold: Sequence[Mention], predicted: Sequence[Mention]) -> str:
    """seqeval reads only IOB2 reliably, and needs the same tokens on both sides. So the text is
    cut at the edges of every span, however either side was tokenised or tagged."""
    from seqeval.metrics import classification_report  # it loads scikit-learn, which is slow

    edges = {
        (each.document, edge) for each in (*gold, *predicted) for edge in (each.start, each.end)
    }
    if not edges:
        return "There are no spans to score.\n"
    pieces = {edge: number for number, edge in enumerate(sorted(edges))}
    return classification_report(
        [_iob2(gold, pieces)], [_iob2(predicted, pieces)], digits=4, zero_division=0
    )
