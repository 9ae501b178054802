"""Another tool's predictions, made fit to learn from."""

from collections.abc import Iterator, Sequence

import numpy as np

from slf_app.documents.corpus import Corpus
from slf_app.errors import InputError, quote
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tag_set import TagSet


def silver_labels(
    given: Corpus, tag_set: TagSet, gold: Sequence[Batch]
) -> tuple[Labelled, tuple[str, ...]]:
    """Without the sentences of `gold`, so that no score rests on one that was learned from.
    With notes on what was left out."""
    labels = tag_set.labels
    if given.task != tag_set.task or not set(given.labels) & set(labels):
        raise InputError(
            "The silver data shares no label with the training data "
            f"({quote(', '.join(given.labels))} against {quote(', '.join(labels))}). "
            "Choose the same tag column in both, or rename the labels."
        )
    whole = Labelled.of(given, [*labels, *(each for each in given.labels if each not in labels)])
    known = np.concatenate([sentence_fingerprints(each) for each in gold])
    is_kept = ~np.isin(sentence_fingerprints(whole.batch), known)
    notes = tuple(_notes(int((~is_kept).sum()), given.labels, labels))
    is_foreign = whole.spans.labels >= len(labels)
    if given.task == "tokens":  # every token needs a tag
        is_kept[whole.batch.sentence_of(whole.spans.starts[is_foreign])] = False
    if not is_kept.any():
        raise InputError(
            f"No silver sentence is left. {' '.join(notes)} Give predictions for other text."
        )
    own = Labelled(whole.batch, whole.spans.take(~is_foreign))
    return own.select(np.flatnonzero(is_kept)), notes


def _notes(left_out: int, given: Sequence[str], labels: Sequence[str]) -> Iterator[str]:
    if left_out:
        yield f"Silver sentences left out, since they have gold labels: {left_out:,}."
    if foreign := ", ".join(each for each in given if each not in labels):
        yield f"Silver labels left out, since the training data lacks them: {quote(foreign)}."
    if missing := ", ".join(each for each in labels if each not in given):
        yield (
            f"The silver data never uses {quote(missing)}, so it teaches the tagger to miss that. "
            "If it has another name there, rename it."
        )
