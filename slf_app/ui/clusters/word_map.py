"""The map of words: their groups and their places, and the page that shows them."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from slf_app.features import rankings
from slf_app.features.slf_table import SlfKind, cluster, expand_kinds
from slf_app.ui import charts, state, widgets
from slf_app.ui.clusters import map_chart
from slf_app.ui.messages import counted, explained, plain
from slf_app.ui.words import search
from slf_app.ui.words.word import KIND_TITLES
from slf_app.workspace.projections import projection
from slf_app.workspace.runs.records import Run

_MAPPED_WORDS = 2500
_JITTER = 0.03  # many words have the very same values, and would hide each other
OUTSIDE = "outside"

_FEWEST_FOR_UMAP = 30
_SEARCH, _CLICKS = "map search", "cluster clicks"


@dataclass(frozen=True)
class WordMap:
    key: str
    """Differs between any two maps."""
    words: pd.DataFrame
    groups: pd.DataFrame
    vectors: np.ndarray
    sketch: np.ndarray
    """The first two principal components, to show until UMAP is ready."""


def _groups(words: pd.DataFrame, profiles: np.ndarray, columns: list[str]) -> pd.DataFrame:
    rows = []
    for number, members in words.groupby("Cluster"):
        own = profiles[members.index]
        distances = np.square(own - own.mean(axis=0)).sum(axis=1)
        shares = np.square(own).mean(axis=0)
        typical = members["Word"][distances <= np.median(distances)].head(10)
        profile = ", ".join(
            f"{columns[each]} {shares[each]:.0%}"
            for each in np.argsort(-shares)[:3]
            if shares[each] >= 0.05
        )
        rows.append((number, len(members), profile or "far from any span", ", ".join(typical)))
    return pd.DataFrame(rows, columns=["Cluster", "Words", "Profile", "Typical words"])


@st.cache_resource(show_spinner=False, max_entries=12)
def lay_out(run_id: int, number: int, kinds: list[SlfKind], clusters: int | None) -> WordMap:
    """With no number of clusters, they are those that the run used."""
    table = state.table(run_id, number)
    tally, vocabulary = table.words, table.words.layout.vocabulary
    rows = rankings.worth_mapping(tally, _MAPPED_WORDS)
    profiles = rankings.profiles(tally, kinds, rows)
    shares = rankings.shares(tally, "word", rows)
    groups = (
        table.clusters[rows]
        if clusters is None and table.clusters is not None
        else cluster(profiles, clusters or 1, 0)
    )
    classes = np.column_stack([shares, 1 - shares.sum(axis=1)]).argmax(axis=1)
    words = pd.DataFrame(
        {
            "Word": vocabulary.words.take(rows).strings,
            "Seen": vocabulary.counts[rows],
            "Class": np.array([*tally.layout.labels, OUTSIDE], object)[classes],
            "Cluster": groups + 1,
        }
    )
    vectors = np.pad(profiles, [(0, 0), (0, 2)])
    vectors += (
        np.random.default_rng(0)
        .normal(0, _JITTER / vectors.shape[1] ** 0.25, vectors.shape)
        .astype(np.float32)
    )
    centred = vectors - vectors.mean(axis=0)
    sketch = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -2:]
    columns = [
        f"{KIND_TITLES[kind].lower()} {label}" for kind in kinds for label in tally.layout.labels
    ]
    key = f"map {run_id} {number} {' '.join(kinds)} {clusters}"
    return WordMap(key, words, _groups(words, profiles, columns), vectors, sketch)


@st.fragment(run_every=2)
def _await_umap(vectors: np.ndarray) -> None:
    st.caption(
        ":material/progress_activity: This is a first sketch (PCA). "
        "UMAP is at work, and takes about a minute at first."
    )
    with explained():
        if projection(state.workspace().cache, vectors) is not None:
            st.rerun()


def _chosen_map(run: Run, number: int) -> WordMap:
    table = state.table(run.id, number)
    names = {"word": "Word", "boundary": "Boundary"} | (
        {"window": "Window"} if "window" in table.words.layout.kinds else {}
    )
    usual = [
        each
        for each in names
        if each in run.options.slf_kinds and (each == "word" or run.facts.task == "spans")
    ]
    kinds = widgets.choose_many(
        "Kinds of SLF", names, f"kinds of {run.id}", usual, placeholder="Word", width=270
    )
    counts = ({0: "As the run used"} if table.clusters is not None else {}) | {
        each: str(each) for each in (12, 4, 8, 16, 24, 32, 48, 64)
    }
    clusters = widgets.choose("Clusters", counts, f"clusters of {run.id}", width=160)
    return lay_out(run.id, number, expand_kinds(kinds or ["word"]), clusters or None)


def _forget_search() -> None:
    st.session_state[_SEARCH] = ""
    _forget_lasso()


def _forget_lasso() -> None:
    st.session_state[_CLICKS] = st.session_state.get(_CLICKS, 0) + 1


def _forget_cluster(word_map: WordMap) -> None:
    st.session_state[word_map.key] = {"selection": {"cells": []}}
    _forget_lasso()


def _found(word_map: WordMap, run: Run) -> pd.DataFrame | None:
    words, forget = word_map.words, partial(_forget_cluster, word_map)
    typed = widgets.search("Find words that start with", _SEARCH, on_change=forget)
    starts = tuple(map(search.folded, search.tokens_of(typed, run))) if typed.strip() else ()
    return words[words["Word"].str.startswith(starts)] if starts else None


def _say_unmapped(words: pd.DataFrame, run: Run, number: int) -> None:
    known = set(state.table(run.id, number).words.layout.vocabulary.words.strings)
    for word in dict.fromkeys(map(search.folded, search.tokens_of(st.session_state[_SEARCH], run))):
        if word in known and not (words["Word"] == word).any():
            st.info(
                plain(f"“{word}” is in the table, but not among the {len(words):,} mapped words.")
            )
            if st.button("Look it up", key=f"look up {word}"):
                widgets.open_word(word, run)
        elif not words["Word"].str.startswith(word).any():
            st.info(plain(f"No mapped word starts with “{word}”."))


def _clicked_cluster(word_map: WordMap) -> pd.DataFrame | None:
    words, groups = word_map.words, word_map.groups
    cell = widgets.table(groups, word_map.key, clickable=True, on_select=_forget_search)
    return words[words["Cluster"] == groups["Cluster"][cell[0]]] if cell else None


def _places(word_map: WordMap) -> np.ndarray:
    if len(word_map.words) >= _FEWEST_FOR_UMAP:
        with explained():
            if (places := projection(state.workspace().cache, word_map.vectors)) is not None:
                return places
            _await_umap(word_map.vectors)
    return word_map.sketch


def _lassoed(chart: go.Figure, word_map: WordMap) -> pd.DataFrame | None:
    """A lasso lasts until the chart changes, as it does with each search and each click below."""
    chart.update_layout(meta=st.session_state.get(_CLICKS))
    modes = ("lasso", "box", "points")
    points = charts.show(
        chart, "word map", on_select="rerun", selection_mode=modes
    ).selection.points
    rows = sorted({point["customdata"] for point in points if "customdata" in point})
    return word_map.words.loc[rows] if rows else None


def show(run: Run, number: int) -> None:
    if len(state.table(run.id, number).words.counts) < 3:
        st.info("The table has too few words for a map.")
        return
    with st.container(horizontal=True):
        word_map = _chosen_map(run, number)
        by = widgets.choose(
            "Colour by", widgets.as_names(["Cluster", "Class"]), "colour by", width=130
        )
        found = _found(word_map, run)
    left, right = st.columns([7, 3], gap="medium")
    members = _clicked_cluster(word_map)
    picked = members if found is None else found
    with left:
        marked = [] if picked is None else list(picked.index)
        chart = map_chart.chart(word_map.words, _places(word_map), by, marked)
        lassoed = _lassoed(chart, word_map)
    listed = next(each for each in (lassoed, picked, word_map.words) if each is not None)
    with right:
        if found is not None:
            _say_unmapped(word_map.words, run, number)
        st.caption(
            f"{counted(len(listed), 'word')}. Draw a lasso, search, or click a cluster below."
        )
        widgets.word_table(listed[["Word", "Class", "Cluster"]], "mapped", run)
    with st.container(horizontal=True):
        charts.download_figure(chart, "word map")
        widgets.download_table(listed, "words", "Listed words")
