"""Writing documents in any supported format."""

import io
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.errors import InputError, quote
from slf_app.files import replacing, write_whole
from slf_app.formats import cells
from slf_app.formats.blocks import Block
from slf_app.formats.columns import conll, table
from slf_app.formats.objects import gliner, label_studio, parquet, span_json, token_json
from slf_app.formats.objects.json_files import json_lines, json_list
from slf_app.formats.objects.span_lists import OWN_SPARE_KEY
from slf_app.formats.refusals import is_workbook
from slf_app.formats.standoff import brat, docbin

Documents = Iterable[Document]


@dataclass(frozen=True)
class Output:
    format: str = "conll"
    scheme: str = "iob2"
    mark_documents: bool = False
    tokenised: bool = False
    """Whether the tokens were given. Parquet then has tokens and tags, and else text and spans."""
    separator: str | None = ","
    """Between the cells of a table. None makes it a workbook."""

    @property
    def suffix(self) -> str:
        usual = WRITERS[self.format].suffix
        return (
            {None: ".xlsx", "\t": ".tsv"}.get(self.separator, usual) if usual == ".csv" else usual
        )


@dataclass(frozen=True)
class Writer:
    title: str
    suffix: str
    write: Callable[[IO[bytes], Documents, Task, Output], None]
    keeps_fields: bool = True


def write_lines(stream: IO[bytes], lines: Iterable[str]) -> None:
    for line in lines:
        stream.write(line.encode())


def write_rows(stream: IO[bytes], rows: table.Rows, separator: str | None) -> None:
    header = list(next(rows))
    if separator is None:
        cells.write_workbook(stream, header, rows)
    else:
        write_lines(stream, cells.spreadsheet_lines(header, rows, separator))


def _conll(stream: IO[bytes], documents: Documents, task: Task, output: Output) -> None:
    write_lines(stream, conll.write(documents, task, output.scheme, output.mark_documents))


def _hugging_face(stream: IO[bytes], documents: Documents, task: Task, output: Output) -> None:
    write_lines(stream, json_lines(token_json.records_of(documents, task, output.scheme)))


def _spans(stream: IO[bytes], documents: Documents, *_: Any) -> None:
    write_lines(stream, json_lines(map(span_json.record_of, documents)))


def _label_studio(stream: IO[bytes], documents: Documents, *_: Any) -> None:
    write_lines(stream, json_list(label_studio.tasks_of(documents)))


def _gliner(stream: IO[bytes], documents: Documents, *_: Any) -> None:
    write_lines(stream, json_list(gliner.records_of(documents)))


def _parquet(stream: IO[bytes], documents: Documents, task: Task, output: Output) -> None:
    if output.tokenised:
        parquet.write_records(stream, token_json.records_of(documents, task, output.scheme))
    else:
        records = (span_json.with_spans(span_json.named_record(each), each) for each in documents)
        parquet.write_records(stream, records)


def _docbin(stream: IO[bytes], documents: Documents, task: Task, _: Output) -> None:
    docbin.write(stream, documents, task)


def _brat(stream: IO[bytes], documents: Documents, *_: Any) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in brat.files(documents):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _token_table(stream: IO[bytes], documents: Documents, task: Task, output: Output) -> None:
    write_rows(stream, table.token_rows(documents, task, output.scheme), output.separator)


def _text_table(stream: IO[bytes], documents: Documents, _: Task, output: Output) -> None:
    records = (span_json.with_spans(each.record(), each) for each in documents)
    rows = table.record_rows(records, last=("spans", OWN_SPARE_KEY))
    write_rows(stream, rows, output.separator)


def _report(stream: IO[bytes], documents: Documents, _: Task, output: Output) -> None:
    write_rows(stream, table.span_rows(documents), output.separator)


