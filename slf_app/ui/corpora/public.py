"""Public corpora, in one click."""

import streamlit as st

from slf_app.options.training import TrainOptions
from slf_app.ui import state, widgets
from slf_app.ui.messages import announce, explained, plain
from slf_app.workspace import catalogue
from slf_app.workspace.runs import experiments
from slf_app.workspace.runs.records import Inputs


def _offer(entry: catalogue.PublicCorpus, sentences: int) -> None:
    with st.container(border=True), explained():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{plain(entry.title)}**  \n:small[{plain(entry.credit)}. Licence: "
                f"{plain(entry.licence)}.]",
                width="stretch",
            )
            fetch = st.button("Download", key=f"fetch {entry.title}")
            experiment = st.button(
                f"Try with {sentences:,} labelled sentences", key=f"try {entry.title}"
            )
        if not (fetch or experiment):
            return
        with st.spinner("Downloading"):
            ids = catalogue.install(state.workspace(), entry)
        announce(f"Added {entry.title}.")
        if fetch:
            widgets.go(
                "corpora",
                corpora_section="Your data",
                corpus=ids["train"],
                **{f"data {role}": each for role, each in ids.items()},
            )
        inputs = Inputs.model_validate(ids)
        widgets.go(
            "compare",
            compared=experiments.baseline_and_slf(
                state.workspace(), entry.title, inputs, TrainOptions(sentences=sentences)
            ),
        )


def show() -> None:
    hint = (
        "Trying a corpus trains a baseline and SLF on so many sentences, with the rest as raw text."
    )
    sentences = st.number_input(
        "Labelled sentences", 20, None, 500, 100, help=hint, width=200, key="budget", **widgets.KEPT
    )
    for entry in catalogue.catalogue():
        _offer(entry, sentences)
