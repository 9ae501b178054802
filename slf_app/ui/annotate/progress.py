"""Whether more labelling still pays."""

import streamlit as st

from slf_app.ui import charts, exporting, state, widgets
from slf_app.ui.train import form
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import Annotations, CurvePoint
from slf_app.workspace.colours import nth_colour

_WORTHWHILE_POINTS = 1.5
_ENOUGH_SCORED = 40


def _advice(curve: list[CurvePoint]) -> str:
    middle, last = curve[(len(curve) - 1) // 2], curve[-1]
    gain = 100 * (last.f1 - middle.f1)
    trend = (
        f"Going from {middle.learned_from:,} to {last.learned_from:,} sentences changed the score "
        f"by **{gain:+.1f} points**."
    )
    if last.scored_on < _ENOUGH_SCORED:
        return f"{trend} With only {last.scored_on} sentences to score on, that is a rough guess."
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
        "F1" if annotations.project().task == "spans" else "Accuracy",
        320,
    )
    chart.add_scatter(
        x=[each.learned_from for each in curve],
        y=[100 * each.f1 for each in curve],
        mode="lines+markers",
        line_color=nth_colour(0),
    )
    charts.show(chart, "learning curve")
    st.write(_advice(curve))
    st.caption(
        f"Every point is scored on the same {curve[-1].scored_on:,} random sentences, which "
        "the suggesting model never learns from."
    )


def _counts(annotations: Annotations) -> dict[str, int]:
    if not team.is_team(annotations):
        counts = annotations.counts()
        return {each.capitalize(): counts[each] for each in ("accepted", "flagged", "skipped")}
    counts = annotations.settled().counts()
    fate = "by vote" if annotations.project().majority_vote else "left out"
    return {
        "Accepted": counts["accepted"],
        f"Unsettled, {fate}": counts["disputed"],
        "Flagged": counts["flagged"],
    }


def show(annotations: Annotations) -> None:
    workspace, counts, corpus_id = state.workspace(), _counts(annotations), annotations.corpus_id
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, count in counts.items():
            st.metric(name, f"{count:,}")
        if st.button(
            "Train on it", key=f"train {corpus_id}", type="primary", disabled=not counts["Accepted"]
        ):
            widgets.go("train", **form.for_corpus(corpus_id))
        exporting.corpus_menu(workspace, corpus_id)
    _curve(annotations)
