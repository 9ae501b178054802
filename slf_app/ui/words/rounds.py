"""Choosing an SLF table: a run, and one of its rounds."""

import streamlit as st

from slf_app.ui import state, widgets
from slf_app.workspace.runs.records import Run


def with_tables(run: Run) -> list[int]:
    return [each.number for each in run.rounds if each.has_table]


def choose() -> tuple[Run, int]:
    runs = [run for run in state.workspace().runs.all() if with_tables(run)]
    if not runs:
        message = (
            "No run has an SLF table yet. "
            "The recommended method and SLF each make one from raw text."
        )
        widgets.dead_end(message, "train", "Train with raw text")
    with st.container(horizontal=True):
        run = widgets.choose_run(runs)
        numbers = sorted(with_tables(run), key=lambda number: number != run.kept)
        names = {number: f"Round {number}" + " (kept)" * (number == run.kept) for number in numbers}
        return run, widgets.choose("Round", names, f"round of {run.id}", width=200)
