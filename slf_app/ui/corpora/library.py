"""The data in the workspace, and what can be done with each piece."""

from pathlib import Path

import pandas as pd
import streamlit as st

from slf_app.training.data import annotated_part
from slf_app.ui import actions, deleting, exporting, state, uploads, widgets
from slf_app.ui.corpora import preview
from slf_app.ui.messages import announce, explained, plain
from slf_app.ui.train import form
from slf_app.workspace.corpora import Entry
from slf_app.workspace.trash import Deletable


def _split(entry: Entry, version_id: int) -> None:
    with st.popover("Split", icon=":material/call_split:", key=f"split {entry.id}"), explained():
        dev, test = (
            st.slider(f"{part} share, %", 0, 45, usual, 5)
            for part, usual in (("Dev", 10), ("Test", 20))
        )
        st.caption("At random, with each document whole in one part. The whole corpus stays too.")
        shares = {"train": 100 - dev - test, "dev": dev, "test": test}
        if done := actions.once(
            "Split it",
            state.workspace().corpora.split,
            entry,
            version_id,
            shares,
            about=entry.id,
            type="primary",
            disabled=not dev + test,
        ):
            announce("Split, and chosen on the Train page.")
            roles = {f"data {role}": done.result.get(role, 0) for role in shares}
            widgets.go("corpora", corpus=done.result["train"], **roles)


def _rename_and_delete(entry: Entry) -> None:
    corpora = state.workspace().corpora
    with st.popover("Rename", icon=":material/edit:"), explained():
        name = st.text_input("New name", entry.name, key=f"rename {entry.id}")
        if actions.once(
            "Rename it", corpora.rename, entry.id, name, about=entry.id, type="primary"
        ):
            st.rerun()
    stays = "The file that you named on disk stays where it is."
    consequence = stays if Path(entry.about.path).is_absolute() else ""
    deleting.button(
        Deletable("corpora", entry.id, entry.name),
        "Its annotations go with it." if entry.is_project else consequence,
    )


def _size(entry: Entry) -> str:
    if entry.kind == "labelled":
        return preview.sizes(state.workspace().version(entry.id).summary)
    return (
        f"{entry.about.size / 1e6:,.1f} MB"
        if entry.about.size > 1e5
        else f"{entry.about.size / 1e3:,.1f} kB"
    )


def _welcome() -> None:
    with st.container(border=True):
        st.subheader("A good tagger from a few labels and a lot of raw text")
        st.write(
            "1. **Add data**: a few hundred labelled sentences, or none yet, and as much raw "
            "text as you have.\n"
            "2. **Annotate** if you need labels, and then **Train**.\n"
            "3. **Compare** runs, see what **Words** learned, and download the tagger from "
            "**Models**."
        )
        with st.container(horizontal=True):
            widgets.offer_example()
            if st.button("Add your own data"):
                widgets.go("corpora", corpora_section="Add data")


def _library(entries: dict[int, Entry]) -> None:
    workspace = state.workspace()
    rows = [(each.name, preview.KINDS[each.kind], _size(each)) for each in entries.values()]
    widgets.table(pd.DataFrame(rows, columns=["Name", "Kind", "Size"]), "library", most_rows=5)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        entry = entries[
            widgets.choose("Look at", {each.id: each.name for each in entries.values()}, "corpus")
        ]
        version = workspace.version(entry.id) if entry.kind == "labelled" else None
        if version:
            if st.button("Train on it", type="primary", key=f"train on {entry.id}"):
                widgets.go("train", **form.for_corpus(entry.id))
            _split(entry, version.id)
            exporting.corpus_menu(workspace, entry.id)
        elif entry.kind == "raw" and st.button(
            "Annotate it", type="primary", key=f"annotate {entry.id}"
        ):
            widgets.go("annotate", project=0, project_raw=entry.id)
        _rename_and_delete(entry)
    if entry.about.credit:
        st.caption(plain(entry.about.credit))
    if uploads.ask_for_moved([entry.id], "library"):
        return
    with explained():
        if version:
            preview.labelled(annotated_part(state.corpus(version.id)), "preview")
        else:
            preview.other(entry.kind, workspace.corpora.file(entry.id))


def show() -> None:
    if entries := {entry.id: entry for entry in state.workspace().corpora.all()}:
        _library(entries)
    else:
        _welcome()
    deleting.list_deleted("corpora")
