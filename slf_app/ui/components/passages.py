"""Sentences with highlighted spans, whose words and spans can be clicked."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from slf_app.documents.corpus import Sentence, TokenSpan
from slf_app.ui import state
from slf_app.ui.widgets import open_word
from slf_app.workspace.runs.records import Run

_HERE = Path(__file__).parent


def component(name: str, *scripts: str) -> Any:
    """The scripts are joined into one module, since a component has no build step."""
    return st.components.v2.component(
        name,
        css="\n".join((_HERE / each).read_text("utf-8") for each in ("spans.css", f"{name}.css")),
        js="\n".join(
            (_HERE / f"{each}.js").read_text("utf-8") for each in ("spans", *scripts, name)
        ),
    )


class Line(NamedTuple):
    sentence: Sentence
    caption: str = ""
    focus: tuple[int, int] | None = None
    """Tokens to underline."""
    joined: bool = False
    """Whether it belongs with the line above, as a prediction does with its gold sentence."""


class Click(NamedTuple):
    line: int
    token: int
    span: TokenSpan | None


def _drawn(line: Line) -> dict[str, Any]:
    sentence = line.sentence
    spans = [span._asdict() for span in sentence.spans]
    return line._asdict() | {
        "sentence": {"tokens": sentence.tokens, "spaced": sentence.gaps(), "spans": spans}
    }


def clickable(
    lines: Sequence[Line], key: str, colours: dict[str, str] | None = None
) -> Click | None:
    data = {"lines": list(map(_drawn, lines)), "colours": colours or state.label_colours()}
    place = component("passages")(key=key, data=data, on_click_change=lambda: None).click
    if not place or place[0] >= len(lines) or place[1] >= len(lines[place[0]].sentence.tokens):
        return None
    spans = (each for each in lines[place[0]].sentence.spans if each.start <= place[1] < each.end)
    return Click(place[0], place[1], next(spans, None))


def show(
    lines: Iterable[Line], key: str, run: Run | None = None, colours: dict[str, str] | None = None
) -> None:
    """A click on a word opens it on the Words page."""
    listed = list(lines)
    if click := clickable(listed, key, colours):
        open_word(listed[click.line].sentence.tokens[click.token], run)