WRITERS = {
    "conll": Writer("CoNLL columns", ".conll", _conll, keeps_fields=False),
    "huggingface": Writer(
        "JSON Lines with tokens and tags (Hugging Face)", ".jsonl", _hugging_face
    ),
    "spans": Writer("JSON Lines with text and spans (doccano, Prodigy)", ".jsonl", _spans),
    "label-studio": Writer("Label Studio JSON", ".json", _label_studio),
    "gliner": Writer("GLiNER JSON", ".json", _gliner),
    "parquet": Writer("Parquet", ".parquet", _parquet),
    "docbin": Writer("spaCy DocBin", ".spacy", _docbin),
    "brat": Writer("brat standoff, in a zip", ".zip", _brat, keeps_fields=False),
    "csv": Writer("CSV, a token a row", ".csv", _token_table, keeps_fields=False),
    "table": Writer("Table, a text a row with its columns and spans", ".csv", _text_table),
    "report": Writer("Spreadsheet, a span a row", ".csv", _report, keeps_fields=False),
}


def _named(asked: str) -> str:
    name = {"doccano": "spans", "prodigy": "spans", "spacy": "docbin"}.get(asked, asked)
    if name not in WRITERS:
        raise InputError(f"{quote(asked)} is not a format. Choose from {', '.join(WRITERS)}.")
    return name


def _by_suffix(path: Path | None, tokenised: bool, came_as: str | None) -> str:
    """Of the formats with that ending, the one that keeps most of what the input had."""
    if path is None:
        return "conll"
    suffix, has_rows = path.suffix.lower(), came_as == "table" and not tokenised
    if path.is_dir():
        return "brat"
    if suffix == ".jsonl":
        return "huggingface" if tokenised else "spans"
    if suffix == ".json" and came_as == "gliner":
        return "gliner"
    if suffix == ".xlsx" or (suffix in (".csv", ".tsv") and has_rows):
        return "csv" if tokenised else "table"
    if suffix in (*conll.SUFFIXES, ".tsv", ".txt", ""):
        return "conll"
    for name, writer in WRITERS.items():
        if suffix == writer.suffix:
            return name
    raise InputError(
        f"{path}: no format is written as {quote(suffix)}. End the name in .conll, .jsonl, .json, "
        ".csv, .xlsx, .parquet, .spacy or .zip, or name the format with --to."
    )


def output_for(
    path: Path | None, asked: str | None, tokenised: bool, came_as: str | None = None
) -> Output:
    name = _named(asked) if asked else _by_suffix(path, tokenised, came_as)
    suffix = path.suffix.lower() if path else ""
    separator = None if suffix == ".xlsx" else "\t" if (name, suffix) == ("table", ".tsv") else ","
    return Output(name, tokenised=tokenised, separator=separator)


def output_like(block: Block) -> Output:
    """The form in which the input's own records come back, with their spans."""
    tokenised, source = block.tokenised is not None, block.source
    if parquet.is_parquet(source):
        return Output("parquet", tokenised=tokenised)
    if block.format == "table":
        separator = None if is_workbook(source) else cells.separator_in(source)
        return Output("csv" if tokenised else "table", tokenised=tokenised, separator=separator)
    fallback = "conll" if tokenised else "spans"
    return Output(block.format if block.format in WRITERS else fallback, tokenised=tokenised)


def output_for_block(path: Path | None, asked: str | None, block: Block) -> Output:
    """A table keeps its separator too, where the file's name allows."""
    output = output_for(path, asked, block.tokenised is not None, block.format)
    like = output_like(block)
    is_alike = output.format == like.format == "table" and like.separator
    if is_alike and (path is None or output.suffix == like.suffix):
        return replace(output, separator=like.separator)
    return output


def write_stream(stream: IO[bytes], documents: Documents, task: Task, output: Output) -> None:
    WRITERS[output.format].write(stream, documents, task, output)


def write_file(path: Path, documents: Documents, task: Task, output: Output) -> None:
    if output.format == "brat" and path.suffix.lower() != ".zip":
        path.mkdir(exist_ok=True)
        for name, content in brat.files(documents):
            write_whole(path / name, content.encode())
        return
    with replacing(path) as stream:
        write_stream(stream, documents, task, output)


def corpus_to_bytes(corpus: Corpus, output: Output) -> bytes:
    buffer = io.BytesIO()
    write_stream(buffer, corpus.documents, corpus.task, replace(output, tokenised=corpus.tokenised))
    return buffer.getvalue()
