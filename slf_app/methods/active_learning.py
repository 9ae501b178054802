"""Simulated active learning: the labelled corpus is the pool, and its labels play the annotator."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from slf_app.compute.ragged import positions_of
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Job, Round
from slf_app.methods.recommended import with_word_vectors
from slf_app.methods.selection import doubtful_stretches, most_instructive
from slf_app.options.methods import ActiveLearningOptions
from slf_app.tokens.batch import Labelled

_FIRST_SHARE = 1 / 32
Stretches = Iterable[tuple[int, int]]


class _Annotator:
    """Labels the stretches that it is asked for, and to its ends any span that they touch."""

    def __init__(self, pool: Labelled) -> None:
        self.pool, spans = pool, pool.spans
        self.is_known = np.zeros(pool.batch.token_count, bool)
        self._starts = np.arange(pool.batch.token_count)
        self._ends = self._starts + 1
        inside, lengths = positions_of(spans.starts, spans.ends), spans.ends - spans.starts
        self._starts[inside] = spans.starts.repeat(lengths)
        self._ends[inside] = spans.ends.repeat(lengths)

    @property
    def tokens(self) -> int:
        return int(self.is_known.sum())

    def unfinished(self) -> np.ndarray:
        return np.flatnonzero(~np.logical_and.reduceat(self.is_known, self.pool.batch.bounds[:-1]))

    def label(self, stretches: Stretches, goal: float) -> None:
        tokens = self.tokens
        for start, end in stretches:
            whole = slice(self._starts[start], self._ends[end - 1])
            tokens += int((~self.is_known[whole]).sum())
            self.is_known[whole] = True
            if tokens >= goal:
                return

    def labelled(self, label_count: int) -> Labelled:
        pool, spans = self.pool, self.pool.spans
        unknown = (~self.is_known)[:, None].repeat(label_count, axis=1)
        if pool.unknown is not None:
            unknown |= pool.unknown
        revealed = Labelled(pool.batch, spans.take(self.is_known[spans.starts]), unknown)
        return revealed.select(np.flatnonzero(revealed.shares_known()))


def _wanted(
    strategy: str, tagger: SequenceTagger | None, annotator: _Annotator, rng: np.random.Generator
) -> Stretches:
    batch, rest = annotator.pool.batch, annotator.unfinished()
    if tagger and strategy == "stretches":
        return doubtful_stretches(tagger, batch, annotator.is_known, rng)
    order: Iterable[int] = rng.permutation(len(rest))
    if tagger and strategy == "doubt":
        order = most_instructive(tagger, batch.select(rest), rng)
    return ((batch.bounds[rest[at]], batch.bounds[rest[at] + 1]) for at in order)


def run(job: Job, options: ActiveLearningOptions) -> Iterator[Round]:
    job, rng = with_word_vectors(job, options), job.rng()
    annotator, tagger = _Annotator(job.labelled), None
    budget = min(options.label_budget, job.labelled.batch.token_count)
    for goal in np.geomspace(budget, budget * _FIRST_SHARE, options.rounds_or(15) + 1)[::-1]:
        if annotator.is_known.all():
            return
        annotator.label(_wanted(options.strategy, tagger, annotator, rng), goal)
        tagger = replace(job, labelled=annotator.labelled(len(job.tag_set.labels))).fit()
        yield Round(tagger, labelled_tokens=annotator.tokens)
