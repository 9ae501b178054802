"""Tagging typed text, and the reasons for a span."""

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.corpus.batch import Batch
from slf_app.corpus.documents import Sentence, Span
from slf_app.learners.explanation import explain
from slf_app.learners.linear import LinearTagger
from slf_app.model.model import Model
from slf_app.ui import charts, state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import plain
from slf_app.workspace.records import Run

_MOST_SENTENCES = 60
_NO_SPAN = -1


def _source_title(source: str) -> str:
    if source.startswith(("prefix", "suffix", "shape", "caps")):
        return "spelling"
    return (
        "the word itself"
        if source in ("word", "cased")
        else "SLF of spelling"
        if source.startswith("SLF of")
        else source
    )


def _rival(model: Model, tagger: LinearTagger, batch: Batch, span: Span) -> int | None:
    likely = tagger.tag_set.label_numbers[np.argsort(-tagger.marginals(batch)[span.start])].tolist()
    names = {
        each: "no span" if each == _NO_SPAN else model.labels[each]
        for each in dict.fromkeys([_NO_SPAN] * (model.task == "spans") + likely)
    }
    others = {each: name for each, name in names.items() if each == _NO_SPAN or name != span.label}
    rival = widgets.choose("Rather than", others, f"rival {span}", width=200)
    return None if rival == _NO_SPAN else rival


def _reasons(run: Run, model: Model, sentence: Sentence, span: Span) -> None:
    tagger, batch = model.tagger, model.prepare(Batch.of([sentence]))
    if not isinstance(tagger, LinearTagger) or len(tagger.tag_set) < 2:
        st.info(
            "Only the score of a CRF, with several tags to choose from, falls into exact parts."
        )
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown(
            f"#### Why is “{plain(sentence.phrase(span))}” {plain(span.label)}?", width="stretch"
        )
        parts = explain(
            tagger, batch, sentence.spans.index(span), _rival(model, tagger, batch, span)
        )
        if st.button("Open the word"):
            widgets.open_word(" ".join(sentence.tokens[span.start : span.end]), run)
    frame = pd.DataFrame(
        [
            (
                len(sentence.tokens) if each.token is None else each.token,
                _source_title(each.source),
                each.score,
            )
            for each in parts
        ],
        columns=["token", "source", "score"],
    )
    grid = frame.pivot_table("score", "source", "token", "sum")
    words = [charts.text(each) for each in (*sentence.tokens, "(sentence)")]
    reach = float(np.nanmax(np.abs(grid.to_numpy()))) or 1.0
    chart = charts.figure(height=70 + 30 * len(grid))
    scale = [
        (0, "rgba(230,159,0,0.9)"),
        (0.5, "rgba(150,150,150,0.08)"),
        (1, "rgba(86,180,233,0.9)"),
    ]
    chart.add_heatmap(
        z=grid.to_numpy(),
        y=list(map(charts.text, grid.index)),
        text=grid.map(lambda each: "" if pd.isna(each) else f"{each:+.1f}").to_numpy(),
        texttemplate="%{text}",
        textfont_color="white" if st.context.theme.type == "dark" else "#222",
        colorscale=scale,
        zmin=-reach,
        zmax=reach,
        showscale=False,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    names = [
        f"<b>{words[each]}</b>" if span.start <= each < span.end else words[each]
        for each in grid.columns
    ]
    charts.show(
        chart.update_xaxes(
            tickvals=list(range(len(names))), ticktext=names, side="top"
        ).update_yaxes(showgrid=False),
        "reasons",
    )
    st.caption(
        "Blue speaks for the label and orange against. "
        f"The parts add up to its lead of {frame['score'].sum():+.2f}."
    )


def _sample(run: Run) -> str:
    if not run.facts.exams:
        return ""
    sentences = state.exam(next(iter(run.facts.exams.values()))).sentences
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
    sentences = model.tag_texts([""], [text])[0].sentences
    if len(sentences) > _MOST_SENTENCES:
        st.caption(f"These are the first {_MOST_SENTENCES} sentences. For more, tag a file.")
    shown = sentences[:_MOST_SENTENCES]
    if click := passages.clickable(list(map(passages.Line, shown)), "tagged"):
        if click.span is None:
            widgets.open_word(shown[click.line].tokens[click.token], run)
        st.session_state["explained"] = shown[click.line], click.span
    sentence, span = st.session_state.get("explained", (None, None))
    if sentence in shown:
        _reasons(run, model, sentence, span)
    elif shown:
        st.caption("Click a span to see why it got its label, or any other word to open it.")
