"""The latest runs, live."""

import streamlit as st

from slf_app.errors import InputError
from slf_app.training.data import TEST, VALIDATION
from slf_app.ui import actions, charts, state, uploads, widgets
from slf_app.ui.compare import curve_chart
from slf_app.ui.messages import explained, plain, without_flags
from slf_app.ui.train.effort import duration
from slf_app.workspace.runs import store
from slf_app.workspace.runs.records import Run
from slf_app.workspace.warming import KERNELS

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
    if run.has_no_true_score:
        return "It learned from a model's labels, and has **no true score** until it is audited."
    if kept is None and not run.inputs.train:
        return "It learned from a model's labels alone."
    if kept is None:
        why = "“Held-out folds” is 0" if run.options.folds == 0 else "there were too few sentences"
        return f"Nothing was held out for scoring, since {why}."
    result = f"Held-out {run.measure} is **{100 * kept:.1f}**."
    if run.baseline is None or run.kept is None:
        return result
    start = run.baseline.f1(VALIDATION) or 0
    if run.rounds[run.kept].taught:
        return f"{result} Teaching {_gain(start, kept, run.facts.gain_interval)}"
    if kept <= start:
        return f"{result} The raw text gained nothing here, so the model does without it."
    return f"{result} The raw text {_gain(start, kept, run.facts.gain_interval)}"


def left_out_in_words(run: Run) -> str:
    """To follow a flat run's scores."""
    unscored = ("silver", "training") if run.inputs.dev else ("silver",)
    counts = [
        f"{count:,} of the {name} data"
        for name, count in run.facts.spans_left_out.items()
        if name not in unscored
    ]
    words = " The model is flat, so its scores leave out spans that overlap a longer one: "
    return f"{words}{' and '.join(counts)}." * bool(counts)


def _gain(start: float, kept: float, interval: tuple[float, float] | None) -> str:
    gain = round(100 * kept, 1) - round(100 * start, 1)  # so that the figures shown add up
    words = f"gained **{gain:.1f} points**, from {100 * start:.1f} without it"
    if interval is None:
        return f"{words}. This run is too old to say whether that could be chance."
    low, high = interval
    doubt = " That could be chance." * (low <= 0)
    return f"{words} (95% interval {100 * low:+.1f} to {100 * high:+.1f}).{doubt}"


def _progress(run: Run) -> None:
    seconds = run.seconds_left or 0
    left = f", about {duration(seconds)} left" if seconds > 3 else ""
    st.progress(
        min(run.share or 0.0, 1.0),
        plain(f"Round {len(run.rounds)}: {run.activity or 'Starting'}{left}"),
    )


@st.fragment(run_every=1)
def await_first_round() -> None:
    compiling = " The very first takes longer, while the taggers are compiled for this computer."
    st.info("Waiting for the first round." + compiling * (state.warm_up().step == KERNELS))
    with explained():
        for run in state.workspace().runs.all():
            if run.status == "running":
                _progress(run)


def _obstacle(run: Run) -> str | None:
    try:
        store.check_inputs(state.workspace().corpora, run)
    except InputError as error:
        return str(error)
    return None


def trouble(run: Run) -> None:
    """Why a run stopped, and the way on."""
    if uploads.ask_for_moved(run.inputs.raw, f"run {run.id}"):
        return
    runs, obstacle = state.workspace().runs, _obstacle(run)
    if obstacle:
        st.warning(plain(obstacle))
    elif run.status != "cancelled":
        st.error(
            plain(without_flags(run.cause or "The run was cut off. Its finished rounds are safe."))
        )
    with st.container(horizontal=True):
        if obstacle:
            again = (run.name, run.options, run.inputs)
            done = actions.once("Start afresh", runs.add, *again, about=run.id) is not None
        else:
            label = "Try again" if run.status == "failed" else "Resume"
            done = actions.once(label, runs.resume, run.id, about=run.id) is not None
        if done:
            st.rerun()
        with st.popover("Log", key=f"log {run.id}"):
            st.code(runs.log(run.id) or "The log is empty.", language=None, wrap_lines=True)


def notes(run: Run, lesser_ones: bool = True) -> None:
    warnings = [each.in_words() for each in run.facts.overlaps if each.is_large]
    for note in run.facts.notes:
        if note in warnings:
            st.warning(plain(note))
        elif lesser_ones:
            st.caption(plain(note))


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
        is_unchecked = run.status == "finished" and run.has_no_true_score
        if is_unchecked and st.button("Audit it", key=f"audit {run.id}", type="tertiary"):
            widgets.go("models", run=run.id, models_section="Audit")
    if run.status == "running":
        _progress(run)
    elif run.status == "finished":
        test = run.f1(TEST)
        on_test = "" if test is None else f" Test {run.measure} is **{100 * test:.1f}**."
        st.write(gain_in_words(run) + on_test + left_out_in_words(run))
    elif not run.is_active:
        trouble(run)
    if with_curve and run.rounds and VALIDATION in run.facts.gold_sets:
        chart = curve_chart.chart([run], curve_chart.CurveView(VALIDATION))
        charts.show(chart.update_layout(height=190, showlegend=False, margin_t=10), f"run {run.id}")
    notes(run, with_curve)


def _cards(was_active: bool) -> None:
    actions.note_arrival()  # a fragment's own reruns pass the shell by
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
