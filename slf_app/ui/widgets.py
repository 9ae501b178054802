"""Widgets that the pages share. Each remembers its value when the page changes, and keeps it in
the page's address."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import pandas as pd
import streamlit as st

from slf_app import progress
from slf_app.formats.cells import spreadsheet
from slf_app.ui import actions, address, state
from slf_app.ui.messages import announce, explained
from slf_app.workspace.runs import experiments
from slf_app.workspace.runs.records import Run

T = TypeVar("T")
_ROW_HEIGHT = 30
KEPT: Any = {"persist_state": "session"}


def heading(title: str, purpose: str) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.title(title, width="content")
        st.caption(purpose)


def _distinct(names: Mapping[T, str]) -> dict[T, str]:
    """Streamlit tells options apart by their names."""
    taken: dict[str, int] = {}
    for name in names.values():
        taken[name] = taken.get(name, 0) + 1
    return {
        value: name if taken[name] == 1 else f"{name} #{value}" for value, name in names.items()
    }


def _hold_one(key: str, names: Mapping[T, str], default: T, pinned: bool) -> None:
    """The default stands in when the remembered option is gone."""
    by_text = {str(each): each for each in names}
    value = address.recall(key, default, by_text.__getitem__, pinned=pinned)
    address.hold(key, value if value in names else default, list(names.values()))


def choose(
    label: str, names: Mapping[T, str], key: str, default: T | None = None, **more: Any
) -> T:
    shown, first = _distinct(names), next(iter(names)) if default is None else default
    _hold_one(key, shown, first, pinned=isinstance(first, int) and first > 0)  # ids come and go
    return st.selectbox(label, list(shown), format_func=shown.__getitem__, key=key, **KEPT, **more)


def choose_many(
    label: str, names: Mapping[T, str], key: str, default: Sequence[T] = (), **more: Any
) -> list[T]:
    shown, by_text = _distinct(names), {str(each): each for each in names}

    def read(text: str) -> list[T]:
        return [by_text[each] for each in dict.fromkeys(text.split(",")) if each in by_text]

    chosen = address.recall(key, list(default), read, pinned=bool(default))
    address.hold(key, [each for each in chosen if each in shown], list(shown.values()))
    return st.multiselect(
        label, list(shown), format_func=shown.__getitem__, key=key, **KEPT, **more
    )


def number(label: str, least: int, most: int, key: str, **more: Any) -> int:
    address.hold(key, min(max(address.recall(key, least, int), least), most))
    return st.number_input(label, least, most, key=key, **KEPT, **more)


def text(label: str, key: str, **more: Any) -> str:
    address.hold(key, address.recall(key, "", str))
    return st.text_input(label, key=key, **KEPT, **more)


def search(label: str, key: str, **more: Any) -> str:
    return text(label, key, live=True, icon=":material/search:", **more)


def toggle(label: str, key: str) -> bool:
    address.hold(key, address.recall(key, False, "True".__eq__))
    return st.toggle(label, key=key, **KEPT)


def page_count(items: Sized, size: int) -> int:
    return max(1, math.ceil(len(items) / size))


@contextmanager
def progress_bar(activity: str) -> Iterator[None]:
    """Shows what the engine reports meanwhile."""
    bar = st.progress(0.0, activity)

    def report(activity: str, done: float, total: float | None) -> None:
        bar.progress(min(done / (total or 1), 1.0), activity)

    try:
        with progress.listening(report):
            yield
    finally:
        bar.empty()


def as_names(values: Sequence[str]) -> dict[str, str]:
    return {value: value for value in values}


def section(key: str, names: Sequence[str]) -> str:
    """Like tabs, but only the open one is drawn."""
    _hold_one(key, as_names(names), names[0], pinned=True)
    return str(
        st.segmented_control(
            "Section", names, key=key, required=True, label_visibility="collapsed", **KEPT
        )
    )


def choose_run(runs: Sequence[Run]) -> Run:
    """Words, Clusters and Models all open on the same run."""
    by_id = {run.id: run for run in reversed(runs)}
    return by_id[choose("Run", {run.id: run.title for run in by_id.values()}, "run")]


def go(page: str, **choices: Any) -> NoReturn:
    """Open a page with these of its widgets set."""
    st.session_state["arriving"] = choices
    st.switch_page(f"pages/{page}.py")


def open_word(word: str, run: Run | None = None) -> NoReturn:
    go("words", word=word, attribute=0, words_section="Word", **({"run": run.id} if run else {}))


def offer_example() -> None:
    label, icon = "Load the example and train", ":material/rocket_launch:"
    with explained():
        workspace = state.workspace()
        if done := actions.once(label, experiments.example, workspace, type="primary", icon=icon):
            announce("The example is loaded. A baseline and an SLF run have started.")
            go("compare", compared=done.result)


def dead_end(message: str, page: str, action: str) -> NoReturn:
    """An empty page says what to do next."""
    with st.container(border=True):
        st.write(message)
        with st.container(horizontal=True):
            is_empty = not state.workspace().corpora.all()
            if is_empty:
                offer_example()
            if st.button(
                "Load your own data" if is_empty else action,
                type="secondary" if is_empty else "primary",
            ):
                go("corpora" if is_empty else page)
    stop()


def stop() -> NoReturn:
    """Ends a page that has nothing more to show, unless a run brings it."""
    if any(run.is_active for run in state.workspace().runs.all()):
        follow_runs(state.workspace().runs.all())
    address.stop()


def _progress_of(runs: Sequence[Run]) -> list[object]:
    return [(run.id, run.status, len(run.rounds)) for run in runs]


@st.fragment(run_every=1)
def follow_runs(drawn: Sequence[Run]) -> None:
    """Draw the page again when one of its runs has moved on."""
    ids = {run.id for run in drawn}
    now = [run for run in state.workspace().runs.all() if run.id in ids]
    if _progress_of(now) != _progress_of(drawn):
        st.rerun()


def file_name(name: str, suffix: str) -> str:
    return (re.sub(r"\W+", "-", name).strip("-")[:80] or "export") + suffix


def download(label: str, make: Callable[[], bytes], name: str, suffix: str, **more: Any) -> None:
    """The file is only made when the button is pressed."""
    st.download_button(
        label, make, file_name(name, suffix), on_click="ignore", icon=":material/download:", **more
    )


def _recall_cell(key: str, frame: pd.DataFrame) -> None:
    def read(text: str) -> Any:
        row, column = text.split(",", 1)
        frame[column].iloc[int(row)]
        return {"selection": {"cells": [(abs(int(row)), column)]}}

    def write(event: Any) -> str:
        return "".join(f"{row},{column}" for row, column in event["selection"].get("cells", ()))

    address.recall(key, {"selection": {"cells": []}}, read, write)


def table(
    frame: pd.DataFrame, key: str, *, clickable: bool = False, most_rows: int = 11, **more: Any
) -> tuple[int, str] | None:
    """Returns the row and column of a clicked cell. Streamlit's own export would let a word become
    a formula, so its toolbar is hidden and ours stands in."""
    numbers = {
        name: st.column_config.NumberColumn(format="%.2f") for name in frame.select_dtypes("float")
    }
    more |= {"column_config": numbers | more.get("column_config", {})}
    more |= {
        "row_height": _ROW_HEIGHT,
        "height": "content" if len(frame) <= most_rows else _ROW_HEIGHT * most_rows + 50,
    }
    if clickable:
        more = {"on_select": "rerun", "selection_mode": "single-cell"} | more
        _recall_cell(key, frame)
    event = st.dataframe(frame, key=key, hide_index=True, placeholder="", **more)
    cells = event.selection.cells if clickable else []
    return (cells[0][0], cells[0][1]) if cells and cells[0][0] < len(frame) else None


def download_table(frame: pd.DataFrame, name: str, label: str = "Table") -> None:
    def make() -> bytes:
        cells = frame.round(4).astype(object).where(frame.notna(), "")
        return spreadsheet(list(map(str, frame.columns)), cells.to_numpy().tolist())

    download(label, make, name, ".csv", type="tertiary", key=f"download {name}")


def word_table(frame: pd.DataFrame, key: str, run: Run, **more: Any) -> None:
    """A click on a row opens the word in its first column."""
    visit = st.session_state.setdefault("word_visits", 0)
    if cell := table(frame, f"{key} {visit}", clickable=True, **more):
        st.session_state["word_visits"] += 1  # a new key forgets the click
        open_word(str(frame.iloc[cell[0], 0]), run)
