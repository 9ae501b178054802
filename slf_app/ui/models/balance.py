"""Trading precision for recall."""

import streamlit as st

from slf_app.ui import charts, state
from slf_app.workspace.colours import nth_colour
from slf_app.workspace.runs.records import Run


def show(run: Run) -> None:
    runs = state.workspace().runs
    curve = {each.caution: each for each in run.facts.trade_off}
    if not curve:
        st.info(
            "This needs a finished run that tags spans with a CRF or a network, and that had "
            "held-out data."
        )
        return
    key = f"caution {run.id}"
    st.session_state[key] = caution = run.caution or 0.0
    st.select_slider(
        "From more recall to more precision",
        list(curve),
        format_func="{:+.2f}".format,
        key=key,
        on_change=lambda: runs.set_caution(run.id, st.session_state[key]),
        help="This is added to each word's score for being outside any span.",
    )
    chart = charts.figure("More recall  ←  →  more precision", "Held-out score", 320)
    for number, (measure, column) in enumerate(
        zip(("precision", "recall", "f1"), st.columns(3), strict=True)
    ):
        scores = {each: 100 * getattr(point, measure) for each, point in curve.items()}
        column.metric(
            measure.capitalize(),
            f"{scores[caution]:.1f}",
            f"{scores[caution] - scores[0]:+.1f}" if caution else None,
        )
        chart.add_scatter(
            x=list(scores),
            y=list(scores.values()),
            name=measure.capitalize(),
            line_color=nth_colour(number),
        )
    charts.show(
        chart.add_vline(caution, line={"dash": "dot", "color": "grey"}), "precision and recall"
    )
    st.caption(
        "The setting is saved in the model: "
        "it holds on this page, and in the model, card and predictions that you download."
    )
