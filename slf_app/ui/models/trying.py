"""Tagging typed text, and why a span got its label."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan
from slf_app.learners.explanation import Contribution, explain
from slf_app.learners.layers import LayeredTagger
from slf_app.learners.linear import LinearTagger
from slf_app.model.pipeline import Pipeline
from slf_app.tokens.batch import Batch
from slf_app.ui import charts, state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import plain, warn
from slf_app.workspace.runs.records import Run

_NO_SPAN = -1
_AGAINST_TO_FOR = [
    (0, "rgba(230,159,0,0.9)"),
    (0.5, "rgba(150,150,150,0.08)"),
    (1, "rgba(86,180,233,0.9)"),
]

_MOST_SENTENCES = 60


def _source_title(source: str) -> str:
    if source.startswith(("prefix", "suffix", "shape", "caps")):
        return "spelling"
    if source in ("word", "cased"):
        return "the word itself"
    return "SLF of spelling" if source.startswith("SLF of") else source


def _rival(model: Pipeline, marginals: np.ndarray, span: CharacterSpan) -> int | None:
    likely = model.tagger.tag_set.label_numbers[np.argsort(-marginals)].tolist()
    names = {
        each: "no span" if each == _NO_SPAN else model.labels[each]
        for each in dict.fromkeys([_NO_SPAN] * (model.task == "spans") + likely)
    }
    others = {each: name for each, name in names.items() if each == _NO_SPAN or name != span.label}
    rival = widgets.choose("Rather than", others, f"rival {span}", width=200)
    return None if rival == _NO_SPAN else rival


def _grid(parts: Sequence[Contribution], length: int) -> pd.DataFrame:
    """Scores by source and token. What belongs to no token stands after the last."""
    rows = [
        (length if each.token is None else each.token, _source_title(each.source), each.score)
        for each in parts
    ]
    frame = pd.DataFrame(rows, columns=["token", "source", "score"])
    return frame.pivot_table("score", "source", "token", "sum")


def _chart(grid: pd.DataFrame, tokens: Sequence[str], bold: range) -> go.Figure:
    reach = float(np.nanmax(np.abs(grid.to_numpy()))) or 1.0
    chart = charts.figure(height=70 + 30 * len(grid))
    chart.add_heatmap(
        z=grid.to_numpy(),
        y=list(map(charts.text, grid.index)),
        text=grid.map(lambda each: "" if pd.isna(each) else f"{each:+.1f}").to_numpy(),
        texttemplate="%{text}",
        textfont_color=charts.ink(),
        colorscale=_AGAINST_TO_FOR,
        zmin=-reach,
        zmax=reach,
        showscale=False,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    words = [charts.text(each) for each in (*tokens, "(sentence)")]
    names = [f"<b>{words[each]}</b>" if each in bold else words[each] for each in grid.columns]
    chart.update_xaxes(tickvals=list(range(len(names))), ticktext=names, side="top")
    return chart.update_yaxes(showgrid=False)


def _show_reasons(
    run: Run, model: Pipeline, document: Document, sentence: Sentence, span: CharacterSpan
) -> None:
    tagger, whole = model.tagger, Batch.of_documents([document])
    view = model.view(whole)
    if not tagger.layers[0].can_explain or len(tagger.tag_set) < 2:
        st.info(
            "Only the score of a CRF, with several tags to choose from, falls into exact parts."
        )
        return
    assert isinstance(tagger, LinearTagger | LayeredTagger)
    batch = view.batch
    opening = whole.bounds[document.sentences.index(sentence)]
    own = opening + np.array([0, *sentence.token_range(span.start, span.end), len(sentence.tokens)])
    first, start, end, last = view.places(own).tolist()
    covering = [
        (each.end - each.start, layer, number)
        for layer, found in enumerate(tagger.find_by_layer(batch))
        for number, each in enumerate(found.listed(model.labels))
        if each.start <= start < end <= each.end and each.label == span.label
    ]
    if not covering:
        st.info("One of the model's rules gave this span its label.")
        return
    _, layer, number = min(covering)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown(
            f"#### Why is “{plain(document.text[span.start : span.end])}” {plain(span.label)}?",
            width="stretch",
        )
        rival = _rival(model, tagger.marginals_by_layer(batch)[layer][start], span)
        parts = explain(tagger, batch, number, rival, layer)
        if st.button("Open the word"):
            widgets.open_word(" ".join(batch.tokens(start, end)), run)
    tokens, bold = batch.tokens(first, last), range(start - first, end - first)
    charts.show(_chart(_grid(parts, len(tokens)), tokens, bold), "reasons")
    st.caption(
        "Blue speaks for the label and orange against. "
        f"The parts add up to its lead of {sum(each.score for each in parts):+.2f}."
    )


def _sample(run: Run) -> str:
    if not run.facts.gold_sets:
        return ""
    documents = state.gold_set(run, next(iter(run.facts.gold_sets))).documents
    lines = islice(chain.from_iterable(map(passages.lines_of, documents)), 200)
    fit = [each.sentence for each in lines if each.spans and 8 < len(each.sentence.tokens) < 35]
    return " ".join(each.written() for each in fit[:2])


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
    warn(model.input_check().add_tagged([document]).notice())
    lines = passages.lines_of(document)
    if len(lines) > _MOST_SENTENCES:
        st.caption(f"These are the first {_MOST_SENTENCES} sentences. For more, tag a file.")
    shown = lines[:_MOST_SENTENCES]
    if click := passages.clickable(shown, "tagged"):
        if click.span is None:
            widgets.open_word(click.word, run)
        st.session_state["explained"] = click
    click = st.session_state.get("explained")
    if click and any(
        each.sentence == click.line.sentence and click.span in each.spans for each in shown
    ):
        _show_reasons(run, model, document, click.line.sentence, click.span)
    elif shown:
        st.caption("Click a span to see why it got its label, or any other word to open it.")
