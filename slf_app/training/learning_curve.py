"""The score by the number of labels: the default recipe, fitted to ever larger parts of them."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from slf_app import progress
from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import sampling_units
from slf_app.errors import InputError
from slf_app.evaluation.forecast import CurvePoint, Forecast, forecast
from slf_app.evaluation.gold_set import GoldSet
from slf_app.evaluation.scores import LabelCounts, added, f1_of, score
from slf_app.methods.recommended import VECTOR_TOKENS
from slf_app.model.pipeline import Pipeline
from slf_app.options.training import TrainOptions
from slf_app.raw.shards import store
from slf_app.raw.text import RawText
from slf_app.tokens.cutting import tokeniser_for
from slf_app.training.data import Data, fold_count, fold_numbers
from slf_app.training.jobs import RawSource, quick_model

_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)


def learning_curve(
    taught: Corpus, scored: Corpus, raw: RawSource, model: Pipeline | None = None
) -> list[CurvePoint]:
    """`model` is that of all of `taught`, if it is at hand. The parts grow by whole documents,
    since so will the labels."""
    units = sampling_units(taught)
    order = np.argsort(np.random.default_rng(0).permutation(units[-1] + 1)[units], kind="stable")

    def point(count: int) -> CurvePoint:
        part, scores = taught.select(order[:count].tolist()), LabelCounts()
        if part.labels:
            fitted = model if model and count == len(units) else quick_model(part, raw)
            scores = score(scored, fitted.predictions(GoldSet(scored, fitted.tokeniser)))
        return CurvePoint(count, len(scored.sentences), f1_of(scores), part.label_counts, scores)

    return list(map(point, sorted({math.ceil(len(units) * share) for share in _SHARES})))


def _pooled(points: Sequence[CurvePoint]) -> CurvePoint:
    """One size's points of several folds."""
    scores = added(dict(each.scores) for each in points)
    counts = sum((Counter(each.counts) for each in points), Counter[str]())
    return CurvePoint(
        sum(each.learned_from for each in points) // len(points),
        sum(each.scored_on for each in points),
        f1_of(scores),
        {label: round(count / len(points)) for label, count in counts.items()},
        scores,
    )


def _splits(data: Data) -> list[tuple[Corpus, Corpus]]:
    """What is taught and what is scored: on the dev set, or else on a run's own folds."""
    if data.dev:
        return [(data.train, data.dev)]
    train, folds = data.train, fold_numbers(sampling_units(data.train))
    if not (count := fold_count(train, data, TrainOptions())):
        raise InputError(
            f"{len(train.sentences)} sentences are too few to hold some out for scoring. "
            "Label some more, or give a dev set (--dev FILE)."
        )
    masks = (folds == number for number in range(count))
    return [
        (train.select(np.flatnonzero(~held).tolist()), train.select(np.flatnonzero(held).tolist()))
        for held in masks
        if held.any()
    ]


def curve_and_forecast(data: Data, folder: Path) -> tuple[list[CurvePoint], Forecast]:
    """From `Data.learnable`. The raw text is tokenised into `folder`."""
    data.check()
    splits, curves, tokeniser = _splits(data), [], tokeniser_for(data.train)
    texts = [store(each, tokeniser, folder, None, VECTOR_TOKENS) for each in data.raw]
    raw = RawText.of(texts, folder)
    for done, split in enumerate(splits):
        progress.report("Measuring the learning curve", done, len(splits))
        with threadpool_limits(1):
            curves.append(learning_curve(*split, lambda _: raw))
    curve = [_pooled(points) for points in zip(*map(reversed, curves), strict=False)][::-1]
    return curve, forecast(curve, len(data.train.sentences), data.train.label_counts)
