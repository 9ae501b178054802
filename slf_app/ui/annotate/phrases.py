"""Marking every occurrence of a phrase, after a look at them."""

import pandas as pd
import streamlit as st

from slf_app.documents.edits import words_of
from slf_app.errors import quote
from slf_app.raw.shards import digest
from slf_app.ui import actions, widgets
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.workspace.annotating import phrases
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.phrases import Occurrence

_REACH = 8


def _row(occurrence: Occurrence) -> dict[str, object]:
    sentence, span = occurrence.item.sentence, occurrence.span
    first, last = sentence.token_range(span.start, span.end)
    replaced = (f"{words_of(sentence, each)} ({each.label})" for each in occurrence.replaced)
    return {
        "Mark": not occurrence.overrules,
        "Before": " ".join(sentence.tokens[:first][-_REACH:]),
        "Phrase": words_of(sentence, span),
        "After": " ".join(sentence.tokens[last:][:_REACH]),
        "Replaces": ", ".join(replaced),
        "Sentence": occurrence.item.status,
    }


def _offer_undo(annotations: Annotations) -> None:
    if not (marking := phrases.last_marking(annotations)):
        return
    if actions.once(
        plain(f"Undo the marking of {quote(marking.phrase)}"),
        phrases.undo,
        annotations,
        marking,
        about=marking.change,
        icon=":material/undo:",
        help="A sentence that you have edited or accepted since stays as it is.",
    ):
        announce("The marking is undone.")
        st.rerun()


def _offer_marking(annotations: Annotations, phrase: str, found: list[Occurrence]) -> None:
    listed = digest(
        annotations.layer, [(each.item.id, each.item.version, each.span) for each in found]
    )
    frame = pd.DataFrame(map(_row, found))
    edited = st.data_editor(
        frame,
        disabled=frame.columns[1:],
        hide_index=True,
        column_config={"Before": st.column_config.TextColumn(alignment="right")},
        height=min(38 + 35 * len(frame), 360),
        key=f"occurrences {listed}",
    )
    if overruling := sum(each.overrules for each in found):
        st.warning(
            f"{counted(overruling, 'occurrence')} would replace spans that you have accepted, "
            "and so must be ticked one by one."
        )
    chosen = [each for each, wanted in zip(found, edited["Mark"], strict=True) if wanted]
    count = counted(len(chosen), "occurrence")
    marking = (phrases.mark, annotations, phrase, chosen)
    if actions.once(f"Mark {count}", *marking, about=listed, type="primary", disabled=not chosen):
        announce(f"Marked {count}.")
        st.rerun()
    st.caption(
        "A sentence joins the corpus only once you accept it, since the rest of it may hold "
        "spans too."
    )


def show(annotations: Annotations) -> None:
    names = widgets.as_names([each.name for each in annotations.project().labels])
    with st.container(horizontal=True, vertical_alignment="bottom"), explained():
        phrase = widgets.text("Phrase", "phrase", placeholder="Letter case does not matter").strip()
        label = widgets.choose("Label", names, "phrase label", width=240)
        _offer_undo(annotations)
    if not phrase:
        st.info("Type a phrase to see where it occurs, and mark them all at once.")
    elif found := phrases.unmarked(annotations, phrase, label):
        _offer_marking(annotations, phrase, found)
    else:
        st.info("No occurrence is left to mark.")
