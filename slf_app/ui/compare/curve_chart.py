"""The chart of scores by round, time or labels."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from slf_app.evaluation.scores import Counts, total
from slf_app.options.registry import Method
from slf_app.training.scoring import MAIN
from slf_app.ui import charts
from slf_app.workspace.colours import GREY, PALETTE, nth_colour
from slf_app.workspace.runs.records import Run

AXES = {"number": "Round", "seconds": "Seconds", "labelled_tokens": "Labelled tokens"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")
_DASHES = ("solid", "dot", "dashdot", "longdash")
_MOST_BASELINES = 4
ALL_LABELS = ""


class CurveView(NamedTuple):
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


class Curve(NamedTuple):
    group: list[Run]
    name: str
    place: int
    """Its place among the lines of its group."""
    points: np.ndarray
    """By round: x, and the mean, lowest and highest score."""

    @property
    def method(self) -> Method:
        return self.group[0].options.method_traits


def _curve(run: Run, view: CurveView, series: str) -> list[tuple[float, float]]:
    points: list[tuple[float, float]] = []
    for round_ in run.rounds:
        scores = round_.series[view.split][series]
        counts = scores.get(view.label, Counts()) if view.label else total(scores.values())
        points.append((getattr(round_, view.axis), 100 * (getattr(counts, view.measure) or 0)))
    return points


def _points(group: Sequence[Run], view: CurveView, series: str) -> np.ndarray:
    """A run that stopped before the others stays at its last score."""
    curves = [_curve(run, view, series) for run in group]
    longest = max(curves, key=len)
    padded = [curve + [(x, curve[-1][1]) for x, _ in longest[len(curve) :]] for curve in curves]
    xs, ys = np.transpose(padded)
    return np.column_stack([xs.mean(axis=1), ys.mean(axis=1), ys.min(axis=1), ys.max(axis=1)])


def labels_of(run: Run, split: str, part: str) -> set[str]:
    """Those that it was scored on."""
    return {
        label
        for round_ in run.rounds
        for name, scores in round_.series.get(split, {}).items()
        if name.startswith(part)
        for label in scores
    }


def lines_of(runs: Sequence[Run], view: CurveView) -> list[Curve]:
    shown = [
        run
        for run in runs
        if run.rounds and view.split in run.rounds[0].series
        if not view.label or view.label in labels_of(run, view.split, view.part)
    ]
    lines = []
    for group in repeats(shown):
        all_series = group[0].rounds[0].series[view.split]
        own_series = [each for each in reversed(all_series) if each.startswith(view.part)]
        for place, series in enumerate(own_series):
            detail = "" if series == MAIN else "," + series.removeprefix(view.part)
            lines.append(
                Curve(group, group_name(group) + detail, place, _points(group, view, series))
            )
    return lines


def _traces(line: Curve, view: CurveView) -> Iterator[dict[str, Any]]:
    x, mean, low, high = line.points.T.tolist()
    first = line.group[0]
    hue, name = colour(first), charts.text(line.name)
    common = {"type": "scatter", "legendgroup": f"{first.id} {line.place}", "name": name}
    quiet = common | {"showlegend": False, "hoverinfo": "skip"}
    yield common | {
        "x": x,
        "y": mean,
        "text": [each.title for each in max((run.rounds for run in line.group), key=len)],
        "mode": "lines+markers",
        "line": {"color": hue, "dash": _DASHES[line.place % len(_DASHES)]},
        "marker": {
            "symbol": _SYMBOLS[(first.family - 1) // len(PALETTE) % len(_SYMBOLS)],
            "size": 6,
        },
        "hovertemplate": "%{y:.2f} %{text}",
    }
    if len(line.group) > 1:
        band = {"mode": "none", "fill": "toself", "fillcolor": charts.translucent(hue, 0.15)}
        yield quiet | band | {"x": x + x[::-1], "y": high + low[::-1]}
    if view.part == MAIN:
        kept = sorted({run.kept for run in line.group if run.kept is not None})
        stars = {"mode": "markers", "marker": {"symbol": "star", "size": 14, "color": hue}}
        yield quiet | stars | {"x": [x[each] for each in kept], "y": [mean[each] for each in kept]}


def _labelled_data(line: Curve, split: str) -> frozenset[object]:
    """Equal for lines that learned from the same sentences, and were scored on the same."""
    return frozenset(
        (
            run.inputs.train_versions,
            (run.options.sentences, run.options.documents, run.options.seed)
            if run.options.sentences or run.options.documents
            else None,
            run.facts.gold_sets[split],
        )
        for run in line.group
    )


def _baselines(lines: Sequence[Curve], split: str) -> Iterator[dict[str, Any]]:
    """The best that the labels gave alone, for each set of labelled data."""
    alike = defaultdict(list)
    for line in lines:
        alike[_labelled_data(line, split)].append(line)
    for some in alike.values() if len(alike) <= _MOST_BASELINES else ():
        if fitting := [line for line in some if line.method.starts_from_labels]:
            best = max(fitting, key=lambda line: line.points[0, 1])
            whose = f", with the data of {charts.text(best.name)}" * (len(alike) > 1)
            hue = colour(best.group[0]) if len(alike) > 1 else GREY
            yield {
                "y": best.points[0, 1],
                "line": {"dash": "dash", "color": hue, "width": 1.5},
                "annotation_text": f"labels only{whose}",
            }


def chart(runs: Sequence[Run], view: CurveView) -> go.Figure:
    measure = runs[0].measure if view.measure == "f1" else view.measure
    figure = charts.figure(AXES[view.axis], f"{view.split.capitalize()} {measure}", 430)
    lines = lines_of(runs, view)
    figure.add_traces([trace for line in lines for trace in _traces(line, view)])
    for baseline in _baselines(lines, view.split):
        figure.add_hline(**baseline, annotation_position="top right")
    if view.axis == "number":
        figure.update_xaxes(dtick=1 + max((len(line.points) for line in lines), default=0) // 12)
    if len(lines) > 4:
        figure.update_layout(legend={"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"})
    return figure.update_layout(showlegend=True)
