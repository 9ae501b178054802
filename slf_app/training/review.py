"""Finding likely mistakes in labelled data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from slf_app.compute.threads import parallel_map
from slf_app.documents.corpus import Corpus
from slf_app.methods.job import Job
from slf_app.methods.recommended import with_word_vectors
from slf_app.options.methods import VocabularyOptions
from slf_app.options.training import TrainOptions
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled, Spans
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data, fold_numbers
from slf_app.training.jobs import Setup

NO_LABEL = "(none)"
_LONGEST_PHRASE = 6
# In log odds. Taggers often misjudge an edge or miss a span, so those disputes prove less.
_EDGE_DISCOUNT, _MISS_DISCOUNT = 2, 3


class Suspect(NamedTuple):
    sentence: int
    """Its number in the corpus."""
    suspicion: float
    seen: list[tuple[str, str, float]]
    """The model's spans that are not marked: each phrase, with its label and confidence."""
    doubted: list[str]
    """The marked phrases at which the model has no span."""


_Readings = dict[tuple[int, int], tuple[int, float]]
"""From each span's tokens to its label and confidence."""


def _by_sentence(spans: Spans, batch: Batch) -> list[_Readings]:
    grouped: list[_Readings] = [{} for _ in range(len(batch))]
    confidences = np.ones(len(spans)) if spans.confidences is None else spans.confidences
    columns = batch.sentence_of(spans.starts), spans.starts, spans.ends, spans.labels, confidences
    for sentence, start, end, label, confidence in zip(
        *(each.tolist() for each in columns), strict=True
    ):
        grouped[sentence][start, end] = label, confidence
    return grouped


def _disputes(gold: _Readings, predicted: _Readings, agreement: np.ndarray) -> Iterator[float]:
    """For each, the log odds of the model's reading against the labels', weighted by how sure the
    model is. `agreement` is the probability that it gives each token's label."""

    def touches(place: tuple[int, int], others: _Readings) -> bool:
        return any(start < place[1] and place[0] < end for start, end in others)

    def odds(place: tuple[int, int], sureness: float) -> float:
        return float(np.log((sureness + 1e-4) ** 3 / (agreement[slice(*place)].mean() + 1e-4)))

    for place, (label, confidence) in predicted.items():
        if place not in gold or gold[place][0] != label:
            is_about_edges = place not in gold and touches(place, gold)
            yield odds(place, confidence) - _EDGE_DISCOUNT * is_about_edges
    for place in gold:
        if not touches(place, predicted):
            yield odds(place, 1 - agreement[slice(*place)].max()) - _MISS_DISCOUNT


def _judged(job: Job, held: Labelled, numbers: np.ndarray) -> Iterator[Suspect]:
    tagger, batch, labels = job.fit(), held.batch, job.tag_set.labels
    agreeing = held.spans.token_labels(batch.token_count, -1)[:, None] == job.tag_set.label_numbers
    agreement = (tagger.marginals(batch) * agreeing).sum(axis=1)
    found = tagger.find(batch, confidence=True)
    if held.unknown is not None:  # nobody has said that these are not there
        found = found.take(~held.unknown[found.starts, found.labels])
    for number, gold, predicted in zip(
        numbers.tolist(), _by_sentence(held.spans, batch), _by_sentence(found, batch), strict=True
    ):
        if disputes := list(_disputes(gold, predicted, agreement)):
            seen = [
                (" ".join(batch.tokens(*place)), labels[label], confidence)
                for place, (label, confidence) in predicted.items()
                if place not in gold or gold[place][0] != label
            ]
            doubted = [" ".join(batch.tokens(*place)) for place in gold if place not in predicted]
            yield Suspect(number, max(disputes), seen, doubted)


def suspects(corpus: Corpus, tokeniser: Tokeniser, raw: RawText) -> list[Suspect]:
    """The sentences on which cross-validation disagrees with the labels, the most suspect first.
    The corpus keeps its cut, which `tokeniser` made. Of nested spans only the outer are judged."""
    flat, _ = corpus.flattened()
    setup = Setup.of(Data(flat), TrainOptions(), tokeniser)
    job = with_word_vectors(setup.job(replace(flat, tokenised=True), raw), VocabularyOptions())
    labelled, numbers = setup.learnable(flat)
    parts = fold_numbers(numbers)

    def judge(part: int) -> list[Suspect]:
        kept, held = np.flatnonzero(parts != part), np.flatnonzero(parts == part)
        fold = replace(job, labelled=labelled.select(kept))
        return list(_judged(fold, labelled.select(held), numbers[held]))

    found = chain.from_iterable(parallel_map(judge, np.unique(parts)))
    return sorted(found, key=lambda each: -each.suspicion)


def inconsistent_phrases(corpus: Corpus) -> list[tuple[str, Counter[str]]]:
    """Phrases with several labels, or sometimes none. Those with one rare exception come first."""
    marked = [
        (sentence, [(*sentence.token_range(span.start, span.end), span.label) for span in spans])
        for document in corpus.documents
        for sentence, spans in zip(document.sentences, document.by_sentence(), strict=True)
    ]
    uses: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for sentence, spans in marked:
        for start, end, label in spans:
            uses[sentence.tokens[start:end]][label] += 1
    openers = {phrase[0] for phrase in uses}
    for sentence, spans in marked:
        inside = {token for start, end, _ in spans for token in range(start, end)}
        for start in (at for at, token in enumerate(sentence.tokens) if token in openers):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(sentence.tokens)) + 1):
                if end - 1 in inside:
                    break
                if sentence.tokens[start:end] in uses:
                    uses[sentence.tokens[start:end]][NO_LABEL] += 1
    mixed = [(" ".join(phrase), labels) for phrase, labels in uses.items() if len(labels) > 1]
    return sorted(mixed, key=lambda each: min(each[1].values()) / each[1].total())
