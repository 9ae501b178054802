"""Labelling sentence after sentence."""

from collections.abc import Callable, Sequence

import streamlit as st

from slf_app.ui import state, widgets
from slf_app.ui.components import editor
from slf_app.ui.messages import counted, explained, plain
from slf_app.workspace.annotating import editing
from slf_app.workspace.annotating.annotations import Annotations, Item

_ORDERS = {
    "instructive": "Sentences that teach most",
    "random": "Random sentences",
    "ordered": "In order",
    "search": "By search",
    "document": "A whole document",
}
_LONGEST_DOCUMENT = 500


def _standing(annotations: Annotations, learned: int) -> str:
    assistant = state.assistant(annotations.corpus_id)
    counts = annotations.counts()
    curve = annotations.learning_curve()
    model = (
        f"the model has learned from {counted(learned, 'sentence')}"
        if learned
        else "the model starts after about ten sentences"
    )
    score = f" · held-out score {100 * curve[-1][2]:.0f}" if curve else ""
    busy = " · :material/progress_activity: learning" * assistant.is_learning
    return (
        f"**{counts['accepted']:,} accepted** · {counts['new']:,} to go · {model}{score}{busy} "
        f"{plain(assistant.trouble)}"
    )


@st.fragment(run_every=1.5)
def _desk(
    annotations: Annotations,
    source: str,
    layout: editor.Layout,
    queue: Callable[[], Sequence[Item]],
) -> None:
    assistant = state.assistant(annotations.corpus_id)
    advice = assistant.advice  # read once: the caption must speak of the editor's own model
    place, trouble = st.container(), st.container()
    with trouble, explained():
        with place:
            editor.show(annotations, source, layout, queue, advice)
        assistant.keep_up()
        st.caption(_standing(annotations, advice.sentences))


def show(annotations: Annotations) -> None:
    assistant = state.assistant(annotations.corpus_id)
    with st.container(horizontal=True):
        order = widgets.choose("Next", _ORDERS, "order", label_visibility="collapsed", width=260)
        text, document = "", 0
        if order == "search":
            text = st.text_input(
                "Search",
                key="sought",
                placeholder="A word or phrase",
                label_visibility="collapsed",
                **widgets.KEPT,
            )
        if order == "document":
            names = dict(enumerate(annotations.document_names()))
            document = widgets.choose(
                "Document", names, f"document {annotations.corpus_id}", label_visibility="collapsed"
            )
    queues: dict[str, Callable[[], Sequence[Item]]] = {
        "instructive": lambda: editing.next_items(annotations, assistant.advice),
        "random": lambda: editing.next_items(annotations, None),
        "ordered": lambda: annotations.with_status("new", editing.AHEAD),
        "search": lambda: annotations.containing(text, "new", editing.AHEAD),
        "document": lambda: annotations.of_document(document, _LONGEST_DOCUMENT),
    }
    _desk(
        annotations,
        f"{order} {text} {document}",
        "document" if order == "document" else "stream",
        queues[order],
    )
