"""PubTator: a title line, an abstract line, and a line for each mention."""

import re
from collections.abc import Iterator

from slf_app.documents.spans import CharacterSpan
from slf_app.errors import quote
from slf_app.formats.alterations import RELATIONS
from slf_app.formats.format import Format, ending_in
from slf_app.formats.objects.span_json import write_back_as_lines
from slf_app.formats.records import FileSpan, Marked, Reading

_PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"([^\t]+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)(?:\t.*)?")
_RELATION = re.compile(r"[^\t]+\t[A-Za-z][^\t]*\t[^\t]+\t.+")


def recognises(reading: Reading) -> bool:
    if reading.source.suffix in (".csv", ".tsv"):
        return False
    return any(_PASSAGE.match(line) and "|t|" in line for line in reading.source.head_lines[:10])


def _aligned(document: Marked) -> Marked:
    """Spaces after the title count in the offsets of some files, and are strays in others."""
    title, gap, abstract = document.text.partition("\n")
    trimmed = title.rstrip() + gap + abstract
    if all(each.words_in(trimmed) == each.quoted for each in document.marks or ()):
        document.text = trimmed
    return document


def read(reading: Reading) -> Iterator[Marked]:
    document = None
    marks: list[FileSpan] = []
    for number, whole in reading.source.lines():
        line = whole.rstrip("\r\n")
        passage, mention = _PASSAGE.fullmatch(line), _MENTION.fullmatch(line)
        if passage and passage[2] == "t":
            if document:
                yield _aligned(document)
            marks = []
            document = Marked(reading.source, passage[1], passage[3], marks, number)
        elif passage and document and passage[1] == document.id:
            document.text += "\n" + passage[3]
        elif mention and document and mention[1] == document.id:
            span = CharacterSpan(int(mention[2]), int(mention[3]), mention[5])
            marks.append(FileSpan(span, number, mention[4]))
        elif _RELATION.fullmatch(line):
            reading.note(RELATIONS, number, quote(line))
        elif line.strip():
            raise reading.source.error(
                number,
                f"{quote(line)} is not a title, an abstract, or a mention of the document above "
                "it. A mention has an id, a start, an end, a text and a type, with tabs between.",
            )
    if document:
        yield _aligned(document)


FORMAT = Format(
    name="pubtator",
    title="PubTator",
    resembles=recognises,
    read=read,
    write_back=write_back_as_lines,
    name_back=ending_in(".jsonl"),
)
