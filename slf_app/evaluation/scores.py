"""Precision, recall and F1 of exact spans. With one tag a token all three equal the accuracy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Corpus


class Mention(NamedTuple):
    """A span of a corpus, by document number and character offsets."""

    document: int
    start: int
    end: int
    label: str


def mentions_of(corpus: Corpus) -> list[Mention]:
    return [
        Mention(number, span.start, span.end, span.label)
        for number, document in enumerate(corpus.documents)
        for span in document.character_spans()
    ]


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


def score(gold: Iterable[Mention], predicted: Iterable[Mention]) -> LabelCounts:
    truth, guesses = set(gold), set(predicted)
    tallies = [Counter(each.label for each in some) for some in (truth & guesses, guesses, truth)]
    labels = sorted(tallies[1].keys() | tallies[2].keys())
    return {label: Counts(*(tally[label] for tally in tallies)) for label in labels}


def sentence_numbers(corpus: Corpus, mentions: Sequence[Mention]) -> np.ndarray:
    """For each mention, the sentence of the corpus in which it starts."""
    firsts = [
        (number << 32) + sentence.start
        for number, document in enumerate(corpus.documents)
        for sentence in document.sentences
    ]
    places = [(each.document << 32) + each.start for each in mentions]
    return (np.searchsorted(firsts, places, "right") - 1).clip(0)
