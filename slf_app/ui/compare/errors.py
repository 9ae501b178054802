"""What a run gets wrong. Every figure opens its sentences."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
import streamlit as st

from slf_app.evaluation.breakdown import ERRORS, Breakdown
from slf_app.evaluation.outcomes import ERROR_KINDS, Outcome
from slf_app.evaluation.report import seqeval_report
from slf_app.evaluation.scores import mentions_of
from slf_app.ui import state, widgets
from slf_app.ui.compare import curves, sentences
from slf_app.ui.compare.error_tables import GROUPINGS, error_table
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

_BEHIND_A_RATE = {
    "F1": "the errors behind F1",
    "Precision": "the predictions that are wrong",
    "Recall": "the gold spans that were not found",
}


def _frame(table: Breakdown, grouping: str) -> pd.DataFrame:
    heading = "Gold" if grouping == "Confusion" else grouping
    frame = pd.DataFrame(
        {heading: name} | {column: figure.value for column, figure in row.items()}
        for name, row in table.items()
    )
    return frame.astype({rate: float for rate in _BEHIND_A_RATE if rate in frame})


def _opened(table: Breakdown, cell: tuple[int, str] | None) -> tuple[str, Sequence[Outcome]]:
    """What a click has opened: its title, and its cases. A row's name stands for its errors."""
    if cell is None:
        return "All errors", [each for row in table.values() for each in row[ERRORS].cases]
    name = list(table)[cell[0]]
    column = cell[1] if cell[1] in table[name] else ERRORS
    return f"{name}: {_BEHIND_A_RATE.get(column, column)}", table[name][column].cases


def _narrowed(cases: Sequence[Outcome], key: str) -> Sequence[Outcome]:
    counts = Counter(each.kind for each in cases)
    if len(counts) < 2:
        return cases
    kind = st.pills(
        "Kind of error",
        [each for each in ERROR_KINDS if each in counts],
        format_func=lambda each: f"{each}: {counts[each]:,}",
        key=key,
        label_visibility="collapsed",
    )
    return [each for each in cases if kind in (None, each.kind)]


@st.cache_resource(show_spinner=False, max_entries=8, hash_funcs=state.BY_KEPT_ROUND)
def _report(run: Run, split: str) -> str:
    return seqeval_report(mentions_of(state.gold_set(run, split)), state.predictions(run, split))


def _offer_report(run: Run, split: str) -> None:
    popover = st.popover("Report for a paper", type="tertiary", key="report", on_change="rerun")
    if popover.open:
        with popover:
            st.code(report := _report(run, split), language=None)
            st.caption("seqeval's classification report, on exact spans.")
            widgets.download("Download", report.encode, f"{run.name} {split} report", ".txt")


def show(compared: Sequence[Run]) -> None:
    if not (runs := curves.scored(compared)):
        return
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        split, grouping = curves.choose_split([run]), widgets.choose("Show", GROUPINGS, "grouping")
    if not (table := error_table(run, split, grouping)):
        st.info("The scored sentences hold no spans, and none were predicted.")
        return
    frame, key = _frame(table, grouping), f"errors {run.id} {run.kept} {split} {grouping}"
    cell = widgets.table(frame, key, clickable=True, most_rows=7)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("Click a count to see its cases, or a rate to see the errors that lower it.")
        _offer_report(run, split)
        widgets.download_table(frame, "errors")
    title, cases = _opened(table, cell)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(title)}**", width="content")
        cases = _narrowed(cases, f"{key} {cell} kind")
    sentences.show(sorted(each.extent for each in cases), [run], split, "errors")
