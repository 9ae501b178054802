"""Who is at the browser, and what they may do in a project. The editor's events ask here too."""

import json

import streamlit as st

from slf_app.ui import state
from slf_app.workspace import team_address
from slf_app.workspace.annotating import team
from slf_app.workspace.annotating.answers import OWNER
from slf_app.workspace.links import Holder

_ASK_THE_OWNER = "A file on the server cannot be used. Ask the owner to open this page."


def current() -> Holder:
    """Without --team there is no login, and it is the owner. With it, the gate has said who."""
    if team_address.current() is None:
        return Holder(OWNER)
    annotator, projects, link = json.loads(str(st.user[team_address.HOLDER_HEADER]))
    return Holder(annotator, tuple(projects), link)


def told(message: str) -> str:
    """Only the owner is told of paths on the server."""
    may_name_a_path = "/" in message or "\\" in message
    return _ASK_THE_OWNER if may_name_a_path and not current().is_owner else message


REFUSAL = "You are not an annotator of this corpus."


def signed_in() -> int:
    return current().annotator


def shares_the_browser() -> bool:
    """Whether annotators take turns at the owner's browser, and say there who they are."""
    return team_address.current() is None


def allows(corpus_id: int, annotator: int, settles: bool = False) -> bool:
    """Whether this session may answer in that annotator's name. Only the owner gives rulings."""
    if annotator != signed_in() and not shares_the_browser():
        return False
    if annotator == OWNER:
        return True
    return not settles and corpus_id in team.projects_of(state.workspace().database, annotator)
