"""brat standoff: each text in a .txt file, and its spans in the .ann file beside it."""

import codecs
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO

from slf_app.documents.spans import CharacterSpan, solid
from slf_app.errors import quote
from slf_app.formats.format import Documents, Edited, Format, Output
from slf_app.formats.records import FileSpan, Marked, Reading
from slf_app.formats.source import Source
from slf_app.formats.text import write_back_bare

_SPAN = re.compile(r"T\S*\s+(\S+) (\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:\s((?s:.*)))?")
_ENTRY = re.compile(r"[TRAENM#]\d+\s|\*\t")
_LEEWAY = 2000  # for offsets that count CR LF as one
_UNSAFE = re.compile(
    r'[<>:"|?*\0-\x1f\x7f]|^(\.|~(?=\$))|^(?=__MACOSX|(?i:con|prn|aux|nul|com\d|lpt\d)$)'
)
_NAME_BYTES = 200
_DEEPEST = 4
_SPACE_IN_LABEL = "␣"  # brat has no way to write a space in a label


def _partner(source: Source, suffix: str) -> Source | None:
    names = (str(source.path.with_suffix(each)) for each in (suffix, suffix.upper()))
    return next((source.siblings[name] for name in names if name in source.siblings), None)


def has_spans(source: Source) -> bool:
    return source.suffix == ".txt" and bool(_partner(source, ".ann"))


def _goes_on(entry: str, line: str, text: str) -> bool:
    """Whether the line is the rest of a span's quoted text, which holds a line end."""
    if _ENTRY.match(line) or not (match := _SPAN.fullmatch(entry.rstrip("\r\n"))):
        return False
    edges = [int(each) for each in re.findall(r"\d+", match[2])]
    words = text[max(min(edges) - 1, 0) : max(edges) + _LEEWAY]
    return solid((match[3] or "") + line) in solid(words)


def _entries(source: Source, text: str) -> Iterator[tuple[int, str]]:
    number, entry = 0, ""
    for at, line in source.lines():
        if entry and _goes_on(entry, line, text):
            entry += line
        else:
            yield number, entry
            number, entry = at, line
    yield number, entry


def _marks(reading: Reading, text: str, shifts: range) -> Iterator[FileSpan]:
    for number, line in _entries(reading.source, text):
        if not line.startswith("T"):
            if line.strip():
                reading.note("Relation, event, attribute or note, not read", number, quote(line))
            continue
        match = _SPAN.fullmatch(line.rstrip("\r\n"))
        if not match:
            raise reading.source.error(
                number, f"{quote(line)} is not a span. Write it as T1<tab>LABEL 0 4<tab>text."
            )
        fragments = sorted(tuple(map(int, each.split())) for each in match[2].split(";"))
        label = match[1].replace(_SPACE_IN_LABEL, " ")
        gaps = [(before[1], after[0]) for before, after in pairwise(fragments)]
        if all(any(text[a - shift : b - shift].strip() for a, b in gaps) for shift in shifts):
            reading.note("Discontinuous span, dropped", number, f"{quote(match[3])} {label}", 1)
        else:
            yield FileSpan(
                CharacterSpan(fragments[0][0], fragments[-1][1], label), number, match[3] or None
            )


def read(reading: Reading) -> Iterator[Marked]:
    source = reading.source
    if source.suffix != ".ann":
        return  # the text is read together with its .ann file
    partner = _partner(source, ".txt")
    if partner is None:
        name = source.path.with_suffix(".txt").name
        raise source.error(None, f"its text, {name}, is missing. Give both, in a folder or a zip.")
    text = partner.text()
    shifts = range(1 + partner.has_bom)  # the offsets may count the mark
    marks = list(_marks(reading, text, shifts)) if reading.wants_labels else None
    yield Marked(source, str(source.path.with_suffix("")), text, marks, lost_bom=partner.has_bom)


def _stem(name: str, taken: set[str]) -> str:
    """The document's own name, as far as that is safe on any system and stays in its folder."""
    parts = [
        _UNSAFE.sub("_", part).encode()[:_NAME_BYTES].decode(errors="ignore")
        for part in re.split(r"[/\\]", re.sub(r"(?i)\.txt$", "", name))
        if part.strip(". ")
    ]
    *folders, last = parts[-_DEEPEST:] or ["text"]
    # A folder that was named like one of our files could collide with it.
    wanted = "/".join([*(re.sub(r"(?i)\.(?=txt$|ann$)", "_", each) for each in folders), last])
    stem = wanted if wanted.casefold() not in taken else f"{wanted}-{len(taken) + 1}"
    while stem.casefold() in taken:
        stem += "_"
    taken.add(stem.casefold())
    return stem


def files(documents: Documents) -> Iterator[tuple[str, str]]:
    taken = set[str]()
    for document in documents:
        stem = _stem(document.id, taken)
        lines = []
        for index, (start, end, label, _) in enumerate(document.spans, 1):
            parts = list(re.finditer(r"[^\r\n]+", document.text[start:end]))
            offsets = ";".join(f"{start + part.start()} {start + part.end()}" for part in parts)
            name, words = label.replace(" ", _SPACE_IN_LABEL), " ".join(part[0] for part in parts)
            lines.append(f"T{index}\t{name} {offsets}\t{words}\n")
        yield f"{stem}.txt", "\ufeff" * document.text.startswith("\ufeff") + document.text
        yield f"{stem}.ann", "".join(lines)


def _write(stream: IO[bytes], documents: Documents, _: Output) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files(documents):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def _write_back(stream: IO[bytes], edited: Iterable[Edited], reading: Reading, _: Output) -> None:
    """The text alone, since the .ann file quotes it."""
    text = _partner(reading.source, ".txt")
    stream.write(codecs.BOM_UTF8 * bool(text and text.has_bom))
    write_back_bare(stream, edited)


FORMAT = Format(
    name="brat",
    title="brat standoff",
    claims=lambda source: source.suffix == ".ann" or has_spans(source),
    read=read,
    write=_write,
    files=files,
    written_title="brat standoff, in a zip",
    suffixes=(".zip",),
    nests=True,
    write_back=_write_back,
    name_back=lambda name: str(PurePosixPath(name).with_suffix(".txt")),
)
