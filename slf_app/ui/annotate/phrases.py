"""Marking every occurrence of a phrase, after a look at them."""

import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.ui import widgets
from slf_app.ui.messages import announce, counted
from slf_app.workspace.annotating import projects
from slf_app.workspace.annotating.annotations import Annotations

_REACH = 8


def _in_context(sentence: Sentence, span: TokenSpan) -> tuple[str, str, str]:
    tokens = sentence.tokens
    return (
        " ".join(tokens[: span.start][-_REACH:]),
        sentence.phrase(span),
        " ".join(tokens[span.end :][:_REACH]),
    )


def show(annotations: Annotations) -> None:
    project = annotations.project()
    with st.container(horizontal=True):
        phrase = st.text_input(
            "Phrase", key="phrase", placeholder="Letter case does not matter", **widgets.KEPT
        ).strip()
        label = widgets.choose(
            "Label",
            widgets.as_names([each.name for each in project.labels]),
            "phrase label",
            width=240,
        )
    places = projects.unmarked(annotations, phrase, label) if phrase else []
    places = [
        place for place in places if project.task == "spans" or place[1].end - place[1].start == 1
    ]
    if not places:
        st.info(
            "No occurrence is left to mark."
            if phrase
            else "Type a phrase to see where it occurs, and mark them all at once."
        )
        return
    frame = pd.DataFrame(
        [(True, *_in_context(item.sentence, span), item.status) for item, span in places],
        columns=["Mark", "Before", "Phrase", "After", "Sentence"],
    )
    layout = {"Before": st.column_config.TextColumn(alignment="right")}
    edited = st.data_editor(
        frame,
        disabled=frame.columns[1:],
        hide_index=True,
        column_config=layout,
        height=min(38 + 35 * len(frame), 360),
        key=f"occurrences {phrase} {label} {len(frame)}",
    )
    chosen = [place for place, wanted in zip(places, edited["Mark"], strict=True) if wanted]
    if st.button(f"Mark {counted(len(chosen), 'occurrence')}", type="primary", disabled=not chosen):
        projects.mark(annotations, chosen)
        announce(f"Marked {counted(len(chosen), 'occurrence')}.")
        st.rerun()
    st.caption(
        "A sentence joins the corpus only once you accept it, since the rest of it may hold "
        "spans too."
    )
