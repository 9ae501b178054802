"""One word, or several side by side."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.documents.corpus import Corpus, Document
from slf_app.features import rankings
from slf_app.features.lexicon import COLUMN
from slf_app.features.slf_table import SlfKind, Tally
from slf_app.raw import concordance
from slf_app.tokens.batch import Batch
from slf_app.training.data import TEST
from slf_app.ui import charts, state, widgets
from slf_app.ui.components import passages
from slf_app.ui.messages import plain
from slf_app.ui.words import search
from slf_app.workspace.runs.records import Run

KIND_TITLES: dict[SlfKind, str] = {
    "word": "Is part of",
    "before": "Stands before",
    "after": "Stands after",
    "window": "Stands near",
}
_CONTEXTS, _MOST_ROUNDS = 6, 6


def _attribute_title(attribute: str) -> str:
    if attribute.startswith(("prefix", "suffix")):
        return f"{'First' if attribute[0] == 'p' else 'Last'} {attribute[-1]} letters"
    return {"word": "Whole words", "caps": "Capitals", "shape": "Shapes"}.get(
        attribute, attribute.replace(COLUMN, "Column ")
    )


def _distributions(names: Sequence[str], tallies: Sequence[tuple[Tally, int]], key: str) -> None:
    layout, colours = tallies[0][0].layout, state.label_colours()
    for kind, column in zip(layout.kinds, st.columns(len(layout.kinds)), strict=True):
        shares = np.concatenate(
            [rankings.shares(tally, kind, np.array([row])) for tally, row in tallies]
        )
        chart = charts.stacked_shares(
            names, dict(zip(layout.labels, shares.T.tolist(), strict=True)), colours
        )
        with column:
            st.markdown(f"**{KIND_TITLES[kind]}**")
            charts.show(chart, f"{key} {kind}")


def _counts(tally: Tally, rows: list[int]) -> None:
    vocabulary, labels, lines = tally.layout.vocabulary, tally.layout.labels, []
    for row in rows:
        line = {"Word": vocabulary.words.strings[row], "Seen": vocabulary.counts[row]}
        for kind in tally.layout.kinds:
            counts = tally.class_counts(kind, np.array([row]))[0][0]
            line[KIND_TITLES[kind]] = (
                ", ".join(
                    f"{labels[each]} {counts[each]:,}"
                    for each in np.argsort(-counts)[:6]
                    if counts[each]
                )
                or "no span"
            )
        lines.append(line)
    wide = {
        KIND_TITLES[kind]: st.column_config.TextColumn(width=260) for kind in tally.layout.kinds
    }
    widgets.table(pd.DataFrame(lines), "counts", column_config=wide)


@st.cache_resource(show_spinner=False, max_entries=32, hash_funcs=state.BY_CACHED_TEXT)
def _contexts(run: Run, word: str) -> list[passages.Line]:
    batches: Iterable[Batch] = [state.training_text(run).labelled]
    if search.source_of(run) == "raw":
        batches = chain(state.raw_batches(run), batches)
    elif search.source_of(run) == "test":
        batches = [Batch.of(state.gold_set(run, TEST).sentences)]
    found = list(
        islice(
            (each for batch in batches for each in concordance.in_context(batch, word, _CONTEXTS)),
            _CONTEXTS,
        )
    )
    if not found:
        return []
    documents = (Document("", " ".join(each.tokens), cut=(each,)) for each, _ in found)
    tagged = state.model(run).tag_corpus(Corpus(tuple(documents)), confidence=False)
    return [
        passages.Line(
            each.text, sentence, each.spans, focus=(sentence.starts[at], sentence.end_of(at))
        )
        for each, (sentence, at) in zip(tagged.documents, found, strict=True)
    ]


def _surroundings(run: Run, tally: Tally, row: int) -> None:
    vocabulary = tally.layout.vocabulary
    left, right = st.columns([3, 1], gap="medium")
    with left:
        st.markdown(
            f"**{plain(vocabulary.words.strings[row])} in {search.counted_text(run)}**, "
            f"tagged by the model of round {run.kept}, which the run kept"
        )
        if lines := _contexts(run, vocabulary.words.strings[row]):
            passages.show(lines, "contexts", run)
        else:
            st.caption("It does not occur in the part of the text that is searched.")
        cached = state.workspace().outputs.raw_text(run).shards
        if search.source_of(run) == "raw" and len(cached) < len(run.facts.shards):
            st.caption(
                "The raw text has left the workspace's cache. "
                "It is searched again once another run has read it."
            )
    with right:
        near = rankings.nearest(tally, row, 10)
        st.markdown("**Labelled most alike**")
        widgets.word_table(
            pd.DataFrame(
                {"Word": vocabulary.words.take(near).strings, "Seen": vocabulary.counts[near]}
            ),
            "nearest",
            run,
        )


def show(run: Run, number: int) -> None:
    table = state.table(run.id, number)
    left, right = st.columns([3, 1], gap="medium")
    with right:
        which = widgets.choose(
            "Among",
            {
                at: _attribute_title(each.layout.vocabulary.attribute)
                for at, each in enumerate(table.tallies)
            },
            "attribute",
        )
    tally = table.tallies[which]
    with left:
        rows = search.ask(tally, "word" if which == 0 else f"attribute {which}", run)
    if not rows:
        return
    names = [tally.layout.vocabulary.words.strings[row] for row in rows]
    _distributions(names, [(tally, row) for row in rows], "words")
    _counts(tally, rows)
    if len(numbers := search.with_tables(run)[-_MOST_ROUNDS:]) > 1 and widgets.toggle(
        "Round by round", "by round"
    ):
        tallies = [
            (state.table(run.id, each).tallies[which], row) for row in rows for each in numbers
        ]
        _distributions(
            [f"{name}, round {each}" for name in names for each in numbers], tallies, "rounds"
        )
    if which == 0:
        _surroundings(run, tally, rows[0])
