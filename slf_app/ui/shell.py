"""What surrounds every page: the navigation, the queue's supervisor and the last word on errors."""

import logging
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from streamlit.runtime.scriptrunner import get_script_run_ctx

from slf_app.errors import InputError
from slf_app.ui import actions, address, deleting, state
from slf_app.ui.components import courier
from slf_app.ui.messages import explained, plain, show_pending
from slf_app.ui.team import visitor
from slf_app.ui.team.gate import Gate
from slf_app.workspace import team_address
from slf_app.workspace.annotating import team
from slf_app.workspace.trash import Trash

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 2.6rem 2.2rem 3rem; max-width: 1500px; }
[data-testid="stHeader"] { background: transparent; height: 2.6rem; min-height: 0; }
[data-testid="stHeaderActionElements"] { display: none; }
[data-testid="stMetricValue"] { font-size: 1.6rem; }
[data-testid="stDataFrame"] [data-testid="stElementToolbar"] { display: none; }
[data-testid="stCaptionContainer"] { opacity: 0.78; } /* for a contrast of at least 4.5 to 1 */
.st-key-courier, :has(> .st-key-history) { display: none; }
h1 { padding: 0 !important; }
</style>"""


def is_script_run() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def middleware() -> list[Middleware]:
    url = team_address.current()
    return [Middleware(Gate, url)] if url else []


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    with suppress(InputError, sqlite3.OperationalError):  # the first page will say what is wrong
        workspace = state.workspace()  # queued runs go on, even before a browser connects
        state.warm_up().start()
        Trash(workspace).erase_old()
    yield


@st.fragment(run_every=2)
def _background_work() -> None:
    with explained():
        if active := [run for run in state.workspace().runs.all() if run.is_active]:
            waiting = f", and {len(active) - 1} waiting" * (len(active) > 1)
            st.caption(f":material/progress_activity: Training {plain(active[0].name)}{waiting}")
        if step := state.warm_up().step:
            st.caption(
                f":material/hourglass_top: First start: compiling {step} for this computer. "
                "You can work meanwhile."
            )


def _navigation(pages: list[Any]) -> Any:
    """Streamlit runs no page that is not listed, whichever the browser asks for."""
    if visitor.current().is_owner:
        return st.navigation({"SLF Workbench": pages})
    return st.navigation([page for page in pages if page.title == "Annotate"], position="hidden")


def _surround(title: str) -> None:
    holder = visitor.current()
    if holder.is_owner:
        with st.sidebar:
            _background_work()
        deleting.tell_what_has_gone(title)
    else:
        name = team.names(state.workspace().database)[holder.annotator]
        st.caption(f":material/person: {plain(name)}", text_alignment="right")


def show(pages: list[Any]) -> None:
    actions.note_arrival()
    st.set_page_config(
        page_title="SLF Workbench", page_icon="🏷️", layout="wide", initial_sidebar_state=200
    )
    page = _navigation(pages)
    st.html(_STYLE)
    with st.container(key="history"):
        st.html(address.ONE_STEP_A_PLACE, unsafe_allow_javascript=True)
    address.arrive(page.title)
    try:
        with explained():
            state.workspace()
            show_pending()
            courier.show()
            _surround(page.title)
            page.run()
        address.publish()
    except Exception:
        logging.exception("The page failed")
        st.error(
            "This page met a fault in SLF Workbench. "
            "Your data is safe, and the terminal has the details."
        )
