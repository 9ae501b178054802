"""The map of words."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from slf_app.features.slf_table import expand_kinds
from slf_app.ui import charts, state, widgets
from slf_app.ui.clusters import layout
from slf_app.ui.messages import counted, explained
from slf_app.workspace.colours import GREY, nth_colour
from slf_app.workspace.projections import projection
from slf_app.workspace.runs.records import Run

_FEWEST_FOR_UMAP = 30
_NAMED_POINTS = 40
_NAME_SIZE = (0.13, 0.08)  # as shares of the map


def _landmarks(places: np.ndarray) -> list[int]:
    """The most frequent words whose names would not cover each other."""
    scaled, chosen = places / (np.ptp(places, axis=0) + 1e-9) / _NAME_SIZE, list[int]()
    is_free = np.ones(len(places), bool)
    while is_free.any() and len(chosen) < _NAMED_POINTS:
        chosen.append(int(is_free.argmax()))
        is_free &= (np.abs(scaled - scaled[chosen[-1]]) > 1).any(axis=1)
    return chosen


def _chart(words: pd.DataFrame, places: np.ndarray, by: str, found: pd.DataFrame) -> go.Figure:
    chart, labels = charts.figure(height=440), state.label_colours()
    sizes = 3 + 1.1 * np.log1p(words["Seen"].to_numpy())
    names = np.array([charts.text(each) for each in words["Word"]], object)
    traces = [
        go.Scatter(
            x=places[members.index, 0],
            y=places[members.index, 1],
            customdata=members.index.tolist(),
            text=names[members.index],
            name=f"Cluster {value}" if by == "Cluster" else charts.text(value),
            mode="markers",
            hoverinfo="text+name",
            marker={
                "size": sizes[members.index],
                "color": nth_colour(value - 1) if by == "Cluster" else labels.get(value, GREY),
                "opacity": 0.6,
                "line_width": 0,
            },
        )
        for value, members in words.groupby(by)
    ]
    named = list(found.index[:_NAMED_POINTS]) or _landmarks(places)
    ring = {"symbol": "circle-open", "size": 16, "color": "#d55e00", "line_width": 3}
    traces.append(
        go.Scatter(
            x=places[named, 0],
            y=places[named, 1],
            text=names[named],
            mode="markers+text" if len(found) else "text",
            marker=ring,
            textposition="top center",
            showlegend=False,
            hoverinfo="skip",
        )
    )
    chart.add_traces(traces).update_xaxes(visible=False).update_yaxes(visible=False)
    return chart.update_layout(
        dragmode="lasso", showlegend=by == "Class" and len(traces) <= 12, margin_t=10
    )


@st.fragment(run_every=2)
def _await_umap(vectors: np.ndarray) -> None:
    st.caption(
        ":material/progress_activity: This is a first sketch (PCA). "
        "UMAP is at work, and takes about a minute at first."
    )
    with explained():
        if projection(state.workspace().cache, vectors) is not None:
            st.rerun()


def _chosen_map(run: Run, number: int) -> layout.WordMap:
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
    return layout.word_map(run.id, number, expand_kinds(kinds or ["word"]), clusters or None)


def show(run: Run, number: int) -> None:
    if len(state.table(run.id, number).words.counts) < 3:
        st.info("The raw text has too few words for a map.")
        return
    with st.container(horizontal=True):
        word_map = _chosen_map(run, number)
        by = widgets.choose(
            "Colour by", widgets.as_names(["Cluster", "Class"]), "colour by", width=130
        )
        typed = (
            st.text_input(
                "Find words", key="map search", live=True, icon=":material/search:", **widgets.KEPT
            )
            .lower()
            .split()
        )
    words, places = word_map.words, None
    found = words[words["Word"].str.startswith(tuple(typed))] if typed else words[:0]
    left, right = st.columns([7, 3], gap="medium")
    with left:
        if len(words) >= _FEWEST_FOR_UMAP:
            with explained():
                if (places := projection(state.workspace().cache, word_map.vectors)) is None:
                    _await_umap(word_map.vectors)
        chart = _chart(words, word_map.sketch if places is None else places, by, found)
        points = charts.show(
            chart, "word map", on_select="rerun", selection_mode=("lasso", "box", "points")
        ).selection.points
    frame = word_map.groups
    cell = widgets.table(frame, f"groups {len(frame)}", clickable=True)
    lassoed = sorted(
        {point["customdata"] for point in points if "customdata" in point} & set(words.index)
    )
    members = words[words["Cluster"] == frame["Cluster"][cell[0]]] if cell else words
    listed = words.loc[lassoed] if lassoed else found if typed else members
    with right:
        st.caption(
            f"{counted(len(listed), 'word')}. Draw a lasso, search, or click a cluster below."
        )
        widgets.word_table(listed[["Word", "Class", "Cluster"]], "mapped", run)
    with st.container(horizontal=True):
        charts.download_figure(chart, "word map")
        widgets.download_table(listed, "words", "Listed words")
