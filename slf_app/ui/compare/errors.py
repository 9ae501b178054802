"""What a run gets wrong. Every figure opens its sentences."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus
from slf_app.documents.spans import CharacterSpan
from slf_app.evaluation.outcomes import (
    ERROR_KINDS,
    ERRORS,
    Breakdown,
    Figure,
    Outcome,
    by_group,
    confusion,
    outcomes,
)
from slf_app.evaluation.report import seqeval_report
from slf_app.features.spelling import word_keys
from slf_app.tokens.batch import Batch
from slf_app.training.data import FOLDS
from slf_app.ui import address, state, widgets
from slf_app.ui.compare import curves, sentences
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

GROUPINGS = {
    "Label": "By label",
    "Length": "By span length",
    "Words": "By how well its words are known",
    "Confusion": "Confusion matrix",
}
_FAMILIARITY = ("Never seen", "Seen only in raw text", "Seen in training")
_LENGTHS = ("1 token", "2 tokens", "3 tokens", "4 tokens or more")

_BY_OVERLAP = "Overlap F1"
_ABOUT_GROUPS = "Click a count to see its cases, or a rate to see the errors that lower it."
_ABOUT_CONFUSION = (
    "Click a count to see its cases. Spurious spans have no gold label, so here they are errors of "
    "the last row, and not of their own label."
)
_BEHIND_A_RATE = {
    "F1": "the errors behind F1",
    _BY_OVERLAP: "the errors, but for spans that touch one of their label",
    "Precision": "the predictions that are wrong",
    "Recall": "the gold spans that were not found",
}


def _token_finder(corpus: Corpus) -> Callable[[int, CharacterSpan], range]:
    """The tokens that a span touches, numbered through the corpus."""
    starts = [
        (number, start)
        for number, document in enumerate(corpus.documents)
        for sentence in document.sentences
        for start in sentence.starts
    ]

    def tokens(document: int, span: CharacterSpan) -> range:
        first = max(bisect_right(starts, (document, span.start)) - 1, 0)
        return range(first, max(bisect_left(starts, (document, span.end)), first + 1))

    return tokens


def _token_keys(batch: Batch) -> np.ndarray:
    return word_keys(batch.words.types).take(batch.words.ids)


def _familiarity(run: Run, split: str, scored: Corpus) -> list[int]:
    """For each token, its place in _FAMILIARITY."""
    text, keys = state.training_text(run), _token_keys(Batch.of(scored.sentences))
    labelled = _token_keys(text.labelled)
    if run.is_scored_by_folds(split):
        # The scored sentences are the first folds, each tagged by a model of the other folds.
        folds = text.folds.repeat(text.labelled.lengths)
        by_fold = [np.isin(labelled[folds == n], labelled[folds != n]) for n in range(FOLDS)]
        in_training = np.concatenate(by_fold)[: len(keys)]
    else:
        in_training = np.isin(keys, labelled)
    raw = np.concatenate([word_keys(each.words.types) for each in state.raw_batches(run)])
    return np.where(in_training, 2, np.isin(keys, raw)).tolist()


@st.cache_resource(
    show_spinner="Sorting the errors", max_entries=8, hash_funcs=state.BY_CACHED_TEXT
)
def error_table(run: Run, split: str, grouping: str) -> Breakdown:
    corpus = state.gold_set(run, split)
    found = outcomes(corpus, state.predictions(run, split))
    if grouping == "Confusion":
        return confusion(found)
    if grouping == "Label":
        table = by_group(found, lambda _, span: span.label)
        for label, counts in (state.overlap_scores(run, split) or {}).items():
            exact = table[label]["F1"]
            left = [each for each in exact.cases if not each.has_one_label]
            figure = Figure(100 * (counts.f1 or 0), left)
            table[label] = {"F1": exact, _BY_OVERLAP: figure} | table[label]
        return dict(sorted(table.items(), key=lambda row: -len(row[1][ERRORS].cases)))
    tokens = _token_finder(corpus)
    if grouping == "Length":
        return by_group(found, lambda *span: _LENGTHS[min(len(tokens(*span)), len(_LENGTHS)) - 1])
    known = _familiarity(run, split, corpus)
    table = by_group(found, lambda *span: _FAMILIARITY[min(known[at] for at in tokens(*span))])
    return {name: table[name] for name in _FAMILIARITY if name in table}


def _frame(table: Breakdown, grouping: str) -> pd.DataFrame:
    heading = "Gold" if grouping == "Confusion" else grouping
    frame = pd.DataFrame(
        {heading: name} | {column: figure.value for column, figure in row.items()}
        for name, row in table.items()
    )
    return frame.astype({rate: float for rate in _BEHIND_A_RATE if rate in frame})


def _opened(table: Breakdown, cell: tuple[int, str] | None) -> tuple[str, Sequence[Outcome]]:
    """What a click has opened: its title, and its cases. A row's name stands for its errors."""
    if cell is None:
        return "All errors", [each for row in table.values() for each in row[ERRORS].cases]
    name = list(table)[cell[0]]
    column = cell[1] if cell[1] in table[name] else ERRORS
    return f"{name}: {_BEHIND_A_RATE.get(column, column)}", table[name][column].cases


def _narrowed(cases: Sequence[Outcome], key: str) -> Sequence[Outcome]:
    counts = Counter(each.kind for each in cases)
    if len(counts) < 2:
        return cases
    kinds = {each: each for each in ERROR_KINDS if each in counts}
    address.recall(key, None, kinds.get)
    kind = st.pills(
        "Kind of error",
        list(kinds),
        format_func=lambda each: f"{each}: {counts[each]:,}",
        key=key,
        label_visibility="collapsed",
    )
    return [each for each in cases if kind in (None, each.kind)]


@st.cache_resource(show_spinner=False, max_entries=8, hash_funcs=state.BY_KEPT_ROUND)
def _report(run: Run, split: str) -> str:
    return seqeval_report(state.gold_set(run, split), state.predictions(run, split))


def _offer_report(run: Run, split: str) -> None:
    popover = st.popover("Report for a paper", type="tertiary", key="report", on_change="rerun")
    if popover.open:
        with popover:
            st.code(report := _report(run, split), language=None)
            st.caption("seqeval's classification report, on exact spans.")
            widgets.download("Download", report.encode, f"{run.name} {split} report", ".txt")


def show(compared: Sequence[Run]) -> None:
    if not (runs := curves.scored(compared)):
        return
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        split, grouping = curves.choose_split([run]), widgets.choose("Show", GROUPINGS, "grouping")
    if not (table := error_table(run, split, grouping)):
        st.info("The scored sentences hold no spans, and none were predicted.")
        return
    frame, key = _frame(table, grouping), f"errors {run.id} {run.kept} {split} {grouping}"
    cell = widgets.table(frame, key, clickable=True, most_rows=7)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(_ABOUT_CONFUSION if grouping == "Confusion" else _ABOUT_GROUPS)
        _offer_report(run, split)
        widgets.download_table(frame, "errors")
    title, cases = _opened(table, cell)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(title)}**", width="content")
        cases = _narrowed(cases, f"kind {run.id} {split} {title}")
    sentences.show(sorted(each.place for each in cases), [run], split, "errors")
