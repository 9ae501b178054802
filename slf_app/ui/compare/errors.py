"""What a run gets wrong. Every figure opens its sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.corpus import concordance
from slf_app.corpus.words import Words
from slf_app.evaluation.outcomes import CORRECT, ERROR_KINDS, outcomes
from slf_app.evaluation.scores import mentions_of, sentence_numbers
from slf_app.features.spelling import word_keys
from slf_app.ui import state, widgets
from slf_app.ui.compare import curves, sentences
from slf_app.workspace.records import Run

_NOTHING = "(nothing)"
_FAMILIARITY = ("Never seen", "Seen only in raw text", "Seen in training")
_LONG = 4
_GROUPINGS = {
    "Label": "By label",
    "Length": "By span length",
    "Words": "By how well its words are known",
    "Confusion": "Confusion matrix",
}


def _familiarity(run: Run, split: str, words: Words, held_out_counts: np.ndarray) -> np.ndarray:
    """For each word, its place in _FAMILIARITY."""
    labelled, rest = state.training_text(run)
    keys, types = (
        word_keys(words),
        [
            rest.words.types,
            *(
                each.words.types
                for each in concordance.batches(state.workspace().runs.raw_text(run))
            ),
        ],
    )
    in_raw = np.isin(keys, np.concatenate([word_keys(each) for each in types]))
    counts = pd.Series(word_keys(labelled.words.types).take(labelled.words.ids)).value_counts()
    seen = counts.reindex(keys, fill_value=0).to_numpy()
    if (
        split != "test" and run.inputs.dev is None
    ):  # the scored sentences are themselves labelled ones
        seen = seen - held_out_counts
    return np.where(seen > 0, 2, in_raw)


@st.cache_resource(show_spinner="Sorting the errors", max_entries=6, hash_funcs=state.BY_KEPT_ROUND)
def _outcomes(run: Run, split: str) -> pd.DataFrame:
    corpus = state.exam(run.facts.exams[split])
    found = outcomes(mentions_of(corpus), state.predictions(run, split))
    mentions = [mention for each in found if (mention := each.gold or each.predicted)]
    tokens = pd.DataFrame(
        [
            (number, token.lower())
            for number, each in enumerate(corpus.sentences)
            for token in each.tokens
        ],
        columns=["sentence", "word"],
    )
    own_counts = tokens.groupby(["sentence", "word"])["word"].transform("size").to_numpy()
    known = _familiarity(run, split, Words.of(tokens["word"].tolist()), own_counts).tolist()
    firsts = np.cumsum([0, *(len(each.tokens) for each in corpus.sentences)]).tolist()
    rows = []
    for (kind, gold, predicted), mention, number in zip(
        found, mentions, sentence_numbers(corpus, mentions).tolist(), strict=True
    ):
        starts = corpus.sentences[number].starts
        first = max(bisect_right(starts, mention.start) - 1, 0)
        length = max(bisect_left(starts, mention.end) - first, 1)
        least_known = min(known[firsts[number] + first : firsts[number] + first + length])
        size = f"{min(length, _LONG)} token" + "s" * (length > 1) + " or more" * (length >= _LONG)
        rows.append(
            (
                kind,
                gold.label if gold else _NOTHING,
                predicted.label if predicted else _NOTHING,
                size,
                _FAMILIARITY[least_known],
                mention,
            )
        )
    return pd.DataFrame(rows, columns=["Kind", "Gold", "Predicted", "Length", "Words", "mention"])


def _scores(found: pd.DataFrame, grouping: str) -> pd.DataFrame:
    gold, predicted = (
        found.loc[found[side] != _NOTHING, side if grouping == "Label" else grouping].value_counts()
        for side in ("Gold", "Predicted")
    )
    kinds = pd.crosstab(_groups(found, grouping), found["Kind"]).reindex(
        index=gold.index.union(predicted.index), columns=[CORRECT, *ERROR_KINDS], fill_value=0
    )
    right = 100 * kinds[CORRECT]
    rates = {
        "F1": 2 * right / gold.add(predicted, fill_value=0),
        "Precision": right / predicted,
        "Recall": right / gold,
    }
    return pd.concat([pd.DataFrame(rates), kinds], axis=1).rename_axis(grouping).reset_index()


def _groups(found: pd.DataFrame, grouping: str) -> pd.Series:
    return (
        found["Gold"].where(found["Gold"] != _NOTHING, found["Predicted"])
        if grouping == "Label"
        else found[grouping]
    )


def _confusion(found: pd.DataFrame, key: str) -> pd.DataFrame:
    matrix = pd.crosstab(found["Gold"], found["Predicted"])
    table = (
        matrix.rename(columns="as {}".format).rename_axis(index="Gold", columns=None).reset_index()
    )
    cell = widgets.table(table, key, clickable=True, most_rows=9)
    widgets.download_table(table, "confusion")
    if cell is None:
        return found[found["Gold"] != found["Predicted"]]
    row = found["Gold"] == matrix.index[cell[0]]
    return found[
        row if cell[1] == "Gold" else row & (found["Predicted"] == cell[1].removeprefix("as "))
    ]


def _breakdown(found: pd.DataFrame, grouping: str, key: str) -> pd.DataFrame:
    table = _scores(found, grouping)
    cell = widgets.table(table, key, clickable=True, most_rows=6)
    with st.container(horizontal=True, vertical_alignment="center"):
        counts = found["Kind"].value_counts()
        kinds = [each for each in ERROR_KINDS if each in counts]
        chosen = st.pills(
            "Kind of error",
            kinds,
            format_func=lambda each: f"{each}: {counts[each]:,}",
            key=f"{key} kind",
            label_visibility="collapsed",
        )
        st.caption("Click any figure to see its sentences.")
        widgets.download_table(table, "errors")
    kind = cell[1] if cell and cell[1] in (CORRECT, *ERROR_KINDS) else chosen
    wanted = found["Kind"] == kind if kind else found["Kind"] != CORRECT
    return found[
        wanted & (_groups(found, grouping) == table[grouping][cell[0]]) if cell else wanted
    ]


def show(compared: Sequence[Run]) -> None:
    if not (runs := curves.scored(compared)):
        return
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        split, grouping = curves.choose_split([run]), widgets.choose("Show", _GROUPINGS, "grouping")
    found, key = _outcomes(run, split), f"errors {run.id} {split} {grouping}"
    if found.empty:
        st.info("The scored sentences hold no spans, and none were predicted.")
        return
    chosen = _confusion(found, key) if grouping == "Confusion" else _breakdown(found, grouping, key)
    sentences.show(chosen["mention"].tolist(), [run], split, "errors")
