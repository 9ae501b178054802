"""Finding likely mistakes in labelled data."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from slf_app.compute.threads import parallel_map
from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.methods.job import Job
from slf_app.training.data import fold_numbers

NO_LABEL = "(none)"
_LONGEST_PHRASE = 6
# In log odds. Taggers often misjudge an edge or miss a span, so those disputes prove less.
_EDGE_DISCOUNT, _MISS_DISCOUNT = 2, 3


class Suspect(NamedTuple):
    sentence: int
    suspicion: float
    predicted: list[TokenSpan]


def _disputes(
    gold: list[TokenSpan], predicted: list[TokenSpan], agreement: np.ndarray
) -> Iterator[float]:
    """For each, the log odds of the model's reading against the labels', weighted by how sure the
    model is. `agreement` is the probability that it gives each token's label."""
    marked = {span[:2]: span.label for span in gold}

    def touches(span: TokenSpan, others: list[TokenSpan]) -> bool:
        return any(each.start < span.end and span.start < each.end for each in others)

    def odds(span: TokenSpan, sureness: float) -> float:
        return float(
            np.log((sureness + 1e-4) ** 3 / (agreement[span.start : span.end].mean() + 1e-4))
        )

    for span in predicted:
        if marked.get(span[:2]) != span.label:
            is_about_edges = span[:2] not in marked and touches(span, gold)
            yield odds(span, span.confidence or 0) - _EDGE_DISCOUNT * is_about_edges
    for span in gold:
        if not touches(span, predicted):
            yield odds(span, 1 - agreement[span.start : span.end].max()) - _MISS_DISCOUNT


def suspects(job: Job) -> list[Suspect]:
    """The sentences on which cross-validation disagrees with the labels, the most suspect first."""
    parts, labels = fold_numbers(job.units), job.tag_set.labels
    features = job.features.but(shape_pairs=True)

    def judge(part: int) -> Iterator[Suspect]:
        tagger = replace(job, labelled=job.labelled.select(np.flatnonzero(parts != part))).fit(
            features
        )
        held = job.labelled.select(numbers := np.flatnonzero(parts == part))
        batch, spans = held.batch, held.spans
        agreeing = spans.token_labels(batch.token_count, -1)[:, None] == job.tag_set.label_numbers
        agreements = np.split((tagger.marginals(batch) * agreeing).sum(axis=1), batch.bounds[1:-1])
        predictions = tagger.find(batch, confidence=True).by_sentence(batch, labels)
        for number, gold, predicted, agreement in zip(
            numbers.tolist(), spans.by_sentence(batch, labels), predictions, agreements, strict=True
        ):
            if disputes := list(_disputes(gold, predicted, agreement)):
                yield Suspect(number, max(disputes), predicted)

    found = chain.from_iterable(parallel_map(lambda part: list(judge(part)), np.unique(parts)))
    return sorted(found, key=lambda each: -each.suspicion)


def inconsistent_phrases(sentences: Sequence[Sentence]) -> list[tuple[str, Counter[str]]]:
    """Phrases with several labels, or sometimes none. Those with one rare exception come first."""
    uses: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for span in sentence.spans:
            uses[sentence.tokens[span.start : span.end]][span.label] += 1
    openers = {phrase[0] for phrase in uses}
    for sentence in sentences:
        inside = {token for span in sentence.spans for token in range(span.start, span.end)}
        for start in (at for at, token in enumerate(sentence.tokens) if token in openers):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(sentence.tokens)) + 1):
                if end - 1 in inside:
                    break
                if sentence.tokens[start:end] in uses:
                    uses[sentence.tokens[start:end]][NO_LABEL] += 1
    mixed = [(" ".join(phrase), labels) for phrase, labels in uses.items() if len(labels) > 1]
    return sorted(mixed, key=lambda each: min(each[1].values()) / each[1].total())
