"""Precision, recall and F1 of exact spans. With one tag a token all three equal the accuracy."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, in_order, touches_any

Predictions = Sequence[Sequence[CharacterSpan]]
"""For each document of a corpus, the spans that were found in it."""
SpanSet = set[CharacterSpan]
"""Without confidences, so that the same span is equal on both sides."""


def measure_of(task: Task) -> str:
    """What its F1 is called."""
    return "accuracy" if task == "tokens" else "F1"


def spans_of(corpus: Corpus) -> Predictions:
    return [each.spans for each in corpus.documents]


def predictions_to_rows(
    predicted: Iterable[Iterable[CharacterSpan]],
) -> list[tuple[int, int, int, str]]:
    """As workspaces store them: a document's number, a start, an end and a label."""
    return [(number, *span[:3]) for number, spans in enumerate(predicted) for span in spans]


def rows_to_predictions(rows: Iterable[Sequence[Any]], documents: int) -> Predictions:
    found: list[list[CharacterSpan]] = [[] for _ in range(documents)]
    for number, *span in rows:
        found[number].append(CharacterSpan(*span))
    return list(map(in_order, found))


def scorable(gold: Document, spans: Iterable[CharacterSpan]) -> SpanSet:
    """Those that lie wholly where `gold` is annotated for their label. Gold spans pass the same
    test, since precision would be too high if only the hits counted elsewhere."""
    bare = {each if each.confidence is None else CharacterSpan(*each[:3]) for each in spans}
    if gold.annotated == EVERYWHERE:
        return bare
    unknown = cache(gold.unknown)
    return {span for span in bare if not touches_any(span, unknown(span.label))}


def compared(gold: Corpus, predicted: Predictions) -> Iterator[tuple[SpanSet, SpanSet]]:
    """For each document, the gold spans and the predictions that count."""
    for document, spans in zip(gold.documents, predicted, strict=True):
        yield scorable(document, document.spans), scorable(document, spans)


class Counts(NamedTuple):
    """A rate is None where there is nothing to score."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @property
    def precision(self) -> float | None:
        return self.correct / self.predicted if self.predicted else None

    @property
    def recall(self) -> float | None:
        return self.correct / self.gold if self.gold else None

    @property
    def f1(self) -> float | None:
        both = self.predicted + self.gold
        return 2 * self.correct / both if both else None


LabelCounts = dict[str, Counts]
"""Counts by label."""


def total(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))


def f1_of(scores: LabelCounts) -> float:
    return total(scores.values()).f1 or 0.0


def added(parts: Iterable[LabelCounts]) -> LabelCounts:
    by_label: dict[str, list[Counts]] = {}
    for scores in parts:
        for label, counts in scores.items():
            by_label.setdefault(label, []).append(counts)
    return {label: total(by_label[label]) for label in sorted(by_label)}


def count_labels(pairs: Iterable[tuple[SpanSet, SpanSet]]) -> LabelCounts:
    """From pairs of gold spans and predictions."""
    labels: tuple[list[str], ...] = [], [], []
    for truth, guesses in pairs:
        for listed, spans in zip(labels, (truth & guesses, guesses, truth), strict=True):
            listed += [each.label for each in spans]
    correct, predicted, gold = map(Counter, labels)
    return {
        label: Counts(correct[label], predicted[label], gold[label])
        for label in sorted(predicted | gold)
    }


def score(gold: Corpus, predicted: Predictions) -> LabelCounts:
    return count_labels(compared(gold, predicted))
