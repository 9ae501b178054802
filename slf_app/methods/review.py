"""Finding likely mistakes in labelled data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slf_app.compute.threads import parallel_map
from slf_app.corpus.documents import Sentence, Span
from slf_app.corpus.splits import assign_parts
from slf_app.methods.job import Job

FOLDS = 5
NO_LABEL = "(none)"
_LONGEST_PHRASE = 6


class Suspect(NamedTuple):
    sentence: int
    suspicion: float
    """How unlikely its least likely label is, to a model that never saw the sentence."""
    predicted: list[Span]


def suspects(job: Job) -> list[Suspect]:
    """The sentences on which cross-validation disagrees with the labels, the most suspect first."""
    parts, tag_set = assign_parts(job.units, [1] * FOLDS, job.options.seed), job.tag_set

    def judge(part: int) -> list[Suspect]:
        held = np.flatnonzero(parts == part)
        tagger = replace(job, labelled=job.labelled.select(np.flatnonzero(parts != part))).fit()
        batch, spans = (labelled := job.labelled.select(held)).batch, labelled.spans
        # By label, not by tag: edges are doubtful far more often than wrong.
        agreeing = spans.token_labels(batch.token_count, -1)[:, None] == tag_set.label_numbers
        likelihoods = (tagger.marginals(batch) * agreeing).sum(axis=1)
        suspicions = 1 - np.minimum.reduceat(likelihoods, batch.bounds[:-1]).astype(float)
        predicted = tagger.find(batch).by_sentence(batch, tag_set.labels)
        rows = zip(
            held.tolist(),
            suspicions.tolist(),
            predicted,
            spans.by_sentence(batch, tag_set.labels),
            strict=True,
        )
        return [
            Suspect(number, suspicion, found)
            for number, suspicion, found, gold in rows
            if found != gold
        ]

    found = [each for some in parallel_map(judge, np.unique(parts)) for each in some]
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
