"""The latest runs, live."""

import streamlit as st

from slf_app.training.loop import VALIDATION
from slf_app.ui import charts, state, widgets
from slf_app.ui.compare import curve_chart
from slf_app.ui.messages import explained, plain, without_flags
from slf_app.workspace.runs.records import Run

_SHOWN = 6
_BADGES = {
    "queued": "gray",
    "running": "blue",
    "finished": "green",
    "failed": "red",
    "cancelled": "gray",
    "interrupted": "orange",
}


def gain_in_words(run: Run) -> str:
    kept = run.f1(VALIDATION)
    if kept is None:
        return "There was too little labelled data to hold some out, so the run has no score."
    result = f"Held-out {run.measure} is **{100 * kept:.1f}**."
    if not run.options.method_traits.starts_from_labels or len(run.rounds) == 1:
        return result
    before = [each for each in run.rounds if not each.number or each.without_raw_text]
    start = max(each.f1(VALIDATION) or 0 for each in before)
    if kept - start < 0.0005:
        return f"{result} The raw text gained nothing here, so the model does without it."
    return (
        f"{result} The raw text gained **{100 * (kept - start):.1f} points**, from "
        f"{100 * start:.1f} without it."
    )


def _progress(run: Run) -> None:
    left = (
        f", about {run.seconds_left:,.0f} s left"
        if run.seconds_left and run.seconds_left > 3
        else ""
    )
    st.progress(
        min(run.share or 0.0, 1.0),
        plain(f"Round {len(run.rounds)}: {run.activity or 'Starting'}{left}"),
    )


def trouble(run: Run) -> None:
    """Why a run stopped, and the way on."""
    runs = state.workspace().runs
    if run.status != "cancelled":
        st.error(
            plain(without_flags(run.cause or "The run was cut off. Its finished rounds are safe."))
        )
    with st.container(horizontal=True):
        if st.button("Try again" if run.status == "failed" else "Resume", key=f"resume {run.id}"):
            runs.resume(run.id)
            st.rerun()
        with st.popover("Log", key=f"log {run.id}"):
            st.code(runs.log(run.id) or "The log is empty.", language=None, wrap_lines=True)


def _card(run: Run, with_curve: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{plain(run.title)}** :{_BADGES[run.status]}-badge[{run.status}]", width="stretch"
        )
        if run.is_active and st.button("Cancel", key=f"cancel {run.id}", type="tertiary"):
            state.workspace().runs.cancel(run.id)
            st.rerun()
        if run.status == "finished" and st.button(
            "Use the model", key=f"use {run.id}", type="tertiary"
        ):
            widgets.go("models", run=run.id)
    if run.status == "running":
        _progress(run)
    elif run.status == "finished":
        st.write(gain_in_words(run))
    elif not run.is_active:
        trouble(run)
    if with_curve:
        if run.rounds and VALIDATION in run.facts.exams:
            chart = curve_chart.chart([run], curve_chart.View(VALIDATION)).update_layout(
                height=190, showlegend=False, margin_t=10
            )
            charts.show(chart, f"run {run.id}")
        for note in run.facts.notes:
            st.caption(plain(note))


def _cards(was_active: bool) -> None:
    with explained():
        runs = state.workspace().runs.all()
        if was_active != any(run.is_active for run in runs):
            st.rerun()
        if not runs:
            st.info(
                "Runs will appear here. The defaults are the best recipe that we know: "
                "just press Start training."
            )
        running = [run for run in runs if run.status == "running"]
        for place, run in enumerate(
            [*running, *(run for run in reversed(runs) if run not in running)][:_SHOWN]
        ):
            with st.container(border=True):
                _card(run, with_curve=not place)
        if len(runs) > _SHOWN:
            st.caption("The other runs are on the Compare page.")


def show() -> None:
    is_active = any(run.is_active for run in state.workspace().runs.all())
    st.fragment(_cards, run_every=1 if is_active else None)(is_active)
