"""The chart of the map of words."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from slf_app.ui import charts, state
from slf_app.workspace.colours import GREY, nth_colour

_MOST_NAMES = 40
_NAME_SIZE = (0.14, 0.07)  # as shares of the map
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "star", "triangle-down", "x")


def _legible(places: np.ndarray, candidates: list[int]) -> list[int]:
    """The first of these words whose names would not cover each other."""
    scaled = places[candidates] / (np.ptp(places, axis=0) + 1e-9) / _NAME_SIZE
    is_free, chosen = np.ones(len(candidates), bool), list[int]()
    while is_free.any() and len(chosen) < _MOST_NAMES:
        chosen.append(int(is_free.argmax()))
        is_free &= (np.abs(scaled - scaled[chosen[-1]]) > 1).any(axis=1)
    return [candidates[each] for each in chosen]


def _groups(words: pd.DataFrame, places: np.ndarray, by: str, faint: bool) -> Iterator[go.Scatter]:
    """A colour that comes round again gets another symbol."""
    labels, uses = state.label_colours(), Counter[str]()
    for value, members in words.groupby(by):
        colour = nth_colour(value - 1) if by == "Cluster" else labels.get(value, GREY)
        yield go.Scatter(
            x=places[members.index, 0],
            y=places[members.index, 1],
            customdata=members.index.tolist(),
            text=list(map(charts.text, members["Word"])),
            name=f"Cluster {value}" if by == "Cluster" else charts.text(value),
            mode="markers",
            hoverinfo="text+name",
            marker={
                "size": 3 + 1.1 * np.log1p(members["Seen"].to_numpy()),
                "color": colour,
                "symbol": _SYMBOLS[uses[colour] % len(_SYMBOLS)],
                "opacity": 0.25 if faint else 0.65,
                "line_width": 0,
            },
        )
        uses[colour] += 1


def _name(word: str, place: np.ndarray, ink: str, paper: str) -> dict[str, Any]:
    return {
        "x": place[0],
        "y": place[1],
        "text": charts.text(word),
        "font": {"color": ink, "size": 13},
        "bgcolor": charts.translucent(paper, 0.8),
        "borderpad": 0,
        "showarrow": False,
        "yshift": 14,
    }


def chart(words: pd.DataFrame, places: np.ndarray, by: str, marked: list[int]) -> go.Figure:
    """Every marked word is ringed, and as many are named as there is room for."""
    ink, paper = charts.ink(), "#0e1117" if st.context.theme.type == "dark" else "#ffffff"
    rings = go.Scatter(
        x=places[marked, 0].tolist(),
        y=places[marked, 1].tolist(),
        name="marked",
        mode="markers",
        marker={"symbol": "circle-open", "size": 12, "color": ink, "line_width": 1.2},
        showlegend=False,
        hoverinfo="skip",
    )
    figure = charts.figure(height=460).add_traces(
        [*_groups(words, places, by, bool(marked)), rings]
    )
    named = _legible(places, marked or list(words.index))
    return figure.update_layout(
        annotations=[_name(words["Word"][each], places[each], ink, paper) for each in named],
        legend={"orientation": "v", "x": 1, "y": 0.95, "yanchor": "top", "itemsizing": "constant"},
        xaxis_visible=False,
        yaxis_visible=False,
        dragmode="lasso",
        showlegend=True,
        margin_t=10,
    )
