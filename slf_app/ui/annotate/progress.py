"""Whether more labelling still pays."""

import pandas as pd
import streamlit as st

from slf_app.evaluation.forecast import CurvePoint, Forecast, forecast
from slf_app.evaluation.scores import Counts
from slf_app.ui import charts, exporting, state, widgets
from slf_app.ui.messages import plain
from slf_app.ui.train import form
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.settings import Project
from slf_app.workspace.colours import nth_colour


def _forecast(curve: list[CurvePoint], project: Project) -> Forecast:
    """A run learns from the scoring sample too."""
    last = curve[-1]
    counts = {
        label.name: last.counts.get(label.name, 0) + last.scores.get(label.name, Counts()).gold
        for label in project.labels
    }
    return forecast(curve, last.learned_from + last.scored_on, counts)


def _chart(curve: list[CurvePoint], ahead: Forecast, measure: str, unit: str) -> None:
    chart = charts.figure(f"{unit} learned from", measure, 320)
    chart.add_scatter(
        x=[each.spans for each in curve],
        y=[100 * each.f1 for each in curve],
        text=[f"{each.learned_from:,} sentences" for each in curve],
        name="Measured",
        mode="lines+markers",
        line_color=nth_colour(0),
    )
    above, below = 100 * (ahead.high - ahead.gain), 100 * (ahead.gain - ahead.low)
    chart.add_scatter(
        x=[ahead.spans, 2 * ahead.spans],
        y=[100 * ahead.f1, 100 * (ahead.f1 + ahead.gain)],
        error_y={"array": [0, above], "arrayminus": [0, below]},
        text=["All of today's labels", "Twice as many"],
        name="Forecast",
        mode="lines+markers",
        line={"color": nth_colour(1), "dash": "dot"},
    )
    charts.show(chart, "learning curve")


@st.fragment(run_every=3)
def _curve(annotations: Annotations) -> None:
    state.assistant(annotations.corpus_id).keep_up()
    curve, project = annotations.learning_curve(), annotations.project()
    if not (curve and curve[-1].spans):
        st.info(
            "One sentence in five is set aside at random for scoring. "
            "The curve appears after about 25."
        )
        return
    measure, unit = ("F1", "Spans") if project.task == "spans" else ("accuracy", "Tokens")
    ahead = _forecast(curve, project)
    _chart(curve, ahead, measure, unit)
    for line in ahead.in_words(project.task):
        st.write(plain(line))
    st.caption(
        f"Every point is scored on the same {curve[-1].scored_on:,} random sentences, which "
        "the suggesting model never learns from."
    )
    rows = [
        (label, spans, None if f1 is None else 100 * f1, "short" * is_short)
        for label, spans, f1, is_short in ahead.labels
    ]
    frame = pd.DataFrame(rows, columns=["Label", unit, "F1", "Examples"])
    widgets.table(frame.astype({"F1": float}), "label standings")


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
