"""What bootstrapping added to the training data, and whether it drifted."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from slf_app.ui import charts, state, widgets
from slf_app.ui.messages import counted, plain
from slf_app.workspace.colours import nth_colour
from slf_app.workspace.runs.records import Run

_PAGE, _KEPT_BY_VERSION_2 = 12, 5_000
_WHICH = {"": "All", "no": "The wrong ones", "yes": "The right ones"}


def _why_unchecked(run: Run) -> str:
    if not (run.options.sentences or run.options.documents):
        return (
            "To see how many were right, set “Labelled sentences” on the Train page: "
            "the labels of the rest then check the additions."
        )
    if not len(state.training_text(run).rest):
        return (
            "This run kept the labels of the whole corpus, so none were left to check the "
            "additions. Train with fewer labelled sentences than the corpus has."
        )
    return (
        "None of the additions came from the sentences whose labels were set aside, so none "
        "could be checked. Train without other raw text to have them all checked."
    )


def _drift(run: Run) -> None:
    stages = dict.fromkeys(stage for each in run.rounds for stage in each.checked)
    if not stages:
        st.info(_why_unchecked(run))
        return
    chart = charts.figure("Round", "Share that was right", 240)
    for number, stage in enumerate(stages):
        rounds = {each.number: each.checked[stage] for each in run.rounds if stage in each.checked}
        chart.add_scatter(
            x=list(rounds),
            y=[right / known for right, known in rounds.values()],
            text=[f"{right} of {known}" for right, known in rounds.values()],
            name=stage,
            mode="lines+markers",
            line_color=nth_colour(number),
        )
    chart.update_xaxes(dtick=1 + len(run.rounds) // 8)
    charts.show(
        chart.update_yaxes(range=[0, 1.03], tickformat=".0%").update_layout(showlegend=True),
        "drift",
    )
    st.caption("Among the additions whose true label is known. A falling line is drift.")


def _count(frame: pd.DataFrame, checked: int) -> None:
    right, known = int((frame["Right"] == "yes").sum()), int(frame["Right"].notna().sum())
    share = f" {right:,} of the {known:,} that could be checked were right." * bool(known)
    st.write(f"{counted(len(frame), 'example')} in this round.{share}")
    if len(frame) == _KEPT_BY_VERSION_2 and not 0 < known == checked:
        st.info(
            f"Earlier releases kept only the first {len(frame):,} of a round, so there may have "
            "been more. The chart counts them all."
        )


def show(compared: Sequence[Run]) -> None:
    runs = [
        run for run in compared if run.options.method_traits.adds_examples and len(run.rounds) > 1
    ]
    if not runs:
        st.info(
            "Self-training, co-training and the two-stage method add examples. "
            "None of these runs has added any."
        )
        return
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        number = widgets.number("Round", 1, len(run.rounds) - 1, f"added in {run.id}", width=170)
        which = widgets.choose("Show", _WHICH, "added", width=200)
    _drift(run)
    frame = pd.DataFrame(
        state.workspace().outputs.additions(run.id, number),
        columns=["Stage", "Example", "Label", "Confidence", "Voted for by", "Right"],
    )
    frame["Right"] = frame["Right"].map({True: "yes", False: "no"})
    _count(frame, sum(known for _, known in run.rounds[number].checked.values()))
    frame = frame.sort_values("Stage", kind="stable")[
        ["Example", "Label", "Confidence", "Right", "Voted for by", "Stage"]
    ]
    frame = frame[frame["Right"] == which] if which else frame
    with st.container(horizontal=True, vertical_alignment="center"):
        pages, key = widgets.page_count(frame, _PAGE), f"added {run.id} {number} {which} page"
        page = widgets.number("Page", 1, pages, key, label_visibility="collapsed", width=150)
        st.caption(f"of {pages:,}")
        widgets.download_table(frame, "additions")
    shown = frame[(page - 1) * _PAGE :][:_PAGE].round(2).fillna("")
    st.table(shown.map(plain), hide_index=True)  # a grid would cut the sentences off
