"""Plain text, with no labels. A long file streams, in parts."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import IO

from slf_app.documents.spans import spliced
from slf_app.formats.format import Edited, Format, Output, write_lines
from slf_app.formats.records import Marked, Reading

PART_CHARS = 4_000_000
_BREAKS = [
    re.compile(rf"(?s).*{pattern}")
    for pattern in (r"\n[^\S\n]{0,9}\n", r"[.!?]\r?\n", r"\n", r"[.!?。]\s", r"\s")
]


def _cut_point(text: str) -> int:
    """The last good place to cut: a blank line, or failing that the best that there is."""
    tail = len(text) - PART_CHARS // 40
    return next((found.end() for each in _BREAKS if (found := each.match(text, tail))), len(text))


def read(reading: Reading) -> Iterator[Marked]:
    source, pending, length, number = reading.source, list[str](), 0, 1

    def part(text: str) -> Marked:
        return Marked(source, f"{source.name}, part {number}", text, None, continues=number > 1)

    for piece in source.pieces():
        pending.append(piece)
        length += len(piece)
        if length >= PART_CHARS:
            text = "".join(pending)
            cut = _cut_point(text)
            yield part(text[:cut])
            pending, length, number = [text[cut:]], len(text) - cut, number + 1
    text = "".join(pending)
    yield part(text) if number > 1 else Marked(source, source.name, text, None)


def read_lines(reading: Reading) -> Iterator[Marked]:
    """Lines that are to be written back keep their ends, and the empty ones stay among them."""
    source = reading.source
    for number, line in source.lines():
        if reading.writes_back or line.strip():
            text = line if reading.writes_back else line.rstrip("\r\n")
            yield Marked(source, f"{source.name}, line {number}", text, None, number)


def write_back_bare(stream: IO[bytes], edited: Iterable[Edited], *_: object) -> None:
    write_lines(stream, (spliced(each.document.text, each.edits) for each in edited))


def _write_back(stream: IO[bytes], edited: Iterable[Edited], reading: Reading, _: Output) -> None:
    stream.write(codecs.BOM_UTF8 * reading.source.has_bom)
    write_back_bare(stream, edited)


FORMAT = Format(
    name="text",
    title="Plain text",
    resembles=lambda reading: True,
    read=read,
    has_labels=False,
    write_back=_write_back,
)
BY_LINE = Format(
    name="lines",
    title="Plain text, a document a line",
    read=read_lines,
    has_labels=False,
    write_back=_write_back,
)
