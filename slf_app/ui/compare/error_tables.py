"""A run's outcomes, broken down in each way that the Errors section offers."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

import numpy as np
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.evaluation.breakdown import ERRORS, Breakdown, by_group, confusion
from slf_app.evaluation.outcomes import outcomes
from slf_app.evaluation.scores import Mention, mentions_of
from slf_app.features.spelling import word_keys
from slf_app.tokens.batch import Batch
from slf_app.training.folds import FOLDS
from slf_app.ui import state
from slf_app.workspace.runs.records import Run

GROUPINGS = {
    "Label": "By label",
    "Length": "By span length",
    "Words": "By how well its words are known",
    "Confusion": "Confusion matrix",
}
_FAMILIARITY = ("Never seen", "Seen only in raw text", "Seen in training")
_LENGTHS = ("1 token", "2 tokens", "3 tokens", "4 tokens or more")


def _token_finder(corpus: Corpus) -> Callable[[Mention], range]:
    """The tokens that a span touches, numbered through the corpus."""
    starts = [
        (number, start)
        for number, document in enumerate(corpus.documents)
        for sentence in document.sentences
        for start in sentence.starts
    ]

    def tokens(mention: Mention) -> range:
        first = max(bisect_right(starts, (mention.document, mention.start)) - 1, 0)
        return range(first, max(bisect_left(starts, (mention.document, mention.end)), first + 1))

    return tokens


def _token_keys(batch: Batch) -> np.ndarray:
    return word_keys(batch.words.types).take(batch.words.ids)


def _familiarity(run: Run, split: str, scored: Corpus) -> list[int]:
    """For each token, its place in _FAMILIARITY."""
    text, keys = state.training_text(run), _token_keys(Batch.of(scored.sentences))
    labelled = _token_keys(text.labelled)
    if run.is_scored_by_folds(split):
        # The scored sentences are the first folds, each tagged by a model of the other folds.
        folds = text.folds.repeat(text.labelled.lengths)
        by_fold = [np.isin(labelled[folds == n], labelled[folds != n]) for n in range(FOLDS)]
        in_training = np.concatenate(by_fold)[: len(keys)]
    else:
        in_training = np.isin(keys, labelled)
    raw = np.concatenate([word_keys(each.words.types) for each in state.raw_batches(run)])
    return np.where(in_training, 2, np.isin(keys, raw)).tolist()


@st.cache_resource(
    show_spinner="Sorting the errors", max_entries=8, hash_funcs=state.BY_CACHED_TEXT
)
def error_table(run: Run, split: str, grouping: str) -> Breakdown:
    corpus = state.gold_set(run, split)
    found = outcomes(mentions_of(corpus), state.predictions(run, split))
    if grouping == "Confusion":
        return confusion(found)
    if grouping == "Label":
        table = by_group(found, lambda each: each.label)
        return dict(sorted(table.items(), key=lambda row: -len(row[1][ERRORS].cases)))
    tokens = _token_finder(corpus)
    if grouping == "Length":
        return by_group(found, lambda each: _LENGTHS[min(len(tokens(each)), len(_LENGTHS)) - 1])
    known = _familiarity(run, split, corpus)
    table = by_group(found, lambda each: _FAMILIARITY[min(known[at] for at in tokens(each))])
    return {name: table[name] for name in _FAMILIARITY if name in table}
