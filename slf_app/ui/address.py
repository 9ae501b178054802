"""A page's choices, kept in its address, so that a reload, Back and a copied link all show them.

The address is read when a session starts and on Back or Forward, and is written once a page has
been drawn. In between the widgets rule: a quick second click still carries the old address.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

T = TypeVar("T")

# Streamlit changes an address in up to three steps: it clears the query, and then sets the path and
# the new query, in either order. Back would stop at each.
ONE_STEP_A_PLACE = """<script>
history.pushState = (state, title, url) => {
  const next = new URL(url, location), stays = next.pathname === location.pathname;
  const completes = stays ? !location.search : next.search && next.search === location.search;
  if (completes) history.replaceState(state, title, url);
  else if (!stays || next.search) History.prototype.pushState.call(history, state, title, url);
};
</script>"""


@dataclass
class _Place:
    page: str
    asked: dict[str, str]
    """What the address said, until a page has been drawn from it."""
    is_return: bool = False
    """On Back, what the address leaves out returns to its default."""
    read: set[str] = field(default_factory=set)
    written: dict[str, Callable[[], str | None]] = field(default_factory=dict)
    looks: dict[str, object] = field(default_factory=dict)
    earlier_looks: dict[str, object] = field(default_factory=dict)


def _place() -> _Place:
    return st.session_state["place"]


def arrive(page: str) -> None:
    context, last = get_script_run_ctx(), st.session_state.get("place")
    is_return = bool(context and context.is_history_navigation)
    if last is None or is_return:
        st.session_state["place"] = _Place(page, st.query_params.to_dict(), is_return)
    elif last.page != page or "arriving" in st.session_state:
        st.session_state["place"] = _Place(page, {})
    st.session_state.update(st.session_state.pop("arriving", {}))
    _place().written, _place().looks = {}, {}


def publish() -> None:
    """After the page, and after a fragment that has choices of its own."""
    place = _place()
    texts = {key: text for key, write in place.written.items() if (text := write()) is not None}
    place.asked, place.is_return, place.earlier_looks = {}, False, dict(place.looks)
    if texts != st.query_params.to_dict():
        st.query_params.from_dict(texts)


def stop() -> NoReturn:
    """Ends the page early."""
    publish()
    st.stop()


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def recall(
    key: str,
    default: T,
    read: Callable[[str], T],
    write: Callable[[Any], str] = _as_text,
    pinned: bool = False,
) -> T:
    """Puts this entry of the session state in the address, and returns it. Call it before the
    widget is drawn. `read` raises a LookupError or a ValueError for what cannot be shown. The
    default is left out of the address, unless it is `pinned` since it may be another tomorrow."""
    place = _place()
    if key not in place.read and (key in place.asked or place.is_return):
        try:
            st.session_state[key] = read(place.asked[key]) if key in place.asked else default
        except (LookupError, ValueError):
            st.session_state[key] = default
            st.toast("Part of this address names something that is not there any more.")
    place.read.add(key)

    def written() -> str | None:
        text = write(st.session_state.get(key, default))
        return text if pinned or text != write(default) else None

    place.written[key] = written
    return st.session_state.get(key, default)


def carry(key: str) -> None:
    """Leaves in the address a choice whose widget is not on show."""
    _place().written[key] = lambda: _as_text(st.session_state.get(key) or "") or None


def hold(key: str, value: object, look: object = None) -> None:
    """Makes a widget show this value, under the name `look`. The browser is only told what is new
    to it: telling it at every rerun would undo a click that is on its way."""
    place = _place()
    if st.session_state.get(key, place) != value or place.earlier_looks.get(key, place) != look:
        st.session_state[key] = value
    place.looks[key] = look
