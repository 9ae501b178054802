"""Tagging a whole file or folder."""

from pathlib import Path

import streamlit as st

from slf_app import progress
from slf_app.formats.reader import blocks_to_tag
from slf_app.formats.writer import Output, output_like, write_file
from slf_app.model.tag_files import tagged_documents
from slf_app.raw.shards import RawFile, digest
from slf_app.ui import exporting, reading, state, uploads, widgets
from slf_app.ui.messages import explained, plain
from slf_app.workspace.runs.records import Run

_ANOTHER = 0
_LARGEST_DOWNLOAD = 500_000_000
_NOT_TEXT = (".zip", ".xlsx", ".parquet", ".spacy")


def _tag(run: Run, file: RawFile, output: Output, target: Path) -> None:
    bar, model = st.progress(0.0, "Tagging"), state.model(run)
    target.parent.mkdir(exist_ok=True)
    for earlier in target.parent.iterdir():
        earlier.unlink()

    def report(activity: str, done: float, _: float | None) -> None:
        bar.progress(min(done, 1.0), activity)

    with progress.listening(report):
        write_file(
            target,
            tagged_documents(model, blocks_to_tag(file.path, file.options)),
            model.task,
            output,
        )
    bar.empty()


def _another_file() -> RawFile | None:
    path, options = uploads.ask("tag"), reading.ask("tag read", reading.FOR_TEXT)
    if path is None:
        return None
    reading.warn_of_other_texts(file := RawFile(path, options))
    return file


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
        if not (file := workspace.corpora.file(chosen) if chosen else _another_file()):
            return
        output = _ask_output(file)
        suffix = output.suffix
        target = (
            workspace.runs.folder(run.id)
            / "tagged"
            / (digest(file.identity(), output, run.id, run.kept, run.caution) + suffix)
        )
        if not target.exists() and st.button("Tag it", type="primary", key=target.name):
            _tag(run, file, output, target)
            st.rerun()
        if target.exists() and target.stat().st_size > _LARGEST_DOWNLOAD:
            st.success(plain(f"The result is too large for a browser. Copy it from {target}"))
        elif target.exists():
            widgets.download(
                "Download the result",
                target.read_bytes,
                f"{file.path.stem} tagged",
                suffix,
                type="primary",
            )
            if suffix not in _NOT_TEXT:
                with target.open(encoding="utf-8-sig") as stream:
                    st.code(stream.read(1500), language=None, height=260)
