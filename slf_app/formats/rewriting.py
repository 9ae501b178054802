"""Giving the same files and records back, with edits to their texts."""

import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

from slf_app.documents import limits
from slf_app.errors import InputError
from slf_app.files import check_target, replacing, replacing_files
from slf_app.formats.blocks import Block, blocks_of, readings_of
from slf_app.formats.format import Edited
from slf_app.formats.objects.span_json import edited_records
from slf_app.formats.records import SKIPPED, Alteration, Reading
from slf_app.formats.registry import FORMATS, WRITERS, format_of
from slf_app.formats.source import packed
from slf_app.formats.writer import output_for, output_like, write_stream
from slf_app.options.reading import ReadOptions

Rewriter = Callable[[Iterator[Block]], Iterable[Edited]]
"""Yields every one of each block's documents, in order, with its edits."""

_RECORD_WRITERS = {
    suffix: write for each in WRITERS.values() for suffix, write in each.write_records.items()
}


def _edited(
    readings: list[Reading], change: Rewriter, done: float = 0, share: float = 1
) -> tuple[Block | None, Iterable[Edited]]:
    """The first block, which shows the form of the input, and all the documents."""
    blocks = (
        replace(each, share_read=done + share * each.share_read)
        for each in blocks_of(readings, limits.TAGGED_CHARS)
    )
    if (first := next(blocks, None)) is None:
        return None, ()
    return first, change(chain([first], blocks))


def _name_of(first: Block) -> str:
    """Within the output folder, whatever a zip called it."""
    path = PurePosixPath(first.source.document or first.source.name.replace("\\", "/"))
    safe = (part for part in path.parts if part not in ("/", "..") and ":" not in part)
    return first.format.name_back("/".join(safe))


def _write_back(reading: Reading, first: Block, edited: Iterable[Edited], to: IO[bytes]) -> None:
    has_marks = first.tokenised is not None and first.tokenised.has_documents
    assert first.format.write_back, "every format that is read can be written back"
    like = replace(output_like(first), mark_documents=has_marks)
    first.format.write_back(to, edited, reading, like)


def _files(
    readings: list[Reading], change: Rewriter, whole: bool = True
) -> Iterator[tuple[str, Callable[[IO[bytes]], None]]]:
    """Each file's name, and what writes it: with its layout, or else only its text."""
    skipped = list[Alteration]()
    for number, reading in enumerate(replace(each, whole_file=whole) for each in readings):
        logged = len(reading.changes)
        first, edited = _edited([reading], change, number / len(readings), 1 / len(readings))
        if first:
            yield _name_of(first), partial(_write_back, reading, first, edited)
        skipped += (each for each in reading.changes[logged:] if each.kind == SKIPPED)
    if len(skipped) == len(readings) > 0:
        raise InputError(f"No file can be read. {skipped[0].place}: {skipped[0].detail}")


def _to_zip(readings: list[Reading], change: Rewriter, target: Path) -> None:
    with replacing(target) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, write in _files(readings, change):
            with archive.open(name, "w", force_zip64=True) as member, packed(member, name) as inner:
                write(inner)


def _to_folder(readings: list[Reading], change: Rewriter, target: Path, source: Path) -> None:
    with replacing_files(target, source) as create:
        for name, write in _files(readings, change):
            with create(name) as stream, packed(stream, name) as inner:
                write(inner)


def _to_stream(
    readings: list[Reading], change: Rewriter, stream: IO[bytes], target: Path | None
) -> None:
    suffix = target.suffix.lower() if target else ""
    if suffix in _RECORD_WRITERS and [suffix] != [each.source.suffix for each in readings]:
        first, edited = _edited(readings, change)
        if first and first.tokenised:
            documents = map(Edited.applied, edited)
            write_stream(stream, documents, "spans", output_for(target, None, tokenised=True))
        else:
            _RECORD_WRITERS[suffix](stream, edited_records(edited))
        return
    whole = len(readings) == 1 and suffix != ".txt" and not (target is None and stream.isatty())
    named = (each for each in FORMATS.values() if each.has_layout and suffix in each.suffixes)
    if (wanted := next(named, None)) and not (whole and format_of(readings[0]) is wanted):
        raise InputError(
            f"{target}: only a single {suffix} file comes back as {suffix}. "
            "Name the output as the input is named, or as .txt for the text alone."
        )
    for number, (_, write) in enumerate(_files(readings, change, whole)):
        stream.write(b"\n" * bool(number))
        write(stream)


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
    elif target.is_dir() or (has_files and target.suffix.lower() not in _RECORD_WRITERS):
        _to_folder(readings, change, target, path)
    else:
        with replacing(target) as stream, packed(stream, target.name) as inner:
            _to_stream(readings, change, inner, target)
