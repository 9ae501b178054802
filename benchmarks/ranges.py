"""A picture of published curves, each against the range of many runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

_COLUMNS, _WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM, _RIGHT = 4, 200, 190, 34, 26, 24, 12
_OURS, _THEIRS, _GRID = "#1f6fb2", "#c2410c", "#ddd"
_LEGEND = 30


class Panel(NamedTuple):
    published: Sequence[float]
    runs: Sequence[Sequence[float]]


def _panel(title: str, steps: Sequence[int], panel: Panel) -> Iterator[str]:
    xs = np.interp(steps, [0, max(steps)], [_LEFT, _WIDTH - _RIGHT])

    def y(f1: float) -> float:
        return round(float(np.interp(f1, [0, 100], [_HEIGHT - _BOTTOM, _TOP])), 1)

    def points(f1s: Iterable[float]) -> list[str]:
        return [f"{x:.1f},{y(f1)}" for x, f1 in zip(xs, f1s, strict=True)]

    yield f'<text x="{_LEFT}" y="{_TOP - 8}" font-weight="bold">{title}</text>'
    for f1 in range(0, 101, 25):
        yield f'<path d="M{_LEFT} {y(f1)}H{_WIDTH - _RIGHT}" stroke="{_GRID}"/>'
        yield f'<text x="{_LEFT - 5}" y="{y(f1) + 4:.1f}" text-anchor="end">{f1}</text>'
    for x, step in zip(xs, steps, strict=True):
        yield f'<text x="{x:.1f}" y="{_HEIGHT - _BOTTOM + 15}" text-anchor="middle">{step}</text>'
    band = points(np.min(panel.runs, 0)) + points(np.max(panel.runs, 0))[::-1]
    yield f'<polygon points="{" ".join(band)}" fill="{_OURS}" opacity=".2"/>'
    for f1s, colour in ((np.mean(panel.runs, 0), _OURS), (panel.published, _THEIRS)):
        line = " ".join(points(f1s))
        yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'


def picture(panels: Mapping[str, Panel], steps: Sequence[int]) -> str:
    """As SVG."""
    width, height = _COLUMNS * _WIDTH, -(-len(panels) // _COLUMNS) * _HEIGHT + _LEGEND
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="sans-serif" font-size="11" fill="#333">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
        f'<text x="{_LEFT}" y="18" font-size="13">F1 by iteration: <tspan fill="{_THEIRS}">the '
        f'paper</tspan>, and <tspan fill="{_OURS}">our mean and range</tspan></text>',
    ]
    for number, (title, panel) in enumerate(panels.items()):
        row, column = divmod(number, _COLUMNS)
        place = f"translate({column * _WIDTH} {row * _HEIGHT + _LEGEND})"
        lines += [f'<g transform="{place}">', *_panel(title, steps, panel), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
