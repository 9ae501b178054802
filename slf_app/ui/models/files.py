"""Tagging a whole file or folder."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st

from slf_app.formats.alterations import listed_changes, logging_omissions, omissions_in_words
from slf_app.formats.blocks import blocks_to_tag
from slf_app.formats.writer import Output, output_like, suffix_of, write_file
from slf_app.model.pipeline import Pipeline
from slf_app.model.tag_files import tagged_documents
from slf_app.raw.shards import RawFile
from slf_app.ui import exporting, state, uploads, widgets
from slf_app.ui.messages import explained, warn, warn_with_lines
from slf_app.ui.models import results, samples
from slf_app.workspace.runs.records import Run

_ANOTHER = 0
_NOT_TEXT = (".zip", ".xlsx", ".parquet", ".spacy")


def _tag(model: Pipeline, file: RawFile, output: Output, target: Path) -> str:
    """Returns a line on how the text is unlike the training text, and then what was left out."""
    check = model.input_check()
    with logging_omissions() as unread:
        documents = tagged_documents(model, blocks_to_tag(file.path, file.options), check)
        layered = replace(output, layers=model.tagger.layering.count)
        unwritten = write_file(target, documents, model.task, layered)
    return "\n".join(
        [check.notice() or "", *omissions_in_words(unread), *listed_changes(unwritten, None)]
    )


@st.cache_data(show_spinner="Reading", max_entries=8)
def _as_it_came(_file: RawFile, identity: str) -> tuple[Output, bool]:
    """The form that gives the file's records back, and whether it has any."""
    first = next(blocks_to_tag(_file.path, _file.options))
    return output_like(first), first.has_fields


def _ask_output(file: RawFile) -> Output:
    like, has_records = _as_it_came(file, file.identity())
    usual = like.format if has_records else "report"
    name = exporting.choose_format("Write it as", f"tagged format, by default {usual}", usual)
    return (
        like
        if name == like.format
        else Output(name, tokenised=like.tokenised, labelled_by=like.labelled_by)
    )


def show(run: Run) -> None:
    workspace = state.workspace()
    texts = {each.id: each.name for each in workspace.corpora.all("raw")}
    chosen = widgets.choose("Text", {_ANOTHER: "Another file or folder"} | texts, "text to tag")
    with explained():
        if not (file := workspace.corpora.file(chosen) if chosen else samples.another_file("tag")):
            return
        if not chosen:
            uploads.warn_of_other_texts(file)
        output = _ask_output(file)
        write = partial(_tag, state.model(run), file, output)
        name = widgets.file_name(f"{file.path.stem} tagged", suffix_of(output))
        if not (result := results.offer(run, "Tag it", write, (file.identity(), output), name)):
            return
        notice, *left_out = result.notes.split("\n")
        warn(notice)
        if left_out:
            warn_with_lines("Some of it was left out.", left_out)
        if result.path.suffix not in _NOT_TEXT:
            with result.path.open(encoding="utf-8-sig") as stream:
                st.code(stream.read(1500), language=None, height=260)
