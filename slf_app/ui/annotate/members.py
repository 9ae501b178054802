"""A project's annotators, their links, how their work is shared out, and their guidelines."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from slf_app.errors import quote
from slf_app.ui import actions, exporting, state, widgets
from slf_app.ui.messages import announce, counted, explained, plain
from slf_app.ui.team import visitor
from slf_app.workspace import links, team_address
from slf_app.workspace.annotating import exports, labels, team
from slf_app.workspace.annotating.annotations import Annotations
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.corpora import tidy_name

_JUST_MADE = "link just made"


def _owners_links() -> None:
    database = state.workspace().database
    st.caption(
        "Each start of the app prints another link of yours, and the earlier ones stay good."
    )
    revoking = (links.revoke, database, OWNER, visitor.current().link)
    if actions.once("Revoke my other links", *revoking, disabled=links.count(database, OWNER) < 2):
        announce("Only the link that this browser came in by is left.")
        st.rerun()


def _annotators_link(annotator: int) -> None:
    database = state.workspace().database
    if made := actions.once("Make a new link", links.issue, database, annotator, about=annotator):
        st.session_state[_JUST_MADE] = made.result
    token = st.session_state.get(_JUST_MADE, "")
    holder = links.holder(database, token)
    if holder and holder.annotator == annotator:
        st.code(team_address.link(token), language=None, wrap_lines=True)
        st.caption("Copy it now: it is not stored. Whoever opens it answers under this name.")
    elif links.count(database, annotator):
        st.caption("They have a link. A new one revokes it.")
    else:
        st.caption("They have no link.")
        return
    if actions.once("Revoke the link", links.revoke, database, annotator, about=annotator):
        announce("The link is revoked. Their answers stay.")
        st.rerun()


def _link_menu(annotator: int) -> None:
    if team_address.current() is None:
        return
    with st.popover("Link", icon=":material/link:", key=f"link {annotator}"):
        if annotator == OWNER:
            _owners_links()
        else:
            _annotators_link(annotator)


def ask_for_another(annotations: Annotations) -> None:
    key = f"{annotations.corpus_id} {len(team.members(annotations))}"
    with st.form(f"new annotator {key}", border=False), explained():
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("Annotator's name", key=f"annotator's name {key}", width=260)
            is_asked = st.form_submit_button("Add the annotator")
        if is_asked:
            team.add_member(annotations, name)
            widgets.go("annotate", annotate_section="Team")


def _member(annotations: Annotations, member: team.Member) -> None:
    workspace, about = state.workspace(), (annotations.corpus_id, member.id)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"), explained():
        name = st.text_input(
            "Name",
            member.name,
            key=f"annotator {member[:2]}",
            label_visibility="collapsed",
            width=160,
        )
        if name != member.name and tidy_name(name) != member.name:
            team.rename(workspace.database, member.id, name)
            st.rerun()
        st.caption(f"{member.accepted:,} accepted" + ", and has left" * member.has_left, width=90)
        exporting.menu(
            partial(exports.corpus_of, replace(annotations, annotator=member.id)),
            annotations.project().task,
            f"{workspace.corpora.get(annotations.corpus_id).name}, {member.name}",
            key=f"own work {member.id}",
        )
        _link_menu(member.id)
        if member.id == OWNER or member.has_left:
            return
        with st.popover("Remove", key=f"remove {about}"):
            st.write(
                f"Take {plain(member.name)} off this corpus? Their answers stay, and adding the "
                "name again brings them back."
            )
            removing = (team.remove_member, annotations, member.id)
            if actions.once("Remove them", *removing, about=about, type="primary"):
                st.rerun()


def _sharing(annotations: Annotations) -> None:
    project, form = annotations.project(), actions.StoredForm(f"sharing {annotations.corpus_id}")
    disputed = counted(annotations.settled().counts()["disputed"], "sentence")
    units = {False: "Sentences", True: "Whole documents"}
    chosen = {}

    def ask(name: str, widget: Callable[..., object], title: str, **more: object) -> None:
        key = form.field(name, getattr(project, name), quote(title))
        chosen[name] = widget(title, key=key, **more)

    with st.form(form.key), explained():
        percent = partial(st.number_input, min_value=0, max_value=100, step=10)
        ask("doubled_percent", percent, "Labelled by two annotators, in per cent")
        ask(
            "doubled_unaided",
            st.checkbox,
            "Show that share without suggestions",
            help="Two who see the same suggestions agree more than they would alone.",
        )
        ask(
            "by_document",
            st.radio,
            "Hand out",
            options=list(units),
            format_func=units.get,
            horizontal=True,
        )
        ask(
            "majority_vote",
            st.checkbox,
            "Let a majority vote stand in for a ruling",
            help=f"Otherwise the unsettled ones, now {disputed}, are left out of the corpus. "
            "A span needs more than half the votes: of two annotators, both.",
        )
        if st.form_submit_button("Save how work is shared", type="primary"):
            form.refuse_clashes()
            annotations.update_project(**chosen)
            form.start_afresh()
            announce("Saved.")
            st.rerun()


def _guidelines(annotations: Annotations) -> None:
    project, form = annotations.project(), actions.StoredForm(f"guidelines {annotations.corpus_id}")
    with st.form(form.key), explained():
        key = form.field("overall", project.guidelines, "the guidelines")
        overall = st.text_area("Guidelines for the whole corpus", key=key, height=160)
        by_label = {}
        for label in project.labels:
            key = form.field(str(label.id), label.guideline, f"the guideline of {label.name}")
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(label.name, width=110)
                by_label[label.id] = st.text_area(
                    "Guideline", key=key, label_visibility="collapsed", height=68
                )
        if st.form_submit_button("Save the guidelines", type="primary"):
            form.refuse_clashes()
            labels.set_guidelines(annotations, overall, by_label)
            form.start_afresh()
            announce("The guidelines now stand beside the editor.")
            st.rerun()


def show(annotations: Annotations) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        for member in team.members(annotations):
            _member(annotations, member)
        ask_for_another(annotations)
        _sharing(annotations)
    with right:
        _guidelines(annotations)
