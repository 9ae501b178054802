"""The data in the workspace, and what can be done with each piece."""

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.documents.splits import split
from slf_app.errors import InputError
from slf_app.formats.writer import WRITERS, Output, corpus_to_bytes
from slf_app.tokens.schemes import SCHEMES
from slf_app.ui import state, widgets
from slf_app.ui.corpora import preview
from slf_app.ui.messages import announce, explained, plain
from slf_app.workspace.corpora import Entry


def export(corpus: Corpus, name: str, label: str = "Export", usual: str = "conll") -> None:
    with st.popover(label, icon=":material/download:"):
        titles = {each: WRITERS[each].title for each in [usual, *WRITERS]}
        chosen = widgets.choose("Format", titles, f"{label} format")
        has_tags = chosen in ("conll", "huggingface", "csv") and corpus.task == "spans"
        scheme = (
            widgets.choose(
                "Tag scheme", {each: each.upper() for each in SCHEMES}, f"{label} scheme"
            )
            if has_tags
            else "iob2"
        )
        output = Output(chosen, scheme, mark_documents=corpus.has_documents)
        widgets.download(
            "Download",
            lambda: corpus_to_bytes(corpus, output),
            name,
            WRITERS[chosen].suffix,
            key=f"{label} file",
        )


def _split(entry: Entry, corpus: Corpus) -> None:
    with st.popover("Split", icon=":material/call_split:"), explained():
        dev, test = (
            st.slider(f"{part} share, %", 0, 45, usual, 5)
            for part, usual in (("Dev", 10), ("Test", 20))
        )
        st.caption(
            "At random, and by document where there are 20 or more. The whole corpus stays too."
        )
        if st.button("Split it", type="primary", disabled=not dev + test):
            shares = {
                name: share
                for name, share in (("train", 100 - dev - test), ("dev", dev), ("test", test))
                if share
            }
            parts = dict(zip(shares, split(corpus, list(shares.values())), strict=True))
            if not all(part.sentences for part in parts.values()):
                raise InputError(
                    "The corpus is too small for these shares: one part would be empty."
                )
            ids = state.workspace().corpora.add(
                {f"{entry.name}, {name}": part for name, part in parts.items()}, entry.about.credit
            )
            announce("Split, and chosen on the Train page.")
            widgets.go(
                "corpora",
                corpus=ids[0],
                **{f"data {role}": each for role, each in zip(parts, ids, strict=True)},
            )


def _rename_and_delete(entry: Entry) -> None:
    corpora = state.workspace().corpora
    with st.popover("Rename", icon=":material/edit:"), explained():
        name = st.text_input("New name", entry.name, key=f"rename {entry.id}")
        if st.button("Rename it", type="primary"):
            corpora.rename(entry.id, name)
            st.rerun()
    with st.popover("Delete", icon=":material/delete:", key=f"delete {entry.id}"), explained():
        st.write("Its annotations go with it. A file that you named on disk stays where it is.")
        if st.button("Delete it", type="primary"):
            corpora.delete(entry.id)
            announce(f"Deleted {entry.name}.")
            st.rerun()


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


def show() -> None:
    workspace = state.workspace()
    entries = {entry.id: entry for entry in workspace.corpora.all()}
    if not entries:
        _welcome()
        return
    rows = [(each.name, preview.KINDS[each.kind], _size(each)) for each in entries.values()]
    widgets.table(pd.DataFrame(rows, columns=["Name", "Kind", "Size"]), "library", most_rows=5)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        entry = entries[
            widgets.choose("Look at", {each.id: each.name for each in entries.values()}, "corpus")
        ]
        corpus = state.corpus(workspace.version(entry.id).id) if entry.kind == "labelled" else None
        if corpus:
            if st.button("Train on it", type="primary"):
                widgets.go("train", **{"data train": entry.id})
            _split(entry, corpus)
            export(corpus, entry.name)
        elif entry.kind == "raw" and st.button("Annotate it", type="primary"):
            widgets.go("annotate", project=0, project_raw=entry.id)
        _rename_and_delete(entry)
    if entry.about.credit:
        st.caption(plain(entry.about.credit))
    with explained():
        if corpus:
            preview.labelled(corpus, "preview")
        else:
            preview.other(entry.kind, workspace.corpora.file(entry.id))
