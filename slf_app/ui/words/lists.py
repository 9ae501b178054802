"""The words that stand out in an SLF table."""

import numpy as np
import pandas as pd
import streamlit as st

from slf_app.features import rankings
from slf_app.features.slf_table import SlfKind, Tally
from slf_app.formats.cells import spreadsheet
from slf_app.ui import state, widgets
from slf_app.ui.words import search
from slf_app.workspace.runs.records import Run

_SHOWN, _IN_A_GAZETTEER = 100, 5000


def _words(tally: Tally, rows: np.ndarray) -> pd.DataFrame:
    vocabulary = tally.layout.vocabulary
    return pd.DataFrame(
        {"Word": vocabulary.words.take(rows).strings, "Seen": vocabulary.counts[rows]}
    )


def _classes(tally: Tally, rows: np.ndarray) -> list[str]:
    shares, names = rankings.shares(tally, "word", rows), [*tally.layout.labels, "outside"]
    shares = np.column_stack([shares, 1 - shares.sum(axis=1)])
    return [
        ", ".join(
            f"{names[each]} {row[each]:.0%}" for each in np.argsort(-row)[:2] if row[each] > 0.005
        )
        for row in shares
    ]


def _gazetteer(tally: Tally, known: np.ndarray) -> bytes:
    entries = []
    for number, label in enumerate(tally.layout.labels):
        rows = rankings.strongest(tally, "word", number, _IN_A_GAZETTEER, known)
        sure = rows[rankings.shares(tally, "word", rows)[:, number] > 0.5]
        entries += [[word, label] for word in tally.layout.vocabulary.words.take(sure).strings]
    return spreadsheet(["entry", "label"], entries)


def _choose_label(tally: Tally) -> int:
    commonest_first = np.argsort(-tally.class_counts("word")[0].sum(axis=0)).tolist()
    names = {number: tally.layout.labels[number] for number in commonest_first}
    return widgets.choose("Label", names, "list label")


def _by_label(run: Run, tally: Tally, label: int) -> None:
    known = tally.layout.vocabulary.rows_of(state.training_text(run).labelled.words.types)
    titles: dict[SlfKind, str] = {
        "word": "Never shown by the labelled data",
        "before": "Cues before it",
        "after": "Cues after it",
    }
    share = {"Share": st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100)}
    for (kind, title), column in zip(titles.items(), st.columns(3), strict=True):
        rows = rankings.strongest(tally, kind, label, _SHOWN, known if kind == "word" else None)
        with column:
            st.markdown(f"**{title}**")
            frame = _words(tally, rows).assign(
                Share=100 * rankings.shares(tally, kind, rows)[:, label]
            )
            widgets.word_table(frame, f"strongest {kind}", run, column_config=share)
    widgets.download(
        "New words of all labels, as a gazetteer",
        lambda: _gazetteer(tally, known),
        "gazetteer",
        ".csv",
    )


def show(run: Run, number: int) -> None:
    tally = state.table(run.id, number).words
    lists = {
        "label": "Strongest words and cues",
        "ambiguous": "Most ambiguous words",
        "moved": "Words that moved most",
    }
    with st.container(horizontal=True):
        chosen = widgets.choose("List", lists, "list")
        label = _choose_label(tally) if chosen == "label" else 0
    if chosen == "label":
        _by_label(run, tally, label)
    elif chosen == "ambiguous":
        rows = rankings.most_ambiguous(tally, _SHOWN)
        widgets.word_table(
            _words(tally, rows).assign(Labelled=_classes(tally, rows)), "ambiguous", run
        )
    elif len(numbers := search.with_tables(run)) < 2:
        st.info("This run has only one SLF table. Train with more rounds to see words move.")
    else:
        first, second = numbers[max(numbers.index(number) - 1, 0) :][:2]
        before, after = state.table(run.id, first).words, state.table(run.id, second).words
        rows = rankings.moved_most(before, after, _SHOWN)
        columns = {
            f"Round {first}": _classes(before, rows),
            f"Round {second}": _classes(after, rows),
        }
        widgets.word_table(_words(tally, rows).assign(**columns), "moved", run)
