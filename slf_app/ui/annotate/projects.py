"""Choosing what to annotate."""

import streamlit as st

from slf_app.options.reading import ReadOptions
from slf_app.options.training import TrainOptions
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.ui import state, widgets
from slf_app.ui.messages import explained
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.annotations import Annotations, Label, Project

_NEW = 0


def _start(texts: dict[int, str]) -> None:
    workspace = state.workspace()
    with st.container(border=True, width=640), explained():
        raw = widgets.choose(
            "Raw text",
            texts,
            "project_raw",
            help=f"About its first {projects.POOL_SENTENCES:,} sentences can be labelled. "
            "Word vectors come from much more of it.",
        )
        names = st.text_input(
            "Labels, with commas between them",
            placeholder="Person, Place, Organisation",
            key="project labels",
            **widgets.KEPT,
        )
        with st.container(horizontal=True):
            task = widgets.choose("Task", ReadOptions.specs()["task"].choices, "project task")
            splits = widgets.choose(
                "Token style", TrainOptions.specs()["tokens"].choices, "project tokens"
            )
        lists = {each.id: each.name for each in workspace.corpora.all("lists")}
        hint = "Each list suggests the label of its name, or else the first label."
        listed = (
            widgets.choose(
                "Word lists, for the first suggestions",
                {0: "None"} | lists,
                "project lists",
                help=hint,
            )
            if lists
            else 0
        )
        if st.button("Start labelling", type="primary"):
            labels = [
                Label(name=name) for name in dict.fromkeys(map(str.strip, names.split(","))) if name
            ]
            project = Project.model_validate(
                {
                    "task": task,
                    "labels": labels,
                    "tokeniser": Tokeniser.model_validate({"splits": splits}),
                    "raw": raw,
                    "word_lists": listed or None,
                }
            )
            with st.spinner("Cutting the text into sentences"):
                corpus_id = projects.start_project(workspace, f"{texts[raw]}, annotated", project)
            widgets.go(
                "annotate",
                project=corpus_id,
                annotate_section="Label",
                **{"data train": corpus_id, "data raw": [raw]},
            )


def choose() -> Annotations:
    """Ends the page unless a corpus is open for editing."""
    workspace = state.workspace()
    texts = {each.id: each.name for each in workspace.corpora.all("raw")}
    entries = {each.id: each for each in workspace.corpora.all("labelled")}
    if not (texts or entries):
        widgets.dead_end(
            "Add some raw text to label, or a labelled corpus to review.",
            "corpora",
            "Go to Corpora",
        )
    names = {
        **{each.id: each.name for each in reversed(entries.values()) if each.is_project},
        **({_NEW: "Start on a raw text"} if texts else {}),
        **{each.id: each.name for each in entries.values() if not each.is_project},
    }
    chosen = widgets.choose("Corpus", names, "project", label_visibility="collapsed", width=420)
    if chosen == _NEW:
        _start(texts)
        st.stop()
    if not entries[chosen].is_project:
        st.write(
            "Open this corpus to look for likely mistakes and to fix them. "
            "Earlier runs keep the version that they saw."
        )
        if st.button("Open it for review", type="primary"):
            with st.spinner("Opening"):
                projects.open_for_editing(workspace, chosen)
            widgets.go("annotate", annotate_section="Review")
        st.stop()
    return workspace.annotations(chosen)
