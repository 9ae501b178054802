"""Scores as people read them: as a record, as a table, and as seqeval's report for a paper."""

from collections.abc import Sequence
from typing import Any

from slf_app.documents.corpus import Corpus
from slf_app.evaluation.outcomes import score_by_overlap
from slf_app.evaluation.scores import Counts, Predictions, compared, score, total


def _rates(counts: Counts) -> dict[str, float]:
    rates = {name: getattr(counts, name) or 0.0 for name in ("precision", "recall", "f1")}
    return rates | counts._asdict()


def summary(gold: Corpus, predicted: Predictions, left_out: int = 0) -> dict[str, Any]:
    """Of exact spans, with the same figures by overlap under "overlap". `left_out` counts the
    spans that were dropped to make `gold` flat."""
    exact, has_spans = score(gold, predicted), gold.task == "spans"
    touching = score_by_overlap(gold, predicted) if has_spans else {}

    def row(labels: Sequence[str]) -> dict[str, Any]:
        overlap = {"overlap": _rates(total(map(touching.__getitem__, labels)))} if has_spans else {}
        return _rates(total(map(exact.__getitem__, labels))) | overlap

    accuracy = {} if has_spans else {"accuracy": total(exact.values()).recall}
    labels = {"labels": {label: row([label]) for label in exact}}
    return row(list(exact)) | accuracy | ({"left_out": left_out} if left_out else {}) | labels


def left_out_in_words(count: int) -> str:
    return f"Gold spans left out of these scores, since they overlap a longer one: {count:,}."


def summary_table(report: dict[str, Any]) -> str:
    rows = [*report["labels"].items(), ("accuracy" if "accuracy" in report else "all", report)]
    width = max(len(label) for label, _ in [*rows, ("label", {})])
    heading = f"{'label':<{width}}  precision  recall      F1     gold  predicted"
    lines = [heading + "  overlap F1" * ("overlap" in report)]
    lines += [
        f"{label:<{width}}  {100 * row['precision']:9.2f}  {100 * row['recall']:6.2f}  "
        f"{100 * row['f1']:6.2f}  {row['gold']:7}  {row['predicted']:9}"
        + (f"  {100 * row['overlap']['f1']:10.2f}" if "overlap" in row else "")
        for label, row in rows
    ]
    if "left_out" in report:
        lines.append(f"{left_out_in_words(report['left_out'])} --nested counts them.")
    return "\n".join(lines)


def seqeval_report(gold: Corpus, predicted: Predictions) -> str:
    """seqeval reads only IOB2 reliably, needs the same tokens on both sides and cannot nest. So
    each span that either side has is one token to it."""
    from seqeval.metrics import classification_report  # it loads scikit-learn, which is slow

    tags = [
        [f"B-{span.label}" if span in side else "O" for side in sides]
        for sides in compared(gold, predicted)
        for span in set.union(*sides)
    ]
    if not tags:
        return "There are no spans to score.\n"
    truth, guesses = map(list, zip(*tags, strict=True))
    return classification_report([truth], [guesses], digits=4, zero_division=0)
