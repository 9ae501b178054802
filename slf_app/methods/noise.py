"""Learning from a labeller that misses spans and mistakes labels.

Taken as they are, its misses teach a tagger to miss far more. So taggers that have not seen a
sentence judge it. Where they are sure, the labeller's disagreement gives its rates of error (Elkan
and Noto 2008). Bayes' rule then weighs each of its labels against their opinion.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app.compute.ragged import positions_of
from slf_app.compute.threads import parallel_map
from slf_app.learners.lattice import Lattice
from slf_app.learners.tagger import SequenceTagger
from slf_app.methods.job import Fitter, Job
from slf_app.options.tagger import CrfOptions
from slf_app.tokens.batch import Labelled
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tag_set import TagSet

_PARTS, _PARTS_OF_MANY, _MANY_TOKENS = 5, 2, 200_000
_JUDGE = Fitter("crf", CrfOptions(l2=1.0, steps=40))
_SURE_SHARE, _FEWEST_SURE = 0.3, 40
_HARMLESS = 0.06  # judges disagree about so often with labels that are right
_STRAY = 0.01  # the chance that the labeller invents a span, or moves its edge
# Factors on the rates of error. The judges have learned the labeller's errors too, so these must
# count as likelier than they are: above all its misses, in the first of the two passes.
_ALLOWANCES_FOR_MISSES, _ALLOWANCE_FOR_MISTAKES = (6.0, 2.0), 2.0


class ErrorRates(NamedTuple):
    missed: float
    mistaken: float
    """Of the spans that it does find."""

    def in_words(self) -> str:
        return (
            f"The model's labels seem to miss {self.missed:.0%} of the spans, and to mistake the "
            f"label of {self.mistaken:.0%}. The tagger allows for that."
        )


class _Part(NamedTuple):
    """Some sentences, and a tagger that learned from all the others."""

    sentences: np.ndarray
    labelled: Labelled
    judge: SequenceTagger


def _judged(job: Job, given: Labelled, believed: Labelled) -> list[_Part]:
    """A sentence's repeats are in its own part, since they have the same errors."""
    count = _PARTS if given.batch.token_count < _MANY_TOKENS else _PARTS_OF_MANY
    parts = (sentence_fingerprints(given.batch) >> np.uint64(32)) % np.uint64(count)

    def judged(part: int) -> _Part:
        own, others = np.flatnonzero(parts == part), np.flatnonzero(parts != part)
        judge = replace(job, labelled=believed.select(others), learner=_JUDGE).fit()
        return _Part(own, given.select(own), judge)

    return parallel_map(judged, range(count)) if len(np.unique(parts)) == count else []


def _error_rates(parts: list[_Part]) -> ErrorRates:
    """Among the spans that the judges are surest of."""
    sure = missed = mistaken = 0
    for _, labelled, judge in parts:
        found = judge.find(labelled.batch, confidence=True)
        assert found.confidences is not None
        found = found.take(np.argsort(-found.confidences)[: int(_SURE_SHARE * len(found))])
        if labelled.unknown is not None:
            found = found.take(~labelled.unknown[found.starts, found.labels])
        said = labelled.spans.token_labels(labelled.batch.token_count, -1)
        said = np.maximum(said[found.starts], said[found.ends - 1])
        sure, missed = sure + len(found), missed + int((said < 0).sum())
        mistaken += int(((said >= 0) & (said != found.labels)).sum())
    if sure < _FEWEST_SURE:
        return ErrorRates(0, 0)
    return ErrorRates(missed / sure, mistaken / max(sure - missed, 1))


def _evidence(given: Labelled, tag_set: TagSet, rates: ErrorRates, allowance: float) -> np.ndarray:
    """[token, tag]: the log-likelihood of what the labeller said, were that the true tag. A span
    is missed or mistaken as a whole, so only its first token pays."""
    spans, count = given.spans, given.batch.token_count
    others = max(len(tag_set.labels) - 1, 1)
    missed = allowance * rates.missed / (1 - min(rates.missed, 0.5))
    mistaken = _ALLOWANCE_FOR_MISTAKES * rates.mistaken / others
    roles = np.array([each.role for each in tag_set.tags])
    said = tag_set.encode(spans, count)
    chances = np.where(roles[:, None] == roles, 1, _STRAY)  # [tag said, true tag]
    opens = (tag_set.label_numbers >= 0) & ~tag_set.continuing
    chances[opens] = np.where(chances[opens] == 1, min(mistaken + _STRAY, 1), _STRAY)
    chances[0] = np.where(opens, missed + _STRAY, 1)
    np.fill_diagonal(chances, 1)
    evidence = np.log(chances).astype(np.float32)[said]
    evidence[spans.ends[spans.ends < count]] += np.log(_STRAY) * tag_set.continuing
    if given.unknown is not None:
        evidence[tag_set.possible(given)] = 0
    return evidence


def _believed(given: Labelled, parts: list[_Part], rates: ErrorRates, allowance: float) -> Labelled:
    bounds, tag_set = given.batch.bounds, parts[0].judge.tag_set
    probabilities = np.empty((given.batch.token_count, len(tag_set)), np.float32)
    tags = np.empty(given.batch.token_count, np.int32)
    for sentences, labelled, judge in parts:
        own = judge.lattice(labelled.batch)
        scores = np.concatenate([own.emissions(each) for each in own.pieces()])[:, : len(tag_set)]
        scores += _evidence(labelled, tag_set, rates, allowance)
        lattice = Lattice.of_emissions(scores, labelled.batch.bounds)
        tokens = positions_of(bounds[sentences], bounds[sentences + 1])
        probabilities[tokens] = judge.marginals_in(lattice)
        tags[tokens] = lattice.best_tags(judge.path_scores)
    spans = tag_set.decode(tags, bounds)
    return Labelled(given.batch, spans, weights=given.weights, probabilities=probabilities)


def corrections(job: Job, given: Labelled) -> Iterator[tuple[Labelled, ErrorRates]]:
    """Ever better guesses at the true labels, or none if the given ones seem sound. Only the job's
    features are used, so no gold label has a say."""
    if job.tag_set.task != "spans" or _SURE_SHARE * len(given.spans) < _FEWEST_SURE:
        return
    believed, rates = replace(given, weights=None), None
    for allowance in _ALLOWANCES_FOR_MISSES:
        parts = _judged(job, given, believed)
        rates = rates or _error_rates(parts)
        if sum(rates) <= _HARMLESS:
            return
        believed = _believed(given, parts, rates, allowance)
        yield believed, rates
        believed = replace(believed, weights=None)
