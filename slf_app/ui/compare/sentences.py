"""The sentences behind a figure, gold above predicted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import streamlit as st

from slf_app.documents.corpus import Corpus, Sentence, TokenSpan
from slf_app.evaluation.scores import Mention, sentence_numbers
from slf_app.ui import state
from slf_app.ui.components import passages
from slf_app.ui.messages import counted
from slf_app.workspace.runs.records import Run

_PAGE = 6


def token_range(sentence: Sentence, mention: Mention) -> tuple[int, int]:
    return max(bisect_right(sentence.starts, mention.start) - 1, 0), bisect_left(
        sentence.starts, mention.end
    )


def with_predictions(sentence: Sentence, document: int, predicted: Sequence[Mention]) -> Sentence:
    """`predicted` is sorted. A prediction that ends inside a gold token is widened to it."""
    first, last = (
        bisect_left(predicted, (document, edge)) for edge in (sentence.start, sentence.end)
    )
    return replace(
        sentence,
        spans=tuple(
            TokenSpan(*token_range(sentence, each), each.label) for each in predicted[first:last]
        ),
    )


def _lines(
    corpus: Corpus, mention: Mention, number: int, runs: Sequence[Run], split: str
) -> Iterator[passages.Line]:
    gold = corpus.sentences[number]
    focus = token_range(gold, mention)
    named = [
        ("Gold", gold),
        *(
            (
                run.title if len(runs) > 1 else "Predicted",
                with_predictions(gold, mention.document, state.predictions(run, split)),
            )
            for run in runs
        ),
    ]
    for place, (caption, sentence) in enumerate(named):
        if corpus.task == "tokens":
            # The tags of the whole sentence would hide the one that matters.
            sentence = replace(
                sentence,
                spans=tuple(each for each in sentence.spans if abs(each.start - focus[0]) < 2),
            )
        yield passages.Line(sentence, caption, focus, joined=place > 0)


def show(mentions: Sequence[Mention], runs: Sequence[Run], split: str, key: str) -> None:
    corpus, pages = state.gold_set(runs[0], split), max(1, -(-len(mentions) // _PAGE))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(len(mentions), 'case')}, in bold. Click a word to open it.")
        page = st.number_input(
            "Page",
            1,
            pages,
            key=f"{key} page {len(mentions)}",
            label_visibility="collapsed",
            width=150,
        )
    some = mentions[(page - 1) * _PAGE :][:_PAGE]
    placed = zip(some, sentence_numbers(corpus, some).tolist(), strict=True)
    passages.show(
        (line for each in placed for line in _lines(corpus, *each, runs, split)), key, runs[-1]
    )
