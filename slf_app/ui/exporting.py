"""The menu that writes a corpus in any format."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from slf_app.documents.corpus import Corpus, Task
from slf_app.formats.writer import (
    WRITERS,
    Output,
    corpus_to_bytes,
    documents_left_out,
    written_part,
)
from slf_app.tokens.cutting import with_sentences
from slf_app.tokens.schemes import SCHEMES
from slf_app.ui import widgets
from slf_app.ui.messages import counted
from slf_app.workspace.workspace import Workspace


def choose_format(label: str, key: str, usual: str) -> str:
    titles = {each: WRITERS[each].title_to_write for each in [usual, *WRITERS]}
    chosen = widgets.choose(label, titles, key)
    if not WRITERS[chosen].reads_back:
        st.caption("This one is for reading. It lacks the text, so it cannot be imported again.")
    return chosen


def _with_losses_told(corpus: Corpus, output: Output, key: str) -> Output:
    """Says what the format has no room for, and asks about partly annotated documents."""
    if partial := documents_left_out(corpus, output):
        told = st.empty()
        kept = st.checkbox("Write partly annotated documents too", key=f"{key} partial")
        output = replace(output, keep_partial=kept)
        fate = "those will pass for having no spans" if kept else "such documents are left out"
        told.warning(
            f"Partly annotated: {counted(partial, 'document')}. Unlike JSON Lines with text and "
            f"spans, this format cannot mark the unannotated parts, so {fate}."
        )
    written = written_part(corpus, replace(output, keep_partial=True))
    if nested := corpus.label_counts.total() - written.label_counts.total():
        st.warning(f"This format cannot nest spans, so it lacks {counted(nested, 'span')}.")
    return output


def menu(
    load: Callable[[], Corpus], task: Task, name: str, label: str = "Export", key: str = ""
) -> None:
    """`load` is called at the click and outside the script, so the file is as new as the click."""
    key = key or label
    popover = st.popover(label, icon=":material/download:", key=f"{key} menu", on_change="rerun")
    with popover:
        chosen, scheme = choose_format("Format", f"{key} format", "conll"), "iob2"
        if WRITERS[chosen].has_tags and task == "spans":
            schemes = {each: each.upper() for each in SCHEMES}
            scheme = widgets.choose("Tag scheme", schemes, f"{key} scheme")
        output = Output(chosen, scheme)
        if popover.open:
            output = _with_losses_told(load(), output, key)

        def make() -> bytes:
            corpus = load()
            marks = WRITERS[chosen].marks_documents and with_sentences(corpus).has_documents
            return corpus_to_bytes(corpus, replace(output, mark_documents=marks))

        widgets.download("Download", make, name, WRITERS[chosen].suffix, key=f"{key} file")


def corpus_menu(workspace: Workspace, corpus_id: int) -> None:
    """With all that has been accepted by the time of the click, in any tab."""
    menu(
        lambda: workspace.corpora.load(workspace.version(corpus_id).id),
        workspace.corpora.latest(corpus_id).summary.task,
        workspace.corpora.get(corpus_id).name,
    )
