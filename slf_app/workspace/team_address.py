"""Where a team reaches the app, and how the command tells the app's process of it."""

import os
from urllib.parse import urlsplit

from slf_app.errors import InputError, quote

VARIABLE = "SLF_TEAM_URL"
HOLDER_HEADER = "x-slf-holder"
"""Set by the gate on each connection, for Streamlit to keep as the session's user."""
JOIN_PATH = "/join/"


def current() -> str | None:
    """None unless the app was started with --team."""
    return os.environ.get(VARIABLE)


def link(token: str) -> str:
    return f"{current()}{JOIN_PATH}{token}"


def checked(url: str) -> str:
    """As a browser names the origin: in lower case, and without the scheme's own port."""
    try:
        parts = urlsplit(url.strip().lower())
        is_usual_port = parts.port == {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        parts = urlsplit("")
    if not parts.hostname or parts.path.strip("/") or parts.query or parts.username:
        raise InputError(
            f"{quote(url)} cannot be the team's address. "
            "Give a scheme and a host, and no path, as in https://labels.example.org."
        )
    return f"{parts.scheme}://{parts.netloc.rpartition(':')[0] if is_usual_port else parts.netloc}"
