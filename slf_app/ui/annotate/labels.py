"""A project's labels, with their keys and colours."""

from typing import Literal

import streamlit as st

from slf_app.ui import state
from slf_app.ui.annotate import members
from slf_app.ui.messages import announce, explained
from slf_app.workspace.annotating import projects, team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.settings import LABEL_KEYS, Label
from slf_app.workspace.colours import GREY


def _form(annotations: Annotations) -> None:
    labels, colours = annotations.project().labels, state.label_colours()
    with st.form(f"labels {annotations.corpus_id} {labels}", width=640), explained():
        st.caption(
            f"Empty a name to remove its label. Keys may be any of {LABEL_KEYS}. "
            "A colour holds on every page."
        )
        rows = []
        for place, label in enumerate([*labels, Label(name="")]):
            shown: Literal["visible", "collapsed"] = "collapsed" if place else "visible"
            suffix = f"{annotations.corpus_id} {label!r}"
            with st.container(horizontal=True, vertical_alignment="bottom"):
                name = st.text_input(
                    "Name",
                    label.name,
                    placeholder="A new label",
                    key=f"name {suffix}",
                    label_visibility=shown,
                )
                key = st.text_input(
                    "Key", label.key, 1, key=f"key {suffix}", label_visibility=shown, width=80
                )
                colour = st.color_picker(
                    "Colour",
                    colours.get(label.name, GREY),
                    key=f"colour {suffix}",
                    label_visibility=shown,
                    width=60,
                )
            if name.strip():
                changes = {"name": name.strip(), "key": key.strip().lower()}
                rows.append((label.name, label.model_copy(update=changes), colour))
        if st.form_submit_button("Save the labels", type="primary"):
            projects.set_labels(
                annotations, [new for _, new, _ in rows], {old: new.name for old, new, _ in rows}
            )
            state.workspace().set_colours(
                {new.name: colour for old, new, colour in rows if old or colour != GREY}
            )
            announce("The labels are saved.")
            st.rerun()


def show(annotations: Annotations) -> None:
    _form(annotations)
    if not team.is_team(annotations):
        with st.popover("Add an annotator", type="tertiary", icon=":material/person_add:"):
            members.ask_for_another(annotations)
