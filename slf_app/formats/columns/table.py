"""Tables: a token a row, as on Kaggle, or a whole text a row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from slf_app.documents.corpus import Document, Task
from slf_app.errors import quote
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.cells import Line, read_cells, restore, separator_of, spreadsheet_lines
from slf_app.formats.columns import grid
from slf_app.formats.columns.conll import written_tags
from slf_app.formats.columns.grid import DOCUMENT_MARK, Grid, Row, plain
from slf_app.formats.records import Format, Marked, Reading, Tagged
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions

TEXT_NAMES = ("text", "content", "body", "abstract", "article", "sentence", "message", "review")
_OWN_HEADER = ["document", "sentence", "token", "tag"]
_TITLE_ROWS = 30


def _is_header(cells: list[str], options: ReadOptions) -> bool:
    names = {plain(cell) for cell in cells if len(cell) < 40} - {""}
    asked = {plain(name) for name in (options.token_column, options.text_column) if name}
    partners = {*grid.TAG_NAMES, *grid.SENTENCE_NAMES, plain(options.tag_column or "")}
    named = {name for name in asked & names if not name.isdecimal()}
    return bool(named or (names & set(grid.TOKEN_NAMES) and names & partners))


def recognises(source: Source, options: ReadOptions) -> bool:
    if source.suffix in (".csv", ".xlsx", ".xlsm"):
        return True
    separator = separator_of(source.head_lines)
    if separator is None:
        return False
    rows = [line.split(separator) for line in source.head_lines if line.strip()]
    if separator != "\t" and looks_like_spans(Counter(row[-1].strip(' "') for row in rows)):
        return True
    has_texts = (
        source.suffix == ".tsv"
        and any(plain(cell) in TEXT_NAMES for cell in rows[0] if len(rows[0]) > 1)
        and any(" " in cell for row in rows[1:] for cell in row)
    )
    titles = [row for row in rows[:_TITLE_ROWS] if len(row) > 1][:3]
    return has_texts or any(_is_header(row, options) for row in titles)


def _header_position(reading: Reading, head: list[Line]) -> int | None:
    for position, (_, cells) in enumerate(head[:_TITLE_ROWS]):
        if _is_header(cells, reading.options):
            return position
    for position, (_, cells) in enumerate(head[:_TITLE_ROWS]):
        column = next((at for at, cell in enumerate(cells) if plain(cell) in TEXT_NAMES), None)
        if column is not None and _holds_texts(head[position + 1 :], column):
            return position
    return None


def _holds_texts(lines: list[Line], column: int) -> bool:
    cells = [cells[column] for _, cells in lines if len(cells) > column and cells[column]]
    spaces = [cell.strip().count(" ") for cell in cells]
    return sum(spaces) > len(cells) or 2 * spaces.count(0) < len(cells)


def _text_column(reading: Reading, header: list[str], head: list[Line]) -> int | None:
    names, choice = [plain(name) for name in header], reading.options.text_column
    width = max((len(cells) for _, cells in head), default=len(header))
    if choice:
        if plain(choice) in names:
            return names.index(plain(choice))
        if choice.isdecimal() and len(choice) < 6 and 1 <= int(choice) <= width:
            return int(choice) - 1
        valid = ", ".join(map(quote, (header or head[0][1])[:30]))
        raise reading.source.error(
            None, f"there is no column {quote(choice)}. Choose from {valid}."
        )
    if reading.options.token_column or set(names) & set(grid.TOKEN_NAMES[:-1]):
        tokens = next((names.index(name) for name in grid.TOKEN_NAMES if name in names), None)
        if tokens is not None and _holds_texts(head, tokens):
            raise reading.source.error(
                head[0][0],
                "the token column holds whole sentences. Export a token a row, or JSON Lines.",
            )
        return None
    wordy = [column for column in range(width) if _holds_texts(head, column)]
    named = [names.index(name) for name in TEXT_NAMES if name in names]
    if found := [column for column in named if column in wordy] or (wordy if width == 1 else []):
        return found[0]
    if wordy:
        raise reading.source.error(
            None,
            "the table holds whole texts, but no column is named text. Name or number the column "
            "with --text-column, or with --token-column if it has a token a row.",
        )
    return None


def _texts(
    reading: Reading, header: list[str], lines: Iterable[Line], column: int
) -> Iterator[Marked]:
    names = [plain(name) for name in header]
    key = next((names.index(name) for name in ("id", *grid.DOCUMENT_NAMES) if name in names), None)
    for line, cells in lines:
        if header and any(cells[len(header) :]):
            raise _ragged(reading, line, cells, len(header))
        if len(cells) > column and cells[column].strip():
            name = cells[key] if key is not None and key < len(cells) else ""
            yield Marked(reading.source, name or f"row {line}", cells[column], None, line)


def _ragged(reading: Reading, line: int, cells: list[str], width: int) -> Exception:
    return reading.source.error(
        line,
        f"found {len(cells)} cells where the table has {width} ({quote(' '.join(cells))}). "
        "Give each row the same cells, and put quotation marks round one that holds the separator.",
    )


def _token_rows(reading: Reading, header: list[str], lines: Iterable[Line]) -> list[Row]:
    stripped = [(line, [cell.strip() for cell in cells]) for line, cells in lines]
    widths = Counter(len(cells) for _, cells in stripped if any(cells))
    width = len(header) or max(widths, key=widths.__getitem__, default=0)
    is_workbook = reading.source.suffix.startswith(".xls")  # these leave out empty cells at the end
    rows, upcoming = [], Row(0, [])
    for line, cells in stripped:
        if not any(cells):
            upcoming.opens_sentence = True
        elif DOCUMENT_MARK in cells:
            upcoming.opens_sentence, upcoming.document = True, ""
        elif header and cells[:width] == header:
            reading.note("Repeated header, skipped", line)
        elif any(cells[width:]) or (len(cells) < width and not is_workbook):
            raise _ragged(reading, line, cells, width)
        else:
            cells = [*cells, *[""] * width][:width]
            upcoming.line = line
            upcoming.cells = list(map(restore, cells)) if header == _OWN_HEADER else cells
            rows.append(upcoming)
            upcoming = Row(0, [])
    return rows


def read(reading: Reading) -> Iterator[Tagged | Marked]:
    lines = read_cells(reading)
    head = [each for each in islice(lines, 200) if not "".join(each[1]).startswith("sep=")]
    header: list[str] = []
    if (position := _header_position(reading, head)) is not None:
        header, head = [cell.strip() for cell in head[position][1]], head[position + 1 :]
        while not header[-1] and not any(any(cells[len(header) - 1 :]) for _, cells in head):
            header.pop()
    if not any(any(cells) for _, cells in head):
        head += lines
        if not any(any(cells) for _, cells in head):
            return
    if (column := _text_column(reading, header, head)) is not None:
        yield from _texts(reading, header, chain(head, lines), column)
    elif rows := _token_rows(reading, header, chain(head, lines)):
        yield from Grid(reading, rows, header).documents()


def write_tokens(documents: Iterable[Document], task: Task, scheme: str, _: bool) -> Iterator[str]:
    placed = ((each.id, sentence) for each in documents for sentence in each.sentences)
    rows = (
        (name, number, token, tag)
        for number, (name, sentence) in enumerate(placed, 1)
        for token, tag in zip(
            sentence.tokens,
            written_tags(sentence.spans, len(sentence.tokens), task, scheme),
            strict=True,
        )
    )
    return spreadsheet_lines(_OWN_HEADER, rows)


def write_spans(documents: Iterable[Document], *_: object) -> Iterator[str]:
    """A report to read, not a corpus: it leaves out the sentences without spans."""
    rows = (
        (
            document.id,
            span.start,
            span.end,
            document.text[span.start : span.end],
            span.label,
            "" if span.confidence is None else round(span.confidence, 4),
            document.text[sentence.start : sentence.end],
        )
        for document in documents
        for sentence in document.sentences
        for span in sentence.character_spans()
    )
    header = ["document", "start", "end", "span", "label", "confidence", "context"]
    return spreadsheet_lines(header, rows)


FORMAT = Format("Table (CSV, TSV, xlsx)", recognises, read)
