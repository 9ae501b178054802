"""Labels from another model, in a file or asked for: which of them a run learns, and how they
stand in where there is no gold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from slf_app import progress
from slf_app.asking import asker_for
from slf_app.asking.asker import Asker
from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.label_sets import annotated_only_for
from slf_app.documents.spans import outside
from slf_app.documents.splits import budget, sampling_units
from slf_app.errors import InputError, quote
from slf_app.evaluation.scores import Predictions
from slf_app.methods.inquiry import Asking, Inquiry
from slf_app.options.labeller import LabellerOptions
from slf_app.options.training import TrainOptions
from slf_app.options.transformer import SILVER_WEIGHT
from slf_app.raw.text import RawText
from slf_app.tokens.batch import Batch, Labelled
from slf_app.tokens.phrases import sentence_fingerprints
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.training.data import Data, fold_count, fold_numbers
from slf_app.training.jobs import Setup

_FEWEST_SPANS, _MOST_EXPECTED = 10, 5
_LISTED_CHARS = 400


def asker_of(data: Data, options: TrainOptions, cache: Path) -> Asker:
    """From `Data.learnable`. No sentence that is scored is shown to the labeller as an example."""
    shown = budget(data.train, options.sentences, options.seed, options.documents)[0]
    if folds := fold_count(shown, data, options):
        shown = shown.select(np.flatnonzero(fold_numbers(sampling_units(shown)) >= folds).tolist())
    return asker_for(options.part(LabellerOptions), cache, shown)


def inquiry_of(data: Data, options: TrainOptions, cache: Path) -> Inquiry | None:
    if not options.labeller:
        return None
    if not data.raw and not (options.sentences or options.documents):
        raise InputError("A labeller needs raw text to label. Add some (--unlabeled FILE).")
    train = budget(data.train, options.sentences, options.seed, options.documents)[0]
    if any(each and each.task == "tokens" for each in (train, data.silver, data.dev, data.test)):
        raise InputError("A labeller finds spans, and this data has a tag a token. Leave it out.")
    asker = asker_of(data, options, cache)
    for corpus in filter(None, (train, data.silver, data.dev, data.test)):
        if corpus.labels and not set(corpus.labels) & set(asker.labels):
            raise InputError(
                f"The labeller shares no label with the labelled data "
                f"({quote(', '.join(asker.labels))} against {quote(', '.join(corpus.labels))}). "
                "Rename its labels with --relabel OLD=NEW."
            )
    corpora = filter(None, (train, data.dev, data.test))
    gold = (each.written() for corpus in corpora for each in corpus.sentences)
    return Inquiry(asker, options.texts, options.minutes, gold)


def _is_new(batch: Batch, gold: Sequence[Batch]) -> np.ndarray:
    known = np.concatenate([np.zeros(0, np.uint64), *map(sentence_fingerprints, gold)])
    return ~np.isin(sentence_fingerprints(batch), known)


def _left_out(is_kept: np.ndarray) -> list[str]:
    lost = int((~is_kept).sum())
    notes = [f"Silver sentences left out, since they have gold labels: {lost:,}."] * bool(lost)
    if not is_kept.any():
        raise InputError(
            f"No silver sentence is left. {' '.join(notes)} Give predictions for other text."
        )
    return notes


def standing_in(
    data: Data, options: TrainOptions, inquiry: Inquiry | None, raw: Callable[[Tokeniser], RawText]
) -> tuple[Data, list[str]]:
    """For a run with no gold to train on: the silver labels, or else the labeller's first, take its
    place. Nothing is held out of them, since they cannot give a score."""
    scored = [each for corpus in filter(None, (data.dev, data.test)) for each in corpus.sentences]
    data = replace(data, has_gold=False)
    if data.silver is not None:
        is_kept = _is_new(Batch.of(data.silver.sentences), [Batch.of(scored)] if scored else [])
        train = data.silver.select(np.flatnonzero(is_kept).tolist())
        return replace(data, train=train, silver=None), _left_out(is_kept)
    assert inquiry
    plain = Tokeniser().with_line_breaks(options.line_breaks)
    inquiry.begin(raw(plain).without(scored, plain), options.seed, stands_in=True)
    if not (first := inquiry.corpus()).labels:
        raise InputError(
            f"The labeller found no entity in {len(inquiry.documents):,} random sentences, so "
            "there is nothing to start from. Describe the labels better, or label a few sentences."
        )
    return replace(data, train=Data(first).learnable(options.nested)[0].train), []


def _named(labels: Iterable[str]) -> str:
    return quote(", ".join(sorted(labels)), _LISTED_CHARS)


def with_more_labels(
    data: Data, train: Corpus, asker: Asker | None, options: TrainOptions
) -> tuple[Corpus, list[str], list[str]]:
    """The training data, the labels to learn, and notes. Beside the gold's, they are those that
    were asked for by name, and the silver ones that so little gold may lack by chance."""
    labels, notes = set(data.train.labels), []
    if asker:
        if unasked := labels.difference(asker.labels):
            named = _named(unasked)
            notes.append(f"Unknown in the labeller's texts, since it lacks them: {named}.")
        if more := set(asker.labels) - labels:
            if data.has_gold and options.url and options.reads_partial_labels:
                train = annotated_only_for(train, labels)
                notes.append(f"Only the labeller has {_named(more)}: not scored.")
            if options.url or not data.has_gold:
                labels |= more
            else:
                notes += _foreign_note(sorted(more))
    if data.silver and data.silver.token_count and train.task == "spans":
        share = data.train.token_count / data.silver.token_count
        counts = data.silver.label_counts.items()
        if labels & set(data.silver.labels):
            labels |= {x for x, count in counts if _FEWEST_SPANS <= count < _MOST_EXPECTED / share}
    return train, sorted(labels), [*notes, *_unlearned_notes(data, labels)]


def _unlearned_notes(data: Data, labels: set[str]) -> Iterator[str]:
    for name, corpus in (("dev", data.dev), ("test", data.test)):
        if corpus and corpus.task == "spans" and (lacking := sorted(set(corpus.labels) - labels)):
            counts = corpus.label_counts
            yield (
                f"The {name} data has labels that are not learned: {_named(lacking)}. "
                f"Their spans count as missed: {sum(counts[x] for x in lacking):,} of "
                f"{counts.total():,}."
            )


def _foreign_note(labels: Sequence[str]) -> Iterator[str]:
    if labels:
        yield f"Silver labels left out, since the training data lacks them: {_named(labels)}."


def _weighted(given: Corpus, setup: Setup) -> Labelled:
    """Less the labels that are not learned."""
    labels = set(setup.tag_set.labels)

    def without_foreign(document: Document) -> Document:
        """Where every token has a tag, one that loses its own is unknown."""
        lost = [span[:2] for span in document.spans if span.label not in labels]
        annotated = outside(document.annotated, lost if given.task == "tokens" else ())
        spans = tuple(span for span in document.spans if span.label in labels)
        return replace(document, spans=spans, annotated=annotated)

    whole = setup.labelled(replace(given, documents=tuple(map(without_foreign, given.documents))))
    return with_silver_weight(whole, setup.options)


def with_silver_weight(labelled: Labelled, options: TrainOptions) -> Labelled:
    weight = options.silver_weight or SILVER_WEIGHT
    return replace(labelled, weights=np.full(len(labelled.batch), weight))


def silver_of(given: Corpus, setup: Setup, gold: Sequence[Batch]) -> tuple[Labelled, list[str]]:
    """Without the sentences of `gold`, so that no score rests on one that was learned from.
    With notes on what was left out."""
    labels = setup.tag_set.labels
    if given.task != setup.tag_set.task or not set(given.labels) & set(labels):
        raise InputError(
            "The silver data shares no label with the training data "
            f"({quote(', '.join(given.labels))} against {quote(', '.join(labels))}). "
            "Choose the same tag column in both, or rename the labels."
        )
    whole = _weighted(given, setup)
    is_kept = _is_new(whole.batch, gold)
    notes = [*_left_out(is_kept), *_foreign_note([x for x in given.labels if x not in labels])]
    return whole.select(np.flatnonzero(is_kept)), notes


def asking(inquiry: Inquiry, setup: Setup, has_gold: bool) -> Asking:
    own = inquiry.asker.labels
    knows_all = set(own).issuperset(setup.tag_set.labels)

    def labelled(corpus: Corpus) -> Labelled:
        return _weighted(corpus if knows_all else annotated_only_for(corpus, own), setup)

    return Asking(inquiry, labelled, has_gold)


def labeller_predictions(
    asker: Asker, gold: Corpus, labels: Sequence[str], nested: bool
) -> Predictions:
    """With only its student's labels. In a text that it fails on, it finds nothing."""
    found = list[Document]()
    for first in range(0, len(gold.documents), asker.page):
        progress.report("Scoring the labeller", first, len(gold.documents))
        found += asker.label(gold.documents[first : first + asker.page])
    known = (each.with_spans(x for x in each.spans if x.label in labels) for each in found)
    return [(each if nested else each.flattened()[0]).spans for each in known]
