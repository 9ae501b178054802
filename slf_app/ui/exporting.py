"""The menu that writes a corpus in any format."""

from collections.abc import Callable

import streamlit as st

from slf_app.documents.corpus import Corpus, Task
from slf_app.formats.writer import WRITERS, Output, corpus_to_bytes
from slf_app.tokens.schemes import SCHEMES
from slf_app.ui import widgets
from slf_app.workspace.workspace import Workspace


def choose_format(label: str, key: str, usual: str) -> str:
    titles = {each: WRITERS[each].title_to_write for each in [usual, *WRITERS]}
    chosen = widgets.choose(label, titles, key)
    if not WRITERS[chosen].reads_back:
        st.caption("This one is for reading. It lacks the text, so it cannot be imported again.")
    return chosen


def menu(
    load: Callable[[], Corpus], task: Task, name: str, label: str = "Export", key: str = ""
) -> None:
    """`load` is called at the click and outside the script, so the file is as new as the click."""
    key = key or label
    with st.popover(label, icon=":material/download:", key=f"{key} menu"):
        chosen, scheme = choose_format("Format", f"{key} format", "conll"), "iob2"
        if WRITERS[chosen].has_tags and task == "spans":
            schemes = {each: each.upper() for each in SCHEMES}
            scheme = widgets.choose("Tag scheme", schemes, f"{key} scheme")

        def make() -> bytes:
            corpus = load()
            return corpus_to_bytes(
                corpus, Output(chosen, scheme, mark_documents=corpus.has_documents)
            )

        widgets.download("Download", make, name, WRITERS[chosen].suffix, key=f"{key} file")


def corpus_menu(workspace: Workspace, corpus_id: int) -> None:
    """With all that has been accepted by the time of the click, in any tab."""
    menu(
        lambda: workspace.corpora.load(workspace.version(corpus_id).id),
        workspace.corpora.latest(corpus_id).summary.task,
        workspace.corpora.get(corpus_id).name,
    )
