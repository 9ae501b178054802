"""Tagging a whole file or folder, and keeping the result for download."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from slf_app import progress
from slf_app.formats.blocks import blocks_to_tag
from slf_app.formats.writer import Output, output_like, suffix_of, write_file
from slf_app.model.pipeline import Pipeline
from slf_app.model.tag_files import tagged_documents
from slf_app.raw.shards import RawFile, digest
from slf_app.ui import exporting, state, widgets
from slf_app.ui.messages import explained, plain
from slf_app.ui.models import samples
from slf_app.workspace.runs.records import Run

_LARGEST_DOWNLOAD = 500_000_000

_ANOTHER = 0
_NOT_TEXT = (".zip", ".xlsx", ".parquet", ".spacy")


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


def _tag(model: Pipeline, file: RawFile, output: Output, target: Path) -> None:
    documents = tagged_documents(model, blocks_to_tag(file.path, file.options))
    write_file(target, documents, model.task, output)


@st.cache_data(show_spinner="Reading", max_entries=8)
def _as_it_came(_file: RawFile, identity: str) -> tuple[Output, bool]:
    """The form that gives the file's records back, and whether it has any."""
    first = next(blocks_to_tag(_file.path, _file.options))
    return output_like(first), first.has_fields


def _ask_output(file: RawFile) -> Output:
    like, has_records = _as_it_came(file, file.identity())
    usual = like.format if has_records else "report"
    name = exporting.choose_format("Write it as", f"tagged format, by default {usual}", usual)
    return like if name == like.format else Output(name, tokenised=like.tokenised)


def show(run: Run) -> None:
    workspace = state.workspace()
    texts = {each.id: each.name for each in workspace.corpora.all("raw")}
    chosen = widgets.choose("Text", {_ANOTHER: "Another file or folder"} | texts, "text to tag")
    with explained():
        if not (file := workspace.corpora.file(chosen) if chosen else samples.another_file("tag")):
            return
        output = _ask_output(file)
        write = partial(_tag, state.model(run), file, output)
        name, suffix = f"{file.path.stem} tagged", suffix_of(output)
        target = offer(run, "Tag it", write, (file.identity(), output), name, suffix)
        if target and suffix not in _NOT_TEXT:
            with target.open(encoding="utf-8-sig") as stream:
                st.code(stream.read(1500), language=None, height=260)
