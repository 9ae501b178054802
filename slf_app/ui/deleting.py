"""Deleting corpora and runs, undoing it, and telling every tab what has gone."""

import streamlit as st

from slf_app.ui import actions, state
from slf_app.ui.messages import announce, explained, plain
from slf_app.workspace.trash import KEPT_DAYS, Deletable, DeletableKind, Trash, named

_SEEN, _NOTICES = "items seen", "deletion notices"


def _trash() -> Trash:
    return Trash(state.workspace())


def _quoted(item: Deletable) -> str:
    return plain(f"“{item.name}”")


def button(item: Deletable, consequence: str) -> None:
    with st.popover("Delete", icon=":material/delete:", key=f"delete {item[:2]}"), explained():
        st.write(f"Delete {_quoted(item)}? {consequence} You can restore it for {KEPT_DAYS} days.")
        if actions.once("Delete it", _trash().put, item, about=item[:2], type="primary"):
            st.rerun()


def _restore(label: str, item: Deletable) -> None:
    if actions.once(label, _trash().restore, item, about=item[:2]):
        announce(f"Restored {item.name}.")
        st.rerun()


def tell_what_has_gone(page: str) -> None:
    """Since this tab last looked, whichever tab deleted it. The notice lasts until the page
    changes."""
    present = {item[:2]: item for item in _trash().outside()}
    earlier_page, earlier = st.session_state.get(_NOTICES, (page, []))
    gone = [item for key, item in st.session_state.get(_SEEN, {}).items() if key not in present]
    notices = gone or [item for item in earlier if page == earlier_page and item[:2] not in present]
    st.session_state[_NOTICES], st.session_state[_SEEN] = (page, notices), present
    with st.container(), explained():  # always there, so that the page below keeps its place
        for item in notices:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info(
                    f"{_quoted(item)} has been deleted. Nothing else was changed.",
                    icon=":material/delete:",
                )
                _restore("Undo", item)


def list_deleted(table: DeletableKind) -> None:
    if not (items := [item for item in _trash().items() if item.table == table]):
        return
    with st.expander("Recently deleted"), explained():
        st.caption(f"These are erased {KEPT_DAYS} days after they were deleted.")
        for item in items:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(plain(item.name), width="stretch")
                _restore("Restore", item)
                _erase(item)


def _erase(item: Deletable) -> None:
    with st.popover("Erase", key=f"erase {item[:2]}"):
        users = _trash().users(item)
        others = plain(f"What needs it goes too: {named(users)}.") if users else ""
        st.write(f"Erase {_quoted(item)} for good? {others} This cannot be undone.")
        if actions.once("Erase it", _trash().erase, item, about=item[:2], type="primary"):
            st.rerun()
