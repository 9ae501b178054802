"""What a run gets wrong. Every figure opens its sentences."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from slf_app.evaluation.outcomes import CORRECT, ERROR_KINDS
from slf_app.ui import widgets
from slf_app.ui.compare import curves, sentences
from slf_app.ui.compare.error_table import NOTHING, error_table
from slf_app.workspace.runs.records import Run

_GROUPINGS = {
    "Label": "By label",
    "Length": "By span length",
    "Words": "By how well its words are known",
    "Confusion": "Confusion matrix",
}


def _scores(found: pd.DataFrame, grouping: str) -> pd.DataFrame:
    gold, predicted = (
        found.loc[found[side] != NOTHING, side if grouping == "Label" else grouping].value_counts()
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
    table = pd.concat([pd.DataFrame(rates), kinds], axis=1)
    if grouping == "Label":
        most_errors_first = (-kinds[list(ERROR_KINDS)].sum(axis=1)).sort_values(kind="stable")
        table = table.loc[most_errors_first.index]
    return table.rename_axis(grouping).reset_index()


def _groups(found: pd.DataFrame, grouping: str) -> pd.Series:
    return (
        found["Gold"].where(found["Gold"] != NOTHING, found["Predicted"])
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
    found, key = error_table(run, split), f"errors {run.id} {split} {grouping}"
    if found.empty:
        st.info("The scored sentences hold no spans, and none were predicted.")
        return
    chosen = _confusion(found, key) if grouping == "Confusion" else _breakdown(found, grouping, key)
    sentences.show(chosen["mention"].tolist(), [run], split, "errors")
