"""Giving the same files and records back, with their text replaced.

Whatever would still quote the old text is left out: lists of spans or tokens, and .ann files.
"""

import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from slf_app.documents import limits
from slf_app.documents.corpus import Document
from slf_app.files import ProtectedPaths, check_target, replacing
from slf_app.formats.blocks import Block, blocks_of, readings_of
from slf_app.formats.columns.table import record_rows
from slf_app.formats.objects import label_studio, parquet
from slf_app.formats.objects.json_files import json_lines, json_list, json_records
from slf_app.formats.objects.span_lists import as_list, holds_spans
from slf_app.formats.records import Reading
from slf_app.formats.source import Source, packed
from slf_app.formats.writer import output_for, output_like, write_lines, write_rows, write_stream
from slf_app.options.reading import ReadOptions

Rewriter = Callable[[Iterator[Block]], Iterable[Document]]
"""Yields each document of each block with its text replaced, or its tokens if they were given."""

_RECORD_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".parquet")
_ONE_TEXT = ("text", "brat", "uima", "webanno")
_NEW_SUFFIXES = {"uima": ".txt", "webanno": ".txt", "pubtator": ".jsonl", "docbin": ".jsonl"}
_THE_TEXT = object()  # in the place of a field that repeats the text


def _unquoting(fields: dict[str, Any], text: str) -> dict[str, Any]:
    return {
        key: _THE_TEXT if text and value == text else value
        for key, value in fields.items()
        if key.lower() != "tokens" and not (as_list(value) and holds_spans(value))
    }


def _bare(block: Block) -> Block:
    if not block.tokenised:
        return replace(block, fields=list(map(_unquoting, block.fields, block.texts)))
    documents = []
    for document in block.tokenised.documents:
        sentences = []
        for each in document.sentences:
            fields = {
                key: value
                for key, value in (each.fields or {}).items()
                if not isinstance(value, list) and key.lower() not in ("text", "sentence")
            }
            sentences.append(replace(each, columns={}, fields=fields))
        documents.append(replace(document, cut=tuple(sentences), fields={}))
    return replace(block, tokenised=replace(block.tokenised, documents=tuple(documents)))


def _filled(document: Document) -> Document:
    fields = {key: document.text if v is _THE_TEXT else v for key, v in document.fields.items()}
    return replace(document, fields=fields)


def _write_records(stream: IO[bytes], documents: Iterable[Document], suffix: str) -> None:
    records = (each.record() for each in documents)
    if suffix == ".parquet":
        parquet.write_records(stream, records)
    elif suffix in (".json", ".jsonl"):
        write_lines(stream, json_list(records) if suffix == ".json" else json_lines(records))
    else:
        write_rows(stream, record_rows(records), {".csv": ",", ".tsv": "\t"}.get(suffix))


def _write_alike(stream: IO[bytes], documents: Iterable[Document], first: Block) -> None:
    source, like = first.source, output_like(first)
    if first.tokenised:
        write_stream(stream, documents, "spans", replace(like, mark_documents=_has_marks(first)))
    elif first.format in _ONE_TEXT:
        mark = "\ufeff" * (first.format in ("text", "brat") and source.has_bom)
        write_lines(stream, chain([mark], (each.text for each in documents)))
    elif like.format == "table":
        write_rows(stream, record_rows(each.record() for each in documents), like.separator)
    elif like.format == "label-studio":
        write_lines(stream, json_list(map(label_studio.bare_task, documents)))
    elif like.format == "parquet":
        _write_records(stream, documents, ".parquet")
    else:
        is_list = first.format == "spans" and isinstance(next(json_records(source))[0], str)
        _write_records(stream, documents, ".json" if is_list else ".jsonl")


def _has_marks(block: Block) -> bool:
    return block.tokenised is not None and block.tokenised.has_documents


def _changed(
    readings: list[Reading], change: Rewriter, done: float = 0, share: float = 1
) -> tuple[Block | None, Iterator[Document]]:
    """The first block, which shows the form of the input, and all the new documents."""
    blocks = (
        replace(_bare(each), share_read=done + share * each.share_read)
        for each in blocks_of(readings, limits.TAGGED_CHARS)
    )
    if (first := next(blocks, None)) is None:
        return None, iter(())
    return first, map(_filled, change(chain([first], blocks)))


def _name_of(source: Source, first: Block) -> str:
    """Within the output folder, whatever a zip called it."""
    path = PurePosixPath(source.document or source.name.replace("\\", "/"))
    name = "/".join(part for part in path.parts if part not in ("/", "..") and ":" not in part)
    if first.format == "brat":
        return str(PurePosixPath(name).with_suffix(".txt"))
    suffix = ".conll" if first.format == "conllu" else _NEW_SUFFIXES.get(first.format, "")
    return name if name.endswith(suffix) else name + suffix


def _files(
    readings: list[Reading], change: Rewriter
) -> Iterator[tuple[str, Block, Iterator[Document]]]:
    for number, reading in enumerate(readings):
        first, documents = _changed([reading], change, number / len(readings), 1 / len(readings))
        if first:
            yield _name_of(reading.source, first), first, documents


def _to_zip(readings: list[Reading], change: Rewriter, target: Path) -> None:
    with replacing(target) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, first, documents in _files(readings, change):
            with archive.open(name, "w", force_zip64=True) as member, packed(member, name) as inner:
                _write_alike(inner, documents, first)


def _to_folder(
    readings: list[Reading], change: Rewriter, target: Path, inputs: ProtectedPaths
) -> None:
    for name, first, documents in _files(readings, change):
        inputs.protect_from(path := target / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream, packed(stream, name) as inner:
            _write_alike(inner, documents, first)


def _to_stream(
    readings: list[Reading], change: Rewriter, stream: IO[bytes], target: Path | None
) -> None:
    suffix = target.suffix.lower() if target else ""
    if suffix in _RECORD_SUFFIXES and [suffix] != [each.source.suffix for each in readings]:
        first, documents = _changed(readings, change)
        if first and first.tokenised:
            write_stream(stream, documents, "spans", output_for(target, None, tokenised=True))
        else:
            _write_records(stream, documents, suffix)
        return
    for number, (_, first, documents) in enumerate(_files(readings, change)):
        stream.write(b"\n" * bool(number))
        _write_alike(stream, documents, first)


def rewrite(path: Path, target: Path | None, options: ReadOptions, change: Rewriter) -> None:
    """A folder or zip comes back as a folder, or as a zip if the target's name says so. A target
    that is named as a table or as JSON gets all the records. With none, they are printed."""
    check_target(target, path)
    readings = readings_of(path, options, writes_back=True)
    has_files = path.is_dir() or path.suffix.lower() == ".zip"
    if target is None:
        _to_stream(readings, change, sys.stdout.buffer, None)
    elif target.suffix.lower() == ".zip":
        _to_zip(readings, change, target)
    elif target.is_dir() or (has_files and target.suffix.lower() not in _RECORD_SUFFIXES):
        _to_folder(readings, change, target, ProtectedPaths([path]))
    else:
        with replacing(target) as stream, packed(stream, target.name) as inner:
            _to_stream(readings, change, inner, target)
