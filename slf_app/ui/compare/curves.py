"""Scores by round, time or labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from slf_app.evaluation.scores import Counts, total
from slf_app.methods.training import HELD_OUT, MAIN, TEST
from slf_app.ui import charts, widgets
from slf_app.workspace.colours import GREY, PALETTE, nth_colour
from slf_app.workspace.records import Run

_AXES = {"number": "Round", "seconds": "Seconds", "labelled_tokens": "Labelled tokens"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
_DASHES = ("solid", "dot", "dashdot", "longdash")
_SPLITS = {HELD_OUT: "Held-out data", TEST: "Test set"}
ALL_LABELS, DETECTION, CLASSIFICATION = "", "detection", "classification"


class View(NamedTuple):
    split: str
    measure: str = "f1"
    axis: str = "number"
    label: str = ALL_LABELS
    part: str = MAIN
    """The whole model, or the start of the names of some of its parts' series."""


def repeats(runs: Sequence[Run]) -> list[list[Run]]:
    """Runs that differ only in their seed."""
    groups = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.id):
        groups[run.family].append(run)
    return list(groups.values())


def colour(run: Run) -> str:
    return nth_colour(run.family - 1)


def group_name(group: Sequence[Run]) -> str:
    return (
        group[0].title
        if len(group) == 1
        else re.sub(r", seed \d+", "", group[0].title) + f" (mean of {len(group)})"
    )


def _points(group: Sequence[Run], view: View, series: str) -> np.ndarray:
    """By round: x, and the mean, lowest and highest score. A run that stopped stays at its last."""
    curves = []
    for run in group:
        scores = [each.series[view.split][series] for each in run.rounds]
        counts = [
            each.get(view.label, Counts()) if view.label else total(each.values())
            for each in scores
        ]
        curves.append(
            [
                (getattr(round_, view.axis), 100 * (getattr(each, view.measure) or 0))
                for round_, each in zip(run.rounds, counts, strict=True)
            ]
        )
    longest = max(curves, key=len)
    padded = np.array(
        [[*curve, *((x, curve[-1][1]) for x, _ in longest[len(curve) :])] for curve in curves]
    )
    ys = padded[..., 1]
    return np.column_stack(
        [padded[..., 0].mean(axis=0), ys.mean(axis=0), ys.min(axis=0), ys.max(axis=0)]
    )


def _lines(runs: Sequence[Run], view: View) -> list[tuple[list[Run], str, int, np.ndarray]]:
    lines = []
    for group in repeats(
        [run for run in runs if run.rounds and view.split in run.rounds[0].series]
    ):
        names = [
            name for name in group[0].rounds[0].series[view.split] if name.startswith(view.part)
        ]
        for place, series in enumerate(reversed(names)):
            name = group_name(group) + (
                "" if series == MAIN else "," + series.removeprefix(view.part)
            )
            lines.append((group, name, place, _points(group, view, series)))
    return lines


