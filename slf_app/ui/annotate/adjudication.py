"""Settling the sentences on which annotators differ."""

import streamlit as st

from slf_app.ui import state
from slf_app.ui.annotate import guidelines, suggesting
from slf_app.ui.components import editor
from slf_app.ui.messages import counted, explained
from slf_app.workspace.annotating.annotations import Annotations

_AHEAD = 60


@st.fragment(run_every=3)
def _desk(settled: Annotations) -> None:
    place, trouble = st.container(), st.container()
    with trouble, explained():
        assistant = state.assistant(settled.corpus_id)
        hints = suggesting.suggester(settled, assistant.advice)
        with place:
            editor.show(
                settled,
                "disputes",
                "stream",
                lambda: settled.with_status("disputed", _AHEAD),
                hints,
            )
        assistant.keep_up()
        st.caption(
            f"**{counted(settled.counts()['disputed'], 'sentence')} to settle** · the ruling "
            "starts with the spans that all agree on · click a span or a name to take it"
        )


def show(annotations: Annotations) -> None:
    with guidelines.beside(annotations):
        _desk(annotations.settled())
