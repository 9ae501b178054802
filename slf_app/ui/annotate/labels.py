"""A project's labels, with their keys and colours."""

from typing import Literal, NamedTuple

import streamlit as st

from slf_app.errors import quote
from slf_app.ui import actions, address, state, widgets
from slf_app.ui.annotate import labelling, members
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.workspace.annotating import labels, questions, team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.settings import LABEL_KEYS, Label
from slf_app.workspace.colours import GREY


class _Typed(NamedTuple):
    label: Label
    colour: str


def _typed_row(form: actions.StoredForm, label: Label, colour: str, is_first: bool) -> _Typed:
    shown: Literal["visible", "collapsed"] = "visible" if is_first else "collapsed"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name",
            placeholder="A new label",
            key=form.field(f"name {label.id}", label.name, "a label's name"),
            label_visibility=shown,
        )
        key = st.text_input(
            "Key",
            max_chars=1,
            key=form.field(f"key {label.id}", label.key, f"the key of {label.name}"),
            label_visibility=shown,
            width=80,
        )
        colour = st.color_picker(
            "Colour",
            key=form.field(f"colour {label.id}", colour, f"the colour of {label.name}"),
            label_visibility=shown,
            width=60,
        )
    return _Typed(
        label.model_copy(update={"name": name.strip(), "key": key.strip().lower()}), colour
    )


def _save(annotations: Annotations, rows: list[_Typed], may_merge: bool = False) -> None:
    labels.save(annotations, [each.label for each in rows], may_merge)
    kept = {each.id for each in annotations.project().labels}
    state.workspace().set_colours(
        {
            label.name: colour
            for label, colour in rows
            if label.id in kept or (not label.id and colour != GREY)
        }
    )


@st.dialog("Merge labels?")
def _ask_about_merging(
    annotations: Annotations, form: actions.StoredForm, rows: list[_Typed]
) -> None:
    for name, group in labels.merges(annotations.project(), [each.label for each in rows]).items():
        parts = " and ".join(quote(each.name) for each in group)
        st.write(plain(f"{parts} would become one label, {quote(name)}, with the spans of each."))
    st.caption("You can undo this. Sentences that are answered meanwhile keep the merged label.")
    buttons = st.container(horizontal=True)
    with explained(), buttons:
        if actions.once("Merge them", _save, annotations, rows, True, type="primary"):
            form.start_afresh()
            announce("The labels are merged.")
            st.rerun()
    if buttons.button("Cancel"):
        st.rerun()


def _form(annotations: Annotations) -> None:
    project, colours = annotations.project(), state.label_colours()
    form = actions.StoredForm(f"labels {annotations.corpus_id}")
    with st.form(form.key, width=640):
        st.caption(
            f"Empty a name to remove its label. Keys may be any of {LABEL_KEYS}. "
            "A colour holds on every page."
        )
        rows = [
            _typed_row(form, label, colours.get(label.name, GREY), not place)
            for place, label in enumerate([*project.labels, Label(name="")])
        ]
        is_saved = st.form_submit_button("Save the labels", type="primary")
    rows = [each for each in rows if each.label.name]
    if not is_saved:
        return
    with explained():
        form.refuse_clashes()
        if labels.merges(project, [each.label for each in rows]):
            _ask_about_merging(annotations, form, rows)
        else:
            _save(annotations, rows)
            form.start_afresh()
            announce("The labels are saved.")
            st.rerun()


def _offer_undo(annotations: Annotations, change_id: int, before: list[Label]) -> None:
    hint = plain(f"Back to {', '.join(each.name for each in before[:20])}")
    undoing = (labels.undo, annotations, change_id)
    with explained():
        if actions.once(
            "Undo the last change", *undoing, about=change_id, icon=":material/undo:", help=hint
        ):
            announce("The labels are as they were.")
            st.rerun()


def _offer_passes(annotations: Annotations) -> None:
    ids = annotations.project().label_ids()
    for name, count in questions.later_labels(questions.answering(annotations)).items():
        with st.container(horizontal=True, vertical_alignment="center", width=640):
            sentences = counted(count, "accepted sentence")
            st.info(plain(f"{quote(name)} is unknown in {sentences}: nobody has looked for it."))
            if st.button("Go over them", key=f"go over {ids[name]}"):
                order = labelling.later_label_order(ids[name])
                widgets.go("annotate", annotate_section="Label", order=order)


NESTING = "Spans may lie inside or overlap each other"


def _nesting(annotations: Annotations) -> None:
    key = f"nests {annotations.corpus_id}"

    def store() -> None:
        with explained():
            labels.set_nesting(annotations, st.session_state[key])

    address.hold(key, annotations.project().nests)
    st.toggle(NESTING, key=key, on_change=store)


def show(annotations: Annotations) -> None:
    last = labels.last_change(annotations)
    _offer_passes(annotations)
    if annotations.project().task == "spans":
        _nesting(annotations)
    _form(annotations)
    if last:
        _offer_undo(annotations, *last)
    if not team.is_team(annotations):
        with st.popover("Add an annotator", type="tertiary", icon=":material/person_add:"):
            members.ask_for_another(annotations)
