"""How many more labels? From a learning curve: what doubling them gives, and which are short.

The error falls as a power of the number of labels, so each doubling takes the same share off it.
A small scoring sample hardly shows that share, so it is weighed against the usual one.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from slf_app.documents.corpus import Task
from slf_app.errors import first_few
from slf_app.evaluation.scores import Counts, measure_of, total

# Of the error, as logarithms for one doubling. Fitted on the dev sets of the benchmark's corpora.
_USUAL_FALL, _SPREAD_OF_FALLS = 0.21, 0.06
_SCORING_NOISE = 0.5
_LUCK, _LUCK_OF_FEW = 0.05, 0.7  # which sentences come next: always, and over the root of the spans
_DEVIATIONS = 1.645  # nine in ten if errors were normal, but their tails are heavier

_WORTHWHILE = 0.015
_FEW_SPANS, _FEWEST_SCORED, _WELL_LEARNED, _FAR_BEHIND = 20, 5, 0.9, 0.1
_MOST_NAMED = 10


class CurvePoint(NamedTuple):
    learned_from: int
    """In sentences, as is `scored_on`."""
    scored_on: int
    f1: float
    counts: Mapping[str, int] = {}
    """The spans learned from, by label. The curves of format 2 lack these and the scores."""
    scores: Mapping[str, Counts] = {}

    @property
    def spans(self) -> int:
        return sum(self.counts.values())


class LabelStanding(NamedTuple):
    label: str
    spans: int
    f1: float | None
    """None with too few spans to score on."""
    is_short: bool


class Forecast(NamedTuple):
    """Scores run from 0 to 1. The gain lies between `low` and `high` about 3 times in 4."""

    sentences: int
    spans: int
    f1: float
    """With all of today's labels, also those that were held out."""
    gain: float
    low: float
    high: float
    labels: list[LabelStanding]
    """The short ones first."""

    def in_words(self, task: Task = "spans") -> Iterator[str]:
        measure = measure_of(task)
        yield (
            f"The {self.spans:,} labelled {task} in {self.sentences:,} sentences give an {measure} "
            f"of about {100 * self.f1:.0f}. Doubling them is likely to add {100 * self.gain:.1f} "
            f"points (from {100 * self.low:.1f} to {100 * self.high:.1f}, 3 times in 4)."
        )
        if self.gain < _WORTHWHILE:
            yield "More labelling pays little now: a review of the labels may gain more."
        if short := [f"{each.label} ({each.spans:,})" for each in self.labels if each.is_short]:
            yield f"Short of examples: {first_few(short, _MOST_NAMED)}."


def _standings(counts: Mapping[str, int], scores: Mapping[str, Counts]) -> list[LabelStanding]:
    """A label is short if it has few spans and is not yet learned, or if it has fewer than the
    average and lags far behind. A common label that lags is hard, not short."""
    overall, found = total(scores.values()).f1 or 0.0, []
    average = sum(counts.values()) / max(len(counts), 1)
    for label, spans in counts.items():
        scored = scores.get(label, Counts())
        f1 = scored.f1 if scored.gold >= _FEWEST_SCORED else None
        is_few = spans < _FEW_SPANS and (f1 or 0) < _WELL_LEARNED
        lags = spans < average and f1 is not None and f1 < overall - _FAR_BEHIND
        found.append(LabelStanding(label, spans, f1, is_few or lags))
    return sorted(found, key=lambda each: (not each.is_short, each.spans, each.label))


def _fall(curve: Sequence[CurvePoint], scored: int) -> tuple[float, float]:
    """What a doubling takes off the error's logarithm, and the variance of that estimate."""
    points = [each for each in curve if each.f1 > 0]  # before that, the curve has not begun
    doublings = np.log2([each.learned_from for each in points])
    if len(set(doublings)) < 2:
        return _USUAL_FALL, _SPREAD_OF_FALLS**2
    errors = np.array([1 - each.f1 + 1 / scored for each in points])
    measured = -np.polyfit(doublings, np.log(errors), 1)[0]
    noise = _SCORING_NOISE**2 / (scored * errors[-1]) / (len(points) * doublings.var())
    trust = _SPREAD_OF_FALLS**2 / (_SPREAD_OF_FALLS**2 + noise)
    return max(trust * measured + (1 - trust) * _USUAL_FALL, 0), (1 - trust) * _SPREAD_OF_FALLS**2


def forecast(curve: Sequence[CurvePoint], sentences: int, counts: Mapping[str, int]) -> Forecast:
    """`sentences` and `counts`, by label, are of all that is labelled today."""
    last, spans = curve[-1], sum(counts.values())
    fall, variance = _fall(curve, max(total(last.scores.values()).gold, 1))
    reach = _DEVIATIONS * math.sqrt(variance + _LUCK**2 + _LUCK_OF_FEW**2 / max(spans, 1))
    error = (1 - last.f1) * math.exp(-fall * math.log2(max(sentences / last.learned_from, 1)))
    gain, low, high = (-error * math.expm1(-each) for each in (fall, fall - reach, fall + reach))
    return Forecast(sentences, spans, 1 - error, gain, low, high, _standings(counts, last.scores))
