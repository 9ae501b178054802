"""Whether more labelling still pays."""

import streamlit as st

from slf_app.ui import charts, exporting, state, widgets
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.colours import nth_colour

_WORTHWHILE_POINTS = 1.5
_ENOUGH_SCORED = 40


def _advice(curve: list[tuple[int, int, float]]) -> str:
    middle, last = curve[(len(curve) - 1) // 2], curve[-1]
    gain = 100 * (last[2] - middle[2])
    trend = (
        f"Going from {middle[0]:,} to {last[0]:,} sentences changed the score by "
        f"**{gain:+.1f} points**."
    )
    if last[1] < _ENOUGH_SCORED:
        return f"{trend} With only {last[1]} sentences to score on, that is still a rough guess."
    return f"{trend} " + (
        "More labelling should still pay."
        if gain > _WORTHWHILE_POINTS
        else "More labelling pays little now: a review may gain more."
    )


@st.fragment(run_every=3)
def _curve(annotations: Annotations) -> None:
    state.assistant(annotations.corpus_id).keep_up()
    if not (curve := annotations.learning_curve()):
        st.info(
            "One sentence in five is set aside at random for scoring. "
            "The curve appears after about 25."
        )
        return
    chart = charts.figure(
        "Sentences learned from",
        "Held-out F1" if annotations.project().task == "spans" else "Held-out accuracy",
        320,
    )
    chart.add_scatter(
        x=[each[0] for each in curve],
        y=[100 * each[2] for each in curve],
        mode="lines+markers",
        line_color=nth_colour(0),
    )
    charts.show(chart, "learning curve")
    st.write(_advice(curve))
    st.caption(
        f"Every point is scored on the same {curve[-1][1]:,} random sentences, which the "
        "suggesting model never learns from."
    )


def show(annotations: Annotations) -> None:
    workspace, counts = state.workspace(), annotations.counts()
    with st.container(horizontal=True, vertical_alignment="center"):
        for status in ("accepted", "flagged", "skipped"):
            st.metric(status.capitalize(), f"{counts[status]:,}")
        if st.button("Train on it", type="primary", disabled=not counts["accepted"]):
            texts = [
                each.id
                for each in workspace.corpora.all("raw")
                if each.id == annotations.project().raw
            ]
            widgets.go(
                "train",
                **{"data train": annotations.corpus_id} | ({"data raw": texts} if texts else {}),
            )
        exporting.corpus_menu(workspace, annotations.corpus_id)
    _curve(annotations)
