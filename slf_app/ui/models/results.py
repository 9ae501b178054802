"""A file that is made from a text at the press of a button, and kept for download."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from slf_app import progress
from slf_app.raw.shards import digest
from slf_app.ui import state, widgets
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

_LARGEST_DOWNLOAD = 500_000_000


def _make(target: Path, write: Callable[[Path], object]) -> None:
    bar = st.progress(0.0, "Tagging")
    target.parent.mkdir(exist_ok=True)
    for earlier in target.parent.iterdir():
        earlier.unlink()

    def report(activity: str, done: float, _: float | None) -> None:
        bar.progress(min(done, 1.0), activity)

    with progress.listening(report):
        write(target)
    bar.empty()


def offer(
    run: Run, action: str, write: Callable[[Path], object], inputs: object, name: str, suffix: str
) -> Path | None:
    """`inputs` are what the result depends on, but for the model. Returns it once it is there."""
    made_from = digest(action, inputs, state.model_identity(run))
    target = state.workspace().runs.folder(run.id) / "tagged" / (made_from + suffix)
    if not target.exists():
        if st.button(action, type="primary", key=target.name):
            _make(target, write)
            st.rerun()
        return None
    if target.stat().st_size > _LARGEST_DOWNLOAD:
        st.success(plain(f"The result is too large for a browser. Copy it from {target}"))
    else:
        widgets.download("Download the result", target.read_bytes, name, suffix, type="primary")
    return target
