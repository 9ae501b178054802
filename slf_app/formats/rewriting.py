"""Giving the same files and records back, with edits to their texts."""

import io
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from slf_app.documents import limits
from slf_app.errors import InputError
from slf_app.files import check_target, replacing, replacing_files
from slf_app.formats.alterations import SKIPPED, Alteration, omissions_log
from slf_app.formats.blocks import Block, Destination, blocks_of, readings_of, whole_texts
from slf_app.formats.format import Edited
from slf_app.formats.objects.paths import FieldChoice
from slf_app.formats.objects.span_json import edited_records
from slf_app.formats.records import Reading
from slf_app.formats.registry import FORMATS, WRITERS, format_of
from slf_app.formats.source import Source, packed
from slf_app.formats.standoff.brat import has_spans
from slf_app.formats.writer import output_for, output_like, write_stream
from slf_app.options.reading import ReadOptions

Rewriter = Callable[[Iterator[Block]], Iterable[Edited]]
"""Yields every one of each block's documents, in order, with its edits."""

_RECORD_WRITERS = {
    suffix: write for each in WRITERS.values() for suffix, write in each.write_records.items()
}


class Checks(NamedTuple):
    reread: Callable[[str, str], None] | None = None
    """Gets all the text, and the name, of a file with a layout as soon as it has been written."""
    approve: Callable[[], None] | None = None
    """Called at the end. If it raises, nothing is written."""


def _blocks(
    readings: list[Reading], done: float = 0, share: float = 1
) -> tuple[Block | None, Iterator[Block]]:
    """The first, which shows the form of the input, and all of them."""
    blocks = (
        replace(each, share_read=done + share * each.share_read)
        for each in blocks_of(readings, limits.TAGGED_CHARS)
    )
    first = next(blocks, None)
    return first, chain([first] if first else [], blocks)


def _name_of(first: Block) -> str:
    """Within the output folder, whatever a zip called it."""
    path = PurePosixPath(first.source.document or first.source.name.replace("\\", "/"))
    safe = (part for part in path.parts if part not in ("/", "..") and ":" not in part)
    return first.format.name_back("/".join(safe))


@dataclass
class _Rewriting:
    readings: list[Reading]
    change: Rewriter
    checks: Checks

    def _edited(self, blocks: Iterator[Block], to: Destination) -> Iterable[Edited]:
        return self.change(replace(each, destination=to) for each in blocks)

    def _write_back(
        self, reading: Reading, first: Block, blocks: Iterator[Block], name: str, to: IO[bytes]
    ) -> None:
        has_marks = first.tokenised is not None and first.tokenised.has_documents
        assert first.format.write_back, "every format that is read can be written back"
        like = replace(output_like(first), mark_documents=has_marks)
        reread = self.checks.reread if first.format.has_layout and reading.whole_file else None
        edited = self._edited(blocks, Destination(name, has_layout=reread is not None))
        if reread is None:
            first.format.write_back(to, edited, reading, like)
            return
        first.format.write_back(buffer := io.BytesIO(), edited, reading, like)
        to.write(data := buffer.getvalue())
        written = Source(name, len(data), partial(io.BytesIO, data))
        for text in whole_texts(written, ReadOptions(format=first.format.name)):
            reread(text, name)

    def _files(self, whole: bool = True) -> Iterator[tuple[str, Callable[[str, IO[bytes]], None]]]:
        """Each file's name, and what writes it under a name: with its layout, or only its text."""
        skipped, count = list[Alteration](), len(self.readings)
        for number, reading in enumerate(replace(each, whole_file=whole) for each in self.readings):
            logged = len(reading.changes)
            first, blocks = _blocks([reading], number / count, 1 / count)
            if first:
                yield _name_of(first), partial(self._write_back, reading, first, blocks)
            skipped += (each for each in reading.changes[logged:] if each.kind == SKIPPED)
        if len(skipped) == count > 0:
            raise InputError(f"No file can be read. {skipped[0].place}: {skipped[0].detail}")

    def approve(self) -> None:
        if self.checks.approve:
            self.checks.approve()

    @contextmanager
    def opened(self, target: Path | None) -> Iterator[IO[bytes]]:
        """What goes to a pipe cannot be taken back, so it waits for its approval."""
        with replacing(target) if target else nullcontext(sys.stdout.buffer) as stream:
            is_pipe = target is None or (target.exists() and not target.is_file())
            if not (is_pipe and self.checks.approve):
                yield stream
                self.approve()
                return
            with tempfile.TemporaryFile() as draft:
                yield draft
                self.approve()
                draft.seek(0)
                shutil.copyfileobj(draft, stream)

    def to_zip(self, stream: IO[bytes]) -> None:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, write in self._files():
                with archive.open(name, "w", force_zip64=True) as file, packed(file, name) as inner:
                    write(name, inner)

    def to_folder(self, target: Path, source: Path) -> None:
        with replacing_files(target, source) as create:
            for name, write in self._files():
                with create(name) as stream, packed(stream, name) as inner:
                    write(name, inner)
            self.approve()

    def _to_records(self, stream: IO[bytes], target: Path) -> None:
        first, blocks = _blocks(self.readings)
        edited = self._edited(blocks, Destination(target.name, has_ids=True))
        if first and first.tokenised:
            documents = map(Edited.applied, edited)
            write_stream(stream, documents, "spans", output_for(target, None, tokenised=True))
        else:
            _RECORD_WRITERS[target.suffix.lower()](stream, edited_records(edited))

    def to_stream(self, stream: IO[bytes], target: Path | None) -> None:
        readings, suffix = self.readings, target.suffix.lower() if target else ""
        is_alike = [suffix] == [each.source.suffix for each in readings]
        if target and suffix in _RECORD_WRITERS and not is_alike:
            self._to_records(stream, target)
            return
        is_shown = target is None and sys.stdout.buffer.isatty()
        whole = len(readings) == 1 and suffix != ".txt" and not is_shown
        named = (each for each in FORMATS.values() if each.has_layout and suffix in each.suffixes)
        if (wanted := next(named, None)) and not (whole and format_of(readings[0]) is wanted):
            raise InputError(
                f"{target}: only a single {suffix} file comes back as {suffix}. "
                "Name the output as the input is named, or as .txt for the text alone."
            )
        for number, (_, write) in enumerate(self._files(whole)):
            stream.write(b"\n" * bool(number))
            write(target.name if target else "standard output", stream)


def rewrite(
    path: Path,
    target: Path | None,
    options: ReadOptions,
    change: Rewriter,
    chosen: FieldChoice | None = None,
    checks: Checks | None = None,
) -> int:
    """A folder or zip comes back as a folder, or as a zip if the target's name says so. A target
    that is named as a table or as JSON gets all the records. With none, they are printed.
    Returns the number of files that were read, with a brat pair as one."""
    check_target(target, path)
    readings = readings_of(path, options, writes_back=True, chosen=chosen)
    rewriting = _Rewriting(readings, change, checks or Checks())
    has_files = path.is_dir() or path.suffix.lower() == ".zip"
    suffix = target.suffix.lower() if target else ""
    if suffix == ".zip":
        with rewriting.opened(target) as stream:
            rewriting.to_zip(stream)
    elif target and (target.is_dir() or (has_files and suffix not in _RECORD_WRITERS)):
        rewriting.to_folder(target, path)
    else:
        with rewriting.opened(target) as stream, packed(stream, str(target)) as inner:
            rewriting.to_stream(inner, target)
    skipped = {each.place for each in omissions_log() if each.kind == SKIPPED}
    return sum(not has_spans(each.source) for each in readings) - len(skipped)
