"""Text with highlighted spans, which may nest, overlap or end inside a word. Words and spans can
be clicked."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from slf_app.documents.corpus import Document, Sentence
from slf_app.documents.spans import CharacterSpan, in_order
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
    """All offsets are into `text`, of which only the sentence is shown."""

    text: str
    sentence: Sentence
    spans: Sequence[CharacterSpan] = ()
    caption: str = ""
    focus: tuple[int, int] = (0, 0)
    """Characters to set in bold."""
    joined: bool = False
    """Whether it belongs with the line above, as a prediction does with its gold sentence."""


def lines_of(document: Document) -> list[Line]:
    placed = zip(document.sentences, document.by_sentence(), strict=True)
    return [Line(document.text, sentence, spans) for sentence, spans in placed]


class Click(NamedTuple):
    line: Line
    word: str
    span: CharacterSpan | None
    """The one whose label was clicked, or else the innermost at the click."""
    token: int = 0


def _drawn(line: Line) -> dict[str, Any]:
    """The text goes in pieces, which no edge falls inside, since a browser counts otherwise."""
    sentence, spans = line.sentence, in_order(line.spans)
    tokens = [(start, sentence.end_of(at)) for at, start in enumerate(sentence.starts)]
    edges = set(line.focus).union(*tokens, *(each[:2] for each in spans))
    pieces = []
    for start, end in pairwise(
        sorted(each for each in edges if sentence.start <= each <= sentence.end)
    ):
        first, last = sentence.token_range(start, end)
        pieces.append(
            {
                "text": line.text[start:end],
                "token": first if first < last else None,
                "focus": line.focus[0] <= start < line.focus[1],
                "spans": [at for at, span in enumerate(spans) if span.start <= start < span.end],
            }
        )
    labels = [{"label": each.label, "confidence": each.confidence} for each in spans]
    return {"pieces": pieces, "spans": labels, "caption": line.caption, "joined": line.joined}


def clickable(
    lines: Sequence[Line], key: str, colours: dict[str, str] | None = None, lead: str = ""
) -> Click | None:
    """With a `lead`, the focus is set off, and scrolled to whenever the lead changes."""
    data = {
        "lines": list(map(_drawn, lines)),
        "colours": colours or state.label_colours(),
        "lead": lead,
    }
    if not (place := component("passages")(key=key, data=data, on_click_change=lambda: None).click):
        return None
    number, token, span = place
    try:
        line = lines[number]
        clicked = None if span is None else in_order(line.spans)[span]
        return Click(line, line.sentence.tokens[token], clicked, token)
    except IndexError:  # the page has changed since the click
        return None


def show(
    lines: Iterable[Line], key: str, run: Run | None = None, colours: dict[str, str] | None = None
) -> None:
    """A click on a word opens it on the Words page."""
    if click := clickable(list(lines), key, colours):
        open_word(click.word, run)
