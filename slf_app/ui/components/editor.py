"""The annotator, as a component."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import streamlit as st

from slf_app.errors import InputError
from slf_app.ui import state
from slf_app.ui.components.passages import component
from slf_app.ui.messages import plain
from slf_app.workspace.annotating import editing
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.assistant import Advice

Layout = Literal["stream", "list", "document"]
"""A stream's order may change ahead of the user. A list and a document stay as they are."""


def _store(annotations: Annotations, parcel: dict | None) -> None:
    """An event is acknowledged once it is stored or refused. After a failed write
    it comes again."""
    receipts = st.session_state.setdefault("receipts", {})
    for event in map(editing.Event.model_validate, parcel["events"] if parcel else ()):
        assert parcel
        if event.number > receipts.get(parcel["client"], 0):
            try:
                editing.apply(annotations, event)
            except InputError as refusal:
                st.toast(plain(refusal), icon=":material/error:", duration="long")
            receipts[parcel["client"]] = event.number
            st.session_state["last edited"] = event.id


def show(
    annotations: Annotations,
    source: str,
    layout: Layout,
    queue: Callable[[], Sequence[Item]],
    advice: Advice,
    notes: Mapping[int, str] | None = None,
) -> None:
    """When `source` changes the editor starts afresh. `queue` is called after its
    edits are stored."""
    key = f"editor {annotations.corpus_id}"
    _store(annotations, st.session_state.get(key, {}).get("parcel"))
    project = annotations.project()
    edited = annotations.items([st.session_state.get("last edited", 0)])
    data = {
        "source": source,
        "layout": layout,
        "task": project.task,
        "labels": [label.model_dump() for label in project.labels],
        "colours": state.label_colours(),
        "queue": [
            each | {"note": (notes or {}).get(each["id"])}
            for each in editing.shown(annotations, queue(), advice)
        ],
        "focus": editing.shown(annotations, edited, advice),
        "receipts": st.session_state["receipts"],
        "tick": st.session_state.get("editor tick", 0),
    }
    st.session_state["editor tick"] = data["tick"] + 1  # new data wakes the editor, to send again
    component("editor", "outbox", "desk")(key=key, data=data, on_parcel_change=lambda: None)
