"""Tagging typed text."""

import streamlit as st

from slf_app.ui import state, widgets
from slf_app.ui.components import passages
from slf_app.ui.models import reasons
from slf_app.workspace.runs.records import Run

_MOST_SENTENCES = 60


def _sample(run: Run) -> str:
    if not run.facts.gold_sets:
        return ""
    sentences = state.gold_set(run, next(iter(run.facts.gold_sets))).sentences
    return " ".join(
        [each.written() for each in sentences[:200] if each.spans and 8 < len(each.tokens) < 35][:2]
    )


def show(run: Run) -> None:
    model = state.model(run)
    text = st.text_area(
        "Text to tag",
        _sample(run),
        max_chars=20_000,
        key=f"text {run.inputs.train}",
        height=90,
        **widgets.KEPT,
    )
    document = model.tag_texts([""], [text])[0]
    sentences = document.sentences
    if len(sentences) > _MOST_SENTENCES:
        st.caption(f"These are the first {_MOST_SENTENCES} sentences. For more, tag a file.")
    shown = sentences[:_MOST_SENTENCES]
    if click := passages.clickable(list(map(passages.Line, shown)), "tagged"):
        if click.span is None:
            widgets.open_word(shown[click.line].tokens[click.token], run)
        st.session_state["explained"] = shown[click.line], click.span
    sentence, span = st.session_state.get("explained", (None, None))
    if sentence in shown:
        reasons.show(run, model, document, sentence, span)
    elif shown:
        st.caption("Click a span to see why it got its label, or any other word to open it.")
