"""Scores as people read them: overall and by label, as a record and as a table."""

from typing import Any

from slf_app.evaluation.scores import Counts, Scores, total


def _rates(counts: Counts) -> dict[str, float]:
    rates = {name: getattr(counts, name) or 0.0 for name in ("precision", "recall", "f1")}
    return rates | counts._asdict()


def summary(scores: Scores, one_tag_a_token: bool) -> dict[str, Any]:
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
