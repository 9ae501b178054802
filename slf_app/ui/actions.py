"""Buttons that change the workspace: each names what it acts on, and acts once.

A click reaches the server with the next rerun, when the page may show another item, and a second
click starts another rerun beside the first.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import streamlit as st

T = TypeVar("T")
_DOUBLE_CLICK_SECONDS = 1.0


class Done(NamedTuple, Generic[T]):
    result: T


@dataclass
class _LastAction:
    """Not kept as entries of the session state: reading one of those can end the script."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    request: object = None
    result: Any = None
    ended: float = 0.0


def note_arrival() -> None:
    """Called as a rerun starts, since a slow page is late to reach its button."""
    st.session_state["clicked at"] = time.monotonic()


def once(
    label: str, act: Callable[..., T], *arguments: Any, about: object = "", **button: Any
) -> Done[T] | None:
    """A button that calls `act`, which must not call Streamlit. A click counts only while the
    page still shows the items whose ids are in `about`. The second click of a double click gets
    the result of the first."""
    last = st.session_state.setdefault("last action", _LastAction())
    clicked_at = st.session_state.get("clicked at", time.monotonic())
    request = (label, about, arguments)
    if not st.button(label, key=f"{label} {about}", **button):
        return None
    with last.lock:
        if request != last.request or clicked_at > last.ended + _DOUBLE_CLICK_SECONDS:
            last.result = act(*arguments)
            last.request, last.ended = request, time.monotonic()
        return Done(last.result)
