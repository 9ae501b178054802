"""The README's plot, from the tables in the manual: `python -m benchmarks.plot`."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import plotly.graph_objects as go
from playwright.sync_api import sync_playwright

DOCS = Path(__file__).parents[1] / "docs"
_SPEED = "tokens a second"
_OURS, _THEIRS = "#0072b2", "#777777"
_OUR_NAMES = {
    "default": "SLF Workbench, quick",
    "`--teacher`": "SLF Workbench, taught",
    "`--learner transformer`": "SLF Workbench, transformer",
}
_SIZE = {"width": 720, "height": 380}


def _rows(title: str) -> Iterator[dict[str, str]]:
    page = (DOCS / "benchmarks.md").read_text("utf-8")
    block = page.split(f"<!-- {title} -->")[1].split("<!-- end -->")[0]
    lines = [
        [cell.strip() for cell in line.split("|")] for line in re.findall(r"(?m)^\|(.*)\|$", block)
    ]
    for row in lines[2:]:
        yield dict(zip(["name", *map(str.lower, lines[0][1:])], row, strict=True))


def figure() -> go.Figure:
    rows = {row["name"]: row for title in ("Peers", "Transformers") for row in _rows(title)}
    chart = go.Figure()
    for name, row in rows.items():
        if row[_SPEED]:
            is_ours = name in _OUR_NAMES
            chart.add_scatter(
                x=[float(row[_SPEED].replace(",", ""))],
                y=[float(row["mean"])],
                text=[_OUR_NAMES.get(name, name)],
                mode="markers+text",
                textposition="top center" if is_ours else "bottom center",
                marker={"size": 12, "color": _OURS if is_ours else _THEIRS},
                cliponaxis=False,
            )
    return chart.update_layout(
        template="simple_white",
        showlegend=False,
        margin={"t": 30, "r": 30},
        xaxis={
            "type": "log",
            "title": "Tokens a second, on one core",
            "range": [2, 7],
            "dtick": 1,
        },
        yaxis={"title": "Test F1, mean of five corpora"},
        **_SIZE,
    )


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(device_scale_factor=2)
        page.set_content(figure().to_html(config={"staticPlot": True}))
        page.locator(".main-svg").first.screenshot(path=DOCS / "accuracy-and-speed.png")