def _traces(
    group: list[Run], name: str, place: int, points: np.ndarray, view: View
) -> list[dict[str, Any]]:
    (x, mean, low, high), hue, first = points.T.tolist(), colour(group[0]), group[0]
    common = {"type": "scatter", "legendgroup": f"{first.id} {place}", "name": charts.text(name)}
    symbol = _SYMBOLS[(first.family - 1) // len(PALETTE) % len(_SYMBOLS)]
    titles = [each.title for each in max(group, key=lambda run: len(run.rounds)).rounds]
    line = {"color": hue, "dash": _DASHES[place % len(_DASHES)]}
    traces = [
        common
        | {
            "x": x,
            "y": mean,
            "text": titles,
            "mode": "lines+markers",
            "line": line,
            "marker": {"symbol": symbol, "size": 6},
            "hovertemplate": "%{y:.2f} %{text}",
        }
    ]
    quiet = common | {"showlegend": False, "hoverinfo": "skip"}
    if len(group) > 1:
        traces.append(
            quiet
            | {
                "x": x + x[::-1],
                "y": high + low[::-1],
                "mode": "none",
                "fill": "toself",
                "fillcolor": charts.translucent(hue, 0.15),
            }
        )
    if view.part == MAIN:
        kept = sorted({run.kept for run in group if run.kept is not None})
        star = {"symbol": "star", "size": 14, "color": hue}
        traces.append(
            quiet
            | {
                "x": [x[each] for each in kept],
                "y": [mean[each] for each in kept],
                "mode": "markers",
                "marker": star,
            }
        )
    return traces


def chart(runs: Sequence[Run], view: View) -> go.Figure:
    measure = runs[0].measure if view.measure == "f1" else view.measure
    figure = charts.figure(_AXES[view.axis], f"{view.split.capitalize()} {measure}", 430)
    lines = _lines(runs, view)
    figure.add_traces([trace for line in lines for trace in _traces(*line, view)])
    baselines = [line for line in lines if line[0][0].options.method == "supervised"]
    baselines = baselines or [
        line
        for line in lines
        if line[0][0].options.method in ("slf", "self-training", "recommended")
    ]
    if baselines:
        figure.add_hline(
            baselines[0][3][0, 1],
            line={"dash": "dash", "color": GREY, "width": 1.5},
            annotation_text="labels only",
            annotation_position="top right",
        )
    if view.axis == "number":
        figure.update_xaxes(dtick=1 + max((len(line[3]) for line in lines), default=0) // 12)
    if len(lines) > 4:
        figure.update_layout(legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"})
    return figure.update_layout(showlegend=True)


def choose_split(runs: Sequence[Run]) -> str:
    return widgets.choose(
        "Scored on",
        {
            each: name
            for each, name in _SPLITS.items()
            if any(each in run.facts.exams for run in runs)
        },
        "split",
    )


def warn_if_unlike(runs: Sequence[Run], split: str) -> bool:
    exams = {
        frozenset(run.facts.exams[split] for run in group)
        for group in repeats([run for run in runs if split in run.facts.exams])
    }
    if unlike := any(
        not (first <= second or second <= first) for first in exams for second in exams
    ):
        st.warning(
            "These runs were scored on different sentences, so their scores cannot be ranked "
            "against each other.",
            icon=":material/warning:",
        )
    return unlike


def scored(runs: Sequence[Run]) -> list[Run]:
    """Those that have scores to show. If there are none, it says why."""
    found = [run for run in runs if run.kept is not None and run.facts.exams]
    if not found:
        waiting = any(run.is_active for run in runs)
        st.info(
            "Waiting for the first round."
            if waiting
            else "None of these runs has a score. The Runs section says why."
        )
    return found


def _view(runs: Sequence[Run]) -> View:
    with st.container(horizontal=True):
        split = choose_split(runs)
        series = {
            name: scores
            for run in runs
            for name, scores in run.rounds[-1].series.get(split, {}).items()
        }
        parts = {
            MAIN: "Whole model",
            DETECTION: "Finding spans",
            CLASSIFICATION: "Classifying true spans",
        }
        parts = {
            each: title
            for each, title in parts.items()
            if any(name.startswith(each) for name in series)
        }
        part = widgets.choose("Stage", parts, "part") if len(parts) > 1 else MAIN
        labels = sorted(
            {label for name, scores in series.items() if name.startswith(part) for label in scores}
        )
        measures = {
            "f1": runs[0].measure.capitalize(),
            "precision": "Precision",
            "recall": "Recall",
        }
        return View(
            split,
            widgets.choose("Measure", measures, "measure"),
            widgets.choose("Against", _AXES, "axis"),
            widgets.choose(
                "Label", {ALL_LABELS: "All labels"} | widgets.as_names(labels), "curve label"
            ),
            part,
        )


def show(compared: Sequence[Run]) -> None:
    if not (runs := scored(compared)):
        return
    view = _view(runs)
    warn_if_unlike(runs, view.split)
    charts.show(figure := chart(runs, view), "curves")
    rows = [
        (name, *point) for _, name, _, points in _lines(runs, view) for point in points.tolist()
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            "★ marks the round that was kept, chosen on held-out data. "
            "A band runs from the worst seed to the best."
        )
        charts.download_figure(figure, "curves")
        widgets.download_table(
            pd.DataFrame(rows, columns=["Run", _AXES[view.axis], "Mean", "Lowest", "Highest"]),
            "curves",
        )
