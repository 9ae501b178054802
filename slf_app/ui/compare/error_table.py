"""A row for each gold or predicted span of a run, with what became of it."""

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.evaluation.outcomes import outcomes
from slf_app.evaluation.scores import mentions_of, sentence_numbers
from slf_app.features.spelling import word_keys
from slf_app.tokens.batch import Batch
from slf_app.training.loop import VALIDATION
from slf_app.training.preparation import FOLDS
from slf_app.ui import state
from slf_app.ui.compare.sentences import token_range
from slf_app.workspace.runs.records import Run

NOTHING = "(nothing)"
_FAMILIARITY = ("Never seen", "Seen only in raw text", "Seen in training")
_LENGTHS = ("1 token", "2 tokens", "3 tokens", "4 tokens or more")
_COLUMNS = ["Kind", "Gold", "Predicted", "Length", "Words", "mention"]


def _token_keys(batch: Batch) -> np.ndarray:
    return word_keys(batch.words.types).take(batch.words.ids)


def _familiarity(run: Run, split: str, scored: Batch) -> list[int]:
    """For each token, its place in _FAMILIARITY."""
    text, keys = state.training_text(run), _token_keys(scored)
    labelled = _token_keys(text.labelled)
    if split == VALIDATION and run.inputs.dev is None:
        # The scored sentences are the first folds, each tagged by a model of the other folds.
        folds = text.folds.repeat(text.labelled.lengths)
        by_fold = [np.isin(labelled[folds == n], labelled[folds != n]) for n in range(FOLDS)]
        in_training = np.concatenate(by_fold)[: len(keys)]
    else:
        in_training = np.isin(keys, labelled)
    raw = np.concatenate([word_keys(each.words.types) for each in state.raw_batches(run)])
    return np.where(in_training, 2, np.isin(keys, raw)).tolist()


@st.cache_resource(show_spinner="Sorting the errors", max_entries=6, hash_funcs=state.BY_KEPT_ROUND)
def error_table(run: Run, split: str) -> pd.DataFrame:
    corpus = state.exam(run.facts.exams[split])
    batch = Batch.of(corpus.sentences)
    known, firsts = _familiarity(run, split, batch), batch.bounds.tolist()
    found = outcomes(mentions_of(corpus), state.predictions(run, split))
    mentions = [mention for each in found if (mention := each.gold or each.predicted)]
    numbers, rows = sentence_numbers(corpus, mentions).tolist(), []
    for (kind, *sides), mention, number in zip(found, mentions, numbers, strict=True):
        start, end = token_range(corpus.sentences[number], mention)
        labels = (each.label if each else NOTHING for each in sides)
        length = _LENGTHS[min(end - start, len(_LENGTHS)) - 1]
        least_known = min(known[firsts[number] + start : firsts[number] + end], default=0)
        rows.append((kind, *labels, length, _FAMILIARITY[least_known], mention))
    return pd.DataFrame(rows, columns=_COLUMNS)
