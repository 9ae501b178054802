"""Public corpora, in one click."""

import streamlit as st

from slf_app.options.training import TrainOptions
from slf_app.ui import actions, state, widgets
from slf_app.ui.messages import announce, explained, plain
from slf_app.workspace import catalogue
from slf_app.workspace.runs import experiments
from slf_app.workspace.runs.records import Inputs
from slf_app.workspace.workspace import Workspace


def _try(workspace: Workspace, entry: catalogue.PublicCorpus, sentences: int) -> list[int]:
    inputs = Inputs.model_validate(catalogue.install(workspace, entry))
    options = TrainOptions(sentences=sentences)
    return experiments.baseline_and_slf(workspace, entry.title, inputs, options)


def _offer(entry: catalogue.PublicCorpus, sentences: int) -> None:
    workspace, trial = state.workspace(), f"Try with {sentences:,} labelled sentences"
    with st.container(border=True), explained(), st.spinner("Downloading"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"**{plain(entry.title)}**  \n:small[{plain(entry.credit)}. Licence: "
                f"{plain(entry.licence)}.]",
                width="stretch",
            )
            added = actions.once("Download", catalogue.install, workspace, entry, about=entry.title)
            tried = actions.once(trial, _try, workspace, entry, sentences, about=entry.title)
        if added or tried:
            announce(f"Added {entry.title}.")
        if added:
            roles = {f"data {role}": added.result.get(role, 0) for role in ("train", "dev", "test")}
            widgets.go(
                "corpora", corpora_section="Your data", corpus=added.result["train"], **roles
            )
        if tried:
            widgets.go("compare", compared=tried.result)


def show() -> None:
    hint = (
        "Trying a corpus trains a baseline and SLF on so many sentences, with the rest as raw text."
    )
    sentences = st.number_input(
        "Labelled sentences", 20, None, 500, 100, help=hint, width=200, key="budget", **widgets.KEPT
    )
    for entry in catalogue.catalogue():
        _offer(entry, sentences)
