"""Buttons and forms that change the workspace. A button names what it acts on, and acts once.

A click reaches the server with the next rerun, when the page may show another item, and a second
click starts another rerun beside the first.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import streamlit as st

from slf_app.errors import InputError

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


class StoredForm:
    """Another tab may save while a form is open. A field that was left alone follows what is
    stored, so that saving never puts an old value back. One that was edited keeps the edit."""

    def __init__(self, name: str) -> None:
        self._saves = f"saves of {name}"
        self.key = f"{name} {st.session_state.setdefault(self._saves, 0)}"
        self._clashes: list[str] = []

    def field(self, name: str, stored: object, title: str) -> str:
        """The key for a widget that edits `stored`. A message calls the field `title`."""
        key, session = f"{self.key} {name}", st.session_state
        seen, session[f"{key} seen"] = session.get(f"{key} seen", stored), stored
        if key not in session or session[key] == seen != stored:
            session[key] = stored
        elif stored not in (seen, session[key]):
            self._clashes.append(f"{title} to “{stored}”")
        return key

    def refuse_clashes(self) -> None:
        """Where both tabs have edited a field, the first attempt to save only says so."""
        if self._clashes:
            raise InputError(
                f"Not saved: another tab has changed {'; '.join(self._clashes)}. "
                "Save again to replace that with what is shown here."
            )

    def start_afresh(self) -> None:
        """After saving, since what was stored may be tidier than what was typed."""
        st.session_state[self._saves] += 1
