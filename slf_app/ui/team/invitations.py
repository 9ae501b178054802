"""Making and revoking the personal links."""

import streamlit as st

from slf_app.ui import actions, state
from slf_app.ui.messages import announce
from slf_app.ui.team import visitor
from slf_app.workspace import links, team_address
from slf_app.workspace.annotating.answers import OWNER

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


def menu(annotator: int) -> None:
    if team_address.current() is None:
        return
    with st.popover("Link", icon=":material/link:", key=f"link {annotator}"):
        if annotator == OWNER:
            _owners_links()
        else:
            _annotators_link(annotator)
