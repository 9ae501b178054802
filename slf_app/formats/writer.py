"""Writing documents in any supported format."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.errors import InputError, quote
from slf_app.files import replacing, write_whole
from slf_app.formats.columns import conll, table
from slf_app.formats.objects import label_studio, span_json, token_json
from slf_app.formats.standoff import brat


@dataclass(frozen=True)
class Writer:
    title: str
    suffix: str
    lines: Callable[[Iterable[Document], Task, str, bool], Iterator[str]] | None
    """Takes documents, the task, the tag scheme and whether to mark documents. brat has none."""


WRITERS = {
    "conll": Writer("CoNLL columns", ".conll", conll.write),
    "huggingface": Writer(
        "JSON Lines with tokens and tags (Hugging Face)", ".jsonl", token_json.write
    ),
    "spans": Writer("JSON Lines with text and spans (doccano, Prodigy)", ".jsonl", span_json.write),
    "label-studio": Writer("Label Studio JSON", ".json", label_studio.write),
    "brat": Writer("brat standoff, in a zip", ".zip", None),
    "csv": Writer("CSV, a token a row", ".csv", table.write_tokens),
    "report": Writer("Spreadsheet, a span a row", ".csv", table.write_spans),
}


@dataclass(frozen=True)
class Output:
    format: str = "conll"
    scheme: str = "iob2"
    mark_documents: bool = False


def writer_name(path: Path | None, asked: str | None, tokenised: bool) -> str:
    """JSON Lines keeps what the input had: its tokens, or else its untouched text."""
    if asked:
        name = {"doccano": "spans", "prodigy": "spans"}.get(asked, asked)
        if name not in WRITERS:
            raise InputError(f"{quote(asked)} is not a format. Choose from {', '.join(WRITERS)}.")
        return name
    suffix = path.suffix.lower() if path else ".conll"
    if path and path.is_dir():
        return "brat"
    if suffix == ".jsonl":
        return "huggingface" if tokenised else "spans"
    if suffix in (*conll.SUFFIXES, ".tsv", ".txt", ""):
        return "conll"
    for name, writer in WRITERS.items():
        if suffix == writer.suffix:
            return name
    raise InputError(
        f"{path}: no format is written as {quote(suffix)}. End the name in .conll, .jsonl, .json, "
        ".csv or .zip, or name the format with --to."
    )


def write_stream(
    stream: IO[bytes], documents: Iterable[Document], task: Task, output: Output
) -> None:
    if lines := WRITERS[output.format].lines:
        for line in lines(documents, task, output.scheme, output.mark_documents):
            stream.write(line.encode())
        return
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in brat.files(documents):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def write_file(path: Path, documents: Iterable[Document], task: Task, output: Output) -> None:
    if output.format == "brat" and path.suffix.lower() != ".zip":
        path.mkdir(exist_ok=True)
        for name, content in brat.files(documents):
            write_whole(path / name, content.encode())
        return
    with replacing(path) as stream:
        write_stream(stream, documents, task, output)


def corpus_to_bytes(corpus: Corpus, output: Output) -> bytes:
    buffer = io.BytesIO()
    write_stream(buffer, corpus.documents, corpus.task, output)
    return buffer.getvalue()
