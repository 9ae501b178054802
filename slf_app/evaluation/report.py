"""seqeval's report by label, which is the one that papers print."""

from collections.abc import Sequence

from slf_app.evaluation.scores import Mention

_Edge = tuple[int, int]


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
