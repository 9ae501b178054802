"""CoNLL columns, in their dialects: a token a line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from slf_app.documents import limits
from slf_app.documents.corpus import Document, Task
from slf_app.errors import quote
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.columns.grid import DOCUMENT_MARK, Grid, Row
from slf_app.formats.records import Format, Reading, Tagged
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import parse_tag, spans_to_tags

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".iobes", ".bilou", ".bmes", ".conll03", ".conllx")
METADATA = re.compile(r"# ?([\w:.\-][\w:.\- ]*?) ?=(?:\s+(.*)|$)|# (newdoc|newpar)$")


def _uses_tabs(lines: Iterable[str]) -> bool:
    rows = [line.strip() for line in lines if line.strip() and not line.startswith(("#", "-DOC"))]
    return sum("\t" in row for row in rows) * 2 >= len(rows)


def _cells(line: str, tabs: bool) -> list[str]:
    if tabs:
        return [cell.strip(" ") for cell in line.rstrip("\t \r\n").split("\t")]
    return line.split() if line.isprintable() else re.split(r"[ \t]+", line.strip("\t \r\n"))


def recognises(source: Source, options: ReadOptions) -> bool:
    if source.suffix in SUFFIXES:
        return True
    lines = source.head_lines
    tabs = _uses_tabs(lines)
    rows = [_cells(line, tabs) for line in lines if line.strip() and not line.startswith("#")]
    if not rows:
        return False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    rows = [row for row in rows if len(row) == width]
    has_spans = (
        width > 1
        and count > 0.5 * len(lines) - 2
        and any(
            looks_like_spans(Counter(row[column] for row in rows))
            for column in range(min(width, 20))
        )
    )
    regular = count >= 0.95 * len(rows) and count > 0.6 * len(lines)
    if width == 1:
        return regular and count < len(lines) and all(" " not in row[0] for row in rows)
    closed = min(len({row[column] for row in rows}) for column in range(width)) < 0.4 * count
    short = all(len(" ".join(row)) < 40 * width for row in rows)
    tag_like = all(row[-1].upper() == row[-1] for row in rows) or closed
    even = count >= 0.95 * sum(bool(line.strip()) and line[0] != "#" for line in lines)
    broken = count < len(lines) or source.suffix == ".tsv"
    return has_spans or (even and short and tag_like and broken and (tabs or width <= 4))


def _is_comment(line: str, cells: list[str], width: int, usual: set[str], numbered: bool) -> bool:
    """A hash sign is a token where its line has the shape and the tag of a row."""
    if numbered or ("\t" not in line and METADATA.match(line) and width != 1):
        return True
    if len(cells) != width:
        return line.startswith(("# ", "#\t", "##")) or len(cells) == 1
    tag = cells[-1]
    fits = tag in usual or bool(parse_tag(tag).role) or tag == tag.upper() or "\t" in line
    return not fits and width > 1 and cells[0] == "#"


def read(reading: Reading) -> Iterator[Tagged]:
    source = reading.source
    lines = [line.rstrip("\r\n") for _, line in source.lines(limits.COLUMN_LINE_CHARS)]
    tabs = _uses_tabs(lines)
    split = [_cells(line, tabs) if line.strip() else [] for line in lines]
    certain = [cells for cells in split if cells and not cells[0].startswith(("#", DOCUMENT_MARK))]
    hashed = [cells for cells in split if cells and cells[0].startswith("#")]
    widths = Counter(map(len, certain or hashed[-1:]))
    width = max(widths, key=widths.__getitem__, default=0)
    usual = {cells[-1] for cells in certain}
    numbered = width > 2 and bool(certain) and all(cells[0].isdecimal() for cells in certain)

    rows: list[Row] = []
    upcoming = Row(0, [], opens_sentence=True)
    for number, (line, cells) in enumerate(zip(lines, split, strict=True), 1):
        if not cells:
            upcoming.opens_sentence = True
        elif cells[0].startswith(DOCUMENT_MARK):
            upcoming.opens_sentence, upcoming.document = True, ""
        elif line.startswith("#") and _is_comment(line, cells, width, usual, numbered):
            if match := METADATA.match(line):
                if (match[1] or match[3]).startswith("newdoc"):
                    upcoming.opens_sentence, upcoming.document = True, match[2] or ""
                elif match[1] == "text":
                    upcoming.text = match[2]
        elif len(cells) != width:
            raise source.error(
                number,
                f"found {len(cells)} column{'s' * (len(cells) > 1)} where the other lines have "
                f"{width} ({quote(line)}). Give each line the same columns, separated by "
                f"{'tabs' if tabs else 'spaces'}, or start the line with '# ' if it is a comment.",
            )
        else:
            upcoming.line, upcoming.cells = number, cells
            rows.append(upcoming)
            upcoming = Row(0, [])
    if rows:
        yield from Grid(reading, rows).documents()


def written_tags(sentence_spans: Iterable, length: int, task: Task, scheme: str) -> list[str]:
    if task == "tokens":
        return [span.label for span in sentence_spans]
    return spans_to_tags(sentence_spans, length, scheme)


def write(documents: Iterable[Document], task: Task, scheme: str, marks: bool) -> Iterator[str]:
    for document in documents:
        if marks:
            yield f"{DOCUMENT_MARK}\tO\n\n"
        for sentence in document.sentences:
            tags = written_tags(sentence.spans, len(sentence.tokens), task, scheme)
            yield "".join(map("{}\t{}\n".format, sentence.tokens, tags)) + "\n"


FORMAT = Format("CoNLL columns", recognises, read)
