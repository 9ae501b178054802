"""Checking a random sample of a model's output."""

from functools import partial

import pandas as pd
import streamlit as st

from slf_app.evaluation.scores import LabelCounts, added
from slf_app.evaluation.significance import Rate
from slf_app.ui import actions, state, widgets
from slf_app.ui.components import editor
from slf_app.ui.messages import counted, explained
from slf_app.workspace.annotating import audits, predictions, queues
from slf_app.workspace.annotating.audits import Audit
from slf_app.workspace.annotating.queues import Pool
from slf_app.workspace.runs.records import Run

_NEW = 0


def _start(run: Run) -> None:
    workspace = state.workspace()
    texts = {each.id: each.name for each in workspace.corpora.all("raw")}
    if not texts:
        widgets.dead_end("Add the raw text that the model is to work on.", "corpora", "Add text")
    st.write(
        "How good is this model on your own text? Correct its output on sentences drawn at "
        "random, and get its precision and recall there, with their intervals."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        raw = widgets.choose("Raw text", texts, "audit text", width=340)
        size = st.number_input("Sentences", 10, 2000, 200, 50, width=160)
        drawing = (audits.start, workspace, run, raw, size)
        with st.spinner("Drawing the sample", show_time=True):
            drawn = actions.once("Draw a sample", *drawing, about=(run.id, raw), type="primary")
    if drawn:
        widgets.go("models", audit=drawn.result)


def _in_words(rate: Rate | None) -> str:
    if rate is None:
        return "–"
    return f"{100 * rate.value:.1f} ({100 * rate.low:.0f} to {100 * rate.high:.0f})"


def _findings(scores: list[LabelCounts]) -> pd.DataFrame:
    by_label = [(label, audits.finding(scores, label)) for label in added(scores)]
    return pd.DataFrame(
        {
            "Label": label,
            "Precision (95% interval)": _in_words(found.precision),
            "Recall (95% interval)": _in_words(found.recall),
            "Right": found.counts.correct,
            "Wrong": found.counts.predicted - found.counts.correct,
            "Missed": found.counts.gold - found.counts.correct,
        }
        for label, found in [("All labels", audits.finding(scores)), *by_label]
    )


def _results(audit: Audit) -> None:
    scores = audits.checked(state.workspace(), audit)
    counts = state.workspace().annotations(audit.corpus_id).counts()
    st.caption(
        f"**{len(scores):,} of {audit.size:,} checked** · drawn from "
        f"{counted(audit.population, 'sentence')} · recall is only as true as your search for "
        "what the model missed"
    )
    if set_aside := counts["skipped"] + counts["flagged"]:
        st.warning(
            f"Skipped or flagged, and so not counted: {counted(set_aside, 'sentence')}. If those "
            "are the hard ones, the figures are too high. Finish them under Annotate, Review."
        )
    if scores:
        frame = _findings(scores)
        widgets.table(frame, "audit findings")
        widgets.download_table(frame, audit.name)


@st.fragment(run_every=3)
def _desk(audit: Audit) -> None:
    with explained():
        annotations = state.workspace().annotations(audit.corpus_id)
        queue = partial(queues.sentences, annotations, "audit", Pool.in_order)
        editor.show(
            annotations, "audit", "stream", queue, partial(predictions.suggest, annotations)
        )
        _results(audit)


def show(run: Run) -> None:
    drawn = {each.corpus_id: each for each in audits.of_run(state.workspace(), run.id)}
    names = {each.corpus_id: each.name for each in drawn.values()} | {_NEW: "A new sample"}
    chosen = (
        widgets.choose("Audit", names, "audit", label_visibility="collapsed", width=520)
        if drawn
        else _NEW
    )
    with explained():
        if chosen == _NEW:
            _start(run)
        else:
            _desk(drawn[chosen])
