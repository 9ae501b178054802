"""The section with the curves, and its choices."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from slf_app.training.data import TEST, VALIDATION
from slf_app.training.scoring import MAIN
from slf_app.ui import charts, widgets
from slf_app.ui.compare.curve_chart import (
    ALL_LABELS,
    AXES,
    CurveView,
    chart,
    labels_of,
    lines_of,
    repeats,
)
from slf_app.ui.messages import plain
from slf_app.ui.train import queue
from slf_app.workspace.runs.records import Run

_SPLITS = {VALIDATION: "Held-out data", TEST: "Test set"}
_PARTS = {
    MAIN: "Whole model",
    "detection": "Finding spans",
    "classification": "Classifying true spans",
}


def choose_split(runs: Sequence[Run]) -> str:
    return widgets.choose(
        "Scored on",
        {
            each: name
            for each, name in _SPLITS.items()
            if any(each in run.facts.gold_sets for run in runs)
        },
        "split",
    )


def warn_if_unlike(runs: Sequence[Run], split: str) -> bool:
    gold_sets = {
        frozenset(run.facts.gold_sets[split] for run in group)
        for group in repeats([run for run in runs if split in run.facts.gold_sets])
    }
    if unlike := any(
        not (first <= second or second <= first) for first in gold_sets for second in gold_sets
    ):
        st.warning(
            "These runs were scored on different sentences, so their scores cannot be ranked "
            "against each other.",
            icon=":material/warning:",
        )
    return unlike


def scored(runs: Sequence[Run]) -> list[Run]:
    """Those that have scores to show. If there are none, it says why."""
    found = [run for run in runs if run.kept is not None and run.facts.gold_sets]
    if not found and any(run.is_active for run in runs):
        queue.await_first_round()
    elif not found:
        st.info("None of these runs has a score. The Runs section says why.")
    return found


def _view(runs: Sequence[Run]) -> CurveView:
    with st.container(horizontal=True):
        split = choose_split(runs)
        series = {name for run in runs for name in run.rounds[-1].series.get(split, ())}
        parts = {
            each: title
            for each, title in _PARTS.items()
            if any(name.startswith(each) for name in series)
        }
        part = widgets.choose("Stage", parts, "part") if len(parts) > 1 else MAIN
        labels = sorted({label for run in runs for label in labels_of(run, split, part)})
        measures = {
            "f1": runs[0].measure.capitalize(),
            "precision": "Precision",
            "recall": "Recall",
        }
        return CurveView(
            split,
            widgets.choose("Measure", measures, "measure"),
            widgets.choose("Against", AXES, "axis"),
            widgets.choose(
                "Label", {ALL_LABELS: "All labels"} | widgets.as_names(labels), "curve label"
            ),
            part,
        )


def show(compared: Sequence[Run]) -> None:
    if not (runs := scored(compared)):
        return
    view = _view(runs)
    warn_if_unlike(runs, view.split)
    charts.show(figure := chart(runs, view), "curves")
    rows = [(line.name, *point) for line in lines_of(runs, view) for point in line.points.tolist()]
    drawn = {run.id for line in lines_of(runs, view) for run in line.group}
    if left_out := [f"“{run.title}”" for run in runs if run.id not in drawn]:
        st.caption(plain(f"Not drawn, for lack of such a score: {', '.join(left_out)}."))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "★ marks the round that was kept, chosen on held-out data. "
            "A band runs from the worst seed to the best."
        )
        charts.download_figure(figure, "curves")
        widgets.download_table(
            pd.DataFrame(rows, columns=["Run", AXES[view.axis], "Mean", "Lowest", "Highest"]),
            "curves",
        )
