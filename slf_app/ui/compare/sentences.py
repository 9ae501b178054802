"""The sentences behind a figure, gold above predicted."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import product

import streamlit as st

from slf_app.documents.spans import CharacterSpan
from slf_app.ui import state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import counted
from slf_app.workspace.runs.records import Run

_PAGE = 6

Case = tuple[int, int, int]
"""A document's number, and a start and an end in it."""


def _lines(case: Case, runs: Sequence[Run], split: str) -> Iterator[passages.Line]:
    corpus, (number, start, end) = state.gold_set(runs[0], split), case
    document = corpus.documents[number]
    first = bisect_right(document.sentences, start, key=lambda each: each.end)
    sentences = [each for each in document.sentences[first:] if each.start < end]
    named: list[tuple[str, Sequence[CharacterSpan]]] = [("Gold", document.spans)]
    named += [
        (run.title if len(runs) > 1 else "Predicted", state.predictions(run, split)[number])
        for run in runs
    ]
    for place, ((caption, spans), sentence) in enumerate(product(named, sentences)):
        low, high = sentence.start, sentence.end
        if corpus.task == "tokens":  # the whole sentence's tags would hide the one that matters
            token = sentence.token_range(start, end)[0]
            near = sentence.starts[max(token - 1, 0) : token + 2]
            low, high = near[0], near[-1] + 1
        shown = [each for each in spans if each.start < high and low < each.end]
        yield passages.Line(document.text, sentence, shown, caption, (start, end), place > 0)


def show(cases: Sequence[Case], runs: Sequence[Run], split: str, key: str) -> None:
    pages = widgets.page_count(cases, _PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(len(cases), 'case')}, in bold. Click a word to open it.")
        page = widgets.number(
            "Page", 1, pages, f"{key} page {len(cases)}", label_visibility="collapsed", width=150
        )
    some = cases[(page - 1) * _PAGE :][:_PAGE]
    passages.show((line for each in some for line in _lines(each, runs, split)), key, runs[-1])
