"""Plotly figures in one style. Plotly renders some HTML, so users' text is escaped."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from slf_app.ui.widgets import download, file_name
from slf_app.workspace.colours import GREY


def text(value: object) -> str:
    return html.escape(str(value), quote=False).replace("%{", "%\u2060{").replace("$", "&#36;")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def ink() -> str:
    return "#fafafa" if st.context.theme.type == "dark" else "#222"


def figure(x: str = "", y: str = "", height: int = 360) -> go.Figure:
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
            "xaxis": {"title": text(x), "automargin": True},
            "yaxis": {"title": text(y), "automargin": True},
            "legend": {
                "orientation": "h",
                "y": 1.02,
                "yanchor": "bottom",
                "x": 0,
                "traceorder": "normal",
            },
            "hoverlabel": {"namelength": -1},
        }
    )


def stacked_shares(
    rows: Sequence[str], shares: Mapping[str, Sequence[float]], colours: Mapping[str, str]
) -> go.Figure:
    """A bar for each row, cut into its labels' shares and the rest, which is no span."""
    chart = figure(height=40 + 26 * len(rows))
    rest = [1 - sum(row) for row in zip(*shares.values(), strict=True)]
    parts = [
        *((label, values, colours.get(label, GREY)) for label, values in shares.items()),
        ("no span", rest, translucent(GREY, 0.45)),
    ]
    for name, values, colour in parts:
        if max(values, default=0) >= 0.005:
            chart.add_bar(
                y=list(range(len(rows))),
                x=list(values),
                name=text(name),
                text=[text(name) if value > 0.15 else "" for value in values],
                textposition="inside",
                orientation="h",
                marker_color=colour,
                hovertemplate="%{x:.1%}",
            )
    chart.update_traces(textfont_color=ink(), marker_line_color=GREY, selector={"name": "no span"})
    chart.update_layout(barmode="stack", showlegend=False, margin_t=0)
    chart.update_xaxes(range=[0, 1], tickformat=".0%", showgrid=True)
    chart.update_yaxes(
        tickvals=list(range(len(rows))),
        ticktext=list(map(text, rows)),
        range=[len(rows) - 0.5, -0.5],
    )
    return chart


def show(chart: go.Figure, name: str, **more: Any) -> Any:
    picture = {"format": "png", "filename": file_name(name, ""), "scale": 3}
    config = {"displaylogo": False, "toImageButtonOptions": picture, "showSendToCloud": False}
    return st.plotly_chart(chart, config=config, key=f"chart {name}", **more)


def download_figure(chart: go.Figure, name: str) -> None:
    def make() -> bytes:
        return (
            go.Figure(chart).update_layout(template="plotly_white", height=560).to_html().encode()
        )

    hint = "A page that works offline. For a picture, use the camera above the chart."
    download("Figure", make, name, ".html", type="tertiary", help=hint)
