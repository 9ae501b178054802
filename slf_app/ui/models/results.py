"""Making a file from a model and a text, and keeping it for download."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from slf_app.files import remove_stale, write_whole
from slf_app.raw.shards import digest
from slf_app.ui import state, widgets
from slf_app.ui.messages import plain
from slf_app.workspace.runs.records import Run

_LARGEST_DOWNLOAD = 500_000_000
_NOTES = ".notes"


class MadeFile(NamedTuple):
    path: Path
    notes: str
    """What its maker had to say of it."""


def _make(target: Path, write: Callable[[Path], str]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.parent.touch()
    remove_stale(target.parent.parent)  # any other may still be on the page in another tab
    with widgets.progress_bar("Tagging"):
        write_whole(target.with_name(_NOTES), write(target).encode(errors="replace"))


def offer(
    run: Run, action: str, write: Callable[[Path], str], inputs: object, name: str
) -> MadeFile | None:
    """`inputs` are what the result depends on, but for the model. Returns it once it is there."""
    made_from = digest(action, inputs, name, state.model_identity(run))
    folder = state.workspace().runs.folder(run.id) / "tagged" / made_from
    target, notes = folder / name, folder / _NOTES
    if not (target.exists() and notes.exists()):
        if st.button(action, type="primary", key=made_from):
            _make(target, write)
            st.rerun()
        return None
    folder.touch()
    if target.stat().st_size > _LARGEST_DOWNLOAD:
        st.success(plain(f"The result is too large for a browser. Copy it from {target}"))
    else:
        stem, dot, suffix = name.partition(".")
        widgets.download(
            "Download the result", target.read_bytes, stem, dot + suffix, type="primary"
        )
    return MadeFile(target, notes.read_text("utf-8"))
