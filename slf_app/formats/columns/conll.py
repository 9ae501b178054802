"""CoNLL columns, in their dialects: a token a line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

from slf_app.documents import limits
from slf_app.documents.corpus import Document, Sentence
from slf_app.errors import quote
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.columns.grid import DOCUMENT_MARK, TokenRow, documents_of, sample_size
from slf_app.formats.format import (
    Documents,
    Format,
    Output,
    in_layers,
    token_ranges,
    write_lines,
    written_anew,
)
from slf_app.formats.records import Reading, Tagged
from slf_app.tokens.schemes import parse_tag, spans_to_tags

SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".iobes", ".bilou", ".bmes", ".conll03", ".conllx")
PREFIXED = re.compile(r"[BIMELSU][-_].|.+[-_][BIES]$|[bies]-[a-z]{3}$")
_STOPS = tuple(".,!?;。，！？、")
METADATA = re.compile(r"# ?([\w:.\-][\w:.\- ]*?) ?=(?:\s+(.*)|$)|# (newdoc|newpar)$")


def _uses_tabs(lines: Iterable[str]) -> bool:
    rows = [line.strip() for line in lines if line.strip() and not line.startswith(("#", "-DOC"))]
    return sum("\t" in row for row in rows) * 2 >= len(rows)


def _cells(line: str, tabs: bool) -> list[str]:
    if tabs:
        return [cell.strip(" ") for cell in line.rstrip("\t \r\n").split("\t")]
    return line.split() if line.isprintable() else re.split(r"[ \t]+", line.strip("\t \r\n"))


def _width(rows: list[list[str]], tabs: bool) -> int:
    """The usual number of cells. A space in a label makes only the lines of spans longer."""
    widths = Counter(map(len, rows))
    if not tabs and rows and all(row[1:3] == ["-X-", "_"] for row in rows):
        return 4  # Label Studio's
    outside = Counter(len(row) for row in rows if row[-1] == "O" and len(row) > 1)
    width = max(outside, key=outside.__getitem__, default=0)
    if width and all(len(_with_whole_label(row, width, tabs)) == width for row in rows):
        return width
    return max(widths, key=widths.__getitem__, default=0)


def _with_whole_label(cells: list[str], width: int, tabs: bool) -> list[str]:
    if tabs or not 1 < width < len(cells) or not PREFIXED.match(cells[width - 1]):
        return cells
    if any(cell == "O" or PREFIXED.match(cell) for cell in cells[width:]):
        return cells
    return [*cells[: width - 1], " ".join(cells[width - 1 :])]


def _is_tag_column(cells: list[str], is_first: bool) -> bool:
    """Words such as I, O and e-mail pass for tags one by one, but not as a whole column."""
    if not looks_like_spans(Counter(cells)):
        return False
    lettered = sum(bool(PREFIXED.match(cell)) for cell in cells)
    if is_first:
        return lettered > 0 and lettered + cells.count("O") == len(cells)
    return "O" in cells or 2 * lettered > len(cells) or {"B", "I"} == set(cells)


def _is_tokenised(words: list[str]) -> bool:
    """Whether punctuation stands on lines of its own, as it never does in running text."""
    alone = sum(word in _STOPS for word in words)
    return alone > sum(len(word) > 5 and word[-1] in _STOPS for word in words)


def _has_a_tag_a_token(reading: Reading, rows: list[list[str]], tabs: bool) -> bool:
    """Lines of raw text may be equally long by chance, so there it takes more to be believed."""
    columns = [list(column) for column in zip(*rows, strict=True)][:20]
    capitals = [all(cell == cell.upper() for cell in column) for column in columns]
    has_codes = capitals[-1] and not all(capitals)
    is_closed = min(len(set(column)) for column in columns) < 0.4 * len(rows)
    is_short = all(len(" ".join(row)) < 40 * len(row) for row in rows)
    if not (is_short and (has_codes or is_closed) and (tabs or len(columns) <= 4)):
        return False
    if reading.wants_labels or reading.options.token_column:
        return True
    are_words = sum(" " in cell for row in rows for cell in row) < 0.05 * len(rows)
    return are_words and (_is_tokenised(columns[0]) or (tabs and (has_codes or len(columns) > 2)))


def recognises(reading: Reading) -> bool:
    source = reading.source
    if source.suffix in SUFFIXES or source.head.startswith(DOCUMENT_MARK):
        return True
    lines = source.head_lines
    tabs = _uses_tabs(lines)
    filled = [_cells(line, tabs) for line in lines if line.strip() and not line.startswith("#")]
    if not filled:
        return False
    width = _width(filled, tabs)
    rows = [row for each in filled if len(row := _with_whole_label(each, width, tabs)) == width]
    is_even = len(rows) >= 0.95 * len(filled)
    has_breaks = len(rows) < len(lines) or (source.suffix == ".tsv" and width > 1)
    if width == 1:
        words = [row[0] for row in rows]
        return is_even and has_breaks and " " not in "".join(words) and _is_tokenised(words)
    if len(rows) > 0.5 * len(lines) - 2 and any(
        _is_tag_column([row[column] for row in rows], not column)
        for column in range(min(width, 20))
    ):
        return True
    return is_even and has_breaks and _has_a_tag_a_token(reading, rows, tabs)


def _is_comment(line: str, cells: list[str], width: int, usual: set[str], numbered: bool) -> bool:
    """A hash sign is a token where its line has the shape and the tag of a row."""
    if numbered or ("\t" not in line and METADATA.match(line) and width != 1):
        return True
    if len(cells) != width:
        return line.startswith(("# ", "#\t", "##")) or len(cells) == 1
    tag = cells[-1]
    fits = tag in usual or bool(parse_tag(tag).role) or tag == tag.upper() or "\t" in line
    return not fits and width > 1 and cells[0] == "#"


def _rows(reading: Reading) -> Iterator[TokenRow]:
    source = reading.source
    lines = (line.rstrip("\r\n") for _, line in source.lines(limits.COLUMN_LINE_CHARS))
    first = list(islice(lines, sample_size(reading)))
    tabs = _uses_tabs(first)
    split = [_cells(line, tabs) for line in first if line.strip()]
    certain = [cells for cells in split if not cells[0].startswith(("#", DOCUMENT_MARK))]
    width = _width(certain or [cells for cells in split if cells[0].startswith("#")][-1:], tabs)
    usual = {cells[-1] for cells in certain}
    numbered = width > 2 and bool(certain) and all(cells[0].isdecimal() for cells in certain)
    del split, certain

    upcoming, spaced = TokenRow(0, [], opens_sentence=True), set[str]()
    for number, line in enumerate(chain(first, lines), 1):
        cells = _cells(line, tabs) if line.strip() else []
        if len(cells) > width and len(cells := _with_whole_label(cells, width, tabs)) == width:
            if (label := parse_tag(cells[-1]).label) not in spaced:
                reading.note("Words after a tag, read as part of its label", number, quote(label))
            spaced.add(label)
        if not cells:
            upcoming.opens_sentence = True
        elif cells[0].startswith(DOCUMENT_MARK) and not PREFIXED.match(cells[-1]):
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
            yield upcoming
            upcoming = TokenRow(0, [])


def read(reading: Reading) -> Iterator[Tagged]:
    return documents_of(reading, _rows(reading))


def _written_tags(
    sentence: Sentence, spans: Sequence[tuple[int, int, str]], output: Output
) -> list[str]:
    if output.task == "spans":
        return spans_to_tags(spans, len(sentence.tokens), output.scheme)
    labels = {first: label for first, _, label in spans}
    return [labels.get(token, "_") for token in range(len(sentence.tokens))]


def tagged_sentences(
    document: Document, output: Output
) -> Iterator[tuple[Sentence, list[list[str]]]]:
    """Each sentence with its tags in each of the output's layers, the outermost first."""
    layers = in_layers(document, output.layers)[0] if output.layers > 1 else [document]
    for found in zip(*map(token_ranges, layers), strict=True):
        sentence = found[0][0]
        ranges = [spans for _, spans in found] + [[]] * (output.layers - len(found))
        yield sentence, [_written_tags(sentence, spans, output) for spans in ranges]


def _lines(documents: Documents, output: Output) -> Iterator[str]:
    for document in documents:
        if output.mark_documents:
            yield DOCUMENT_MARK + "\tO" * output.layers + "\n\n"
        # The outermost come last, where a reader of flat spans looks for them.
        for sentence, layers in tagged_sentences(document, output):
            rows = zip(sentence.tokens, *reversed(layers), strict=True)
            yield "\n".join(map("\t".join, rows)) + "\n\n"


def _write(stream: IO[bytes], documents: Documents, output: Output) -> None:
    write_lines(stream, _lines(documents, output))


FORMAT = Format(
    name="conll",
    title="CoNLL columns",
    resembles=recognises,
    read=read,
    write=_write,
    suffixes=(*SUFFIXES, ".tsv", ".txt", ""),
    needs_tokens=True,
    has_tags=True,
    marks_documents=True,
    write_back=written_anew(_write),
)
