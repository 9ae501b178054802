"""Who is at the browser."""

import json

import streamlit as st

from slf_app.workspace import team_address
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
