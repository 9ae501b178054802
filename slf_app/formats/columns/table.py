"""Tables: a token a row, as on Kaggle, a whole text a row, or a span a row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from slf_app.errors import quote
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.cells import Line, read_tables, restore, separator_of
from slf_app.formats.columns import grid
from slf_app.formats.columns.grid import DOCUMENT_MARK, documents_of, plain
from slf_app.formats.columns.rows import Row, sample_size
from slf_app.formats.columns.table_output import TOKEN_HEADER
from slf_app.formats.objects.fields import ID_NAMES, TEXT_NAMES, first_of, key_among
from slf_app.formats.objects.span_json import marked, names_a_span
from slf_app.formats.objects.span_lists import OWN_SPARE_KEY, holds_spans, parts
from slf_app.formats.records import Format, Marked, Reading, Tagged
from slf_app.formats.refusals import is_workbook
from slf_app.options.reading import ReadOptions

_TITLE_ROWS = 30
_UNSPACED_SENTENCE = re.compile(r".{3}[。，、！？]|\w{40}")


def _heads_spans(cells: list[str]) -> bool:
    names = dict.fromkeys(cell.strip() for cell in cells)
    return names_a_span(names) and not key_among(names, ("token", "word"))


def _heads_texts(cells: list[str]) -> bool:
    """An id or spans beside the texts, and nothing that a table of tokens would have."""
    names = {plain(cell) for cell in cells}
    of_tokens = {*grid.TOKEN_NAMES[:-1], *grid.TAG_NAMES} - {"label", "labels", "class"}
    if not names & set(TEXT_NAMES) or names & of_tokens:
        return False
    has_id = bool(names & set(map(plain, ID_NAMES))) and not names & set(grid.TAG_NAMES)
    return has_id or bool(names & {"spans", "annotationid", "entities"})


def _is_header(cells: list[str], options: ReadOptions) -> bool:
    names = {plain(cell) for cell in cells if len(cell) < 40} - {""}
    choices = (options.token_column, options.text_column, options.id_column)
    partners = {*grid.TAG_NAMES, *grid.SENTENCE_NAMES, plain(options.tag_column or "")}
    if any(name and not name.isdecimal() and plain(name) in names for name in choices):
        return True
    heads_tokens = bool(names & set(grid.TOKEN_NAMES) and names & partners)
    return heads_tokens or _heads_texts(cells) or _heads_spans(cells) or _is_ours(cells)


def _is_ours(header: list[str]) -> bool:
    return len(header) > 1 and header[-1] in ("spans", OWN_SPARE_KEY)


def recognises(reading: Reading) -> bool:
    source = reading.source
    if source.suffix == ".csv" or is_workbook(source):
        return True
    separator = separator_of(source.head_lines)
    if separator is None:
        return False
    rows = [line.split(separator) for line in source.head_lines if line.strip()]
    if separator != "\t" and looks_like_spans(Counter(row[-1].strip(' "') for row in rows)):
        return sum(" " in row[0].strip() for row in rows) * 2 < len(rows) or reading.wants_labels
    has_texts = (
        source.suffix in (".tsv", "")
        and any(plain(cell) in TEXT_NAMES for cell in rows[0] if len(rows[0]) > 1)
        and any(" " in cell for row in rows[1:] for cell in row)
    )
    titles = [row for row in rows[:_TITLE_ROWS] if len(row) > 1][:3]
    return has_texts or any(_is_header(row, reading.options) for row in titles)


def _header_position(reading: Reading, head: list[Line]) -> int | None:
    for position, (_, cells) in enumerate(head[:_TITLE_ROWS]):
        if _is_header(cells, reading.options):
            return position
    for position, (_, cells) in enumerate(head[:_TITLE_ROWS]):
        column = next((at for at, cell in enumerate(cells) if plain(cell) in TEXT_NAMES), None)
        if column is not None and _holds_texts(head[position + 1 :], column):
            return position
    return None


def _column(lines: list[Line], column: int) -> list[str]:
    return [cells[column] for _, cells in lines if len(cells) > column and cells[column]]


def _holds_texts(lines: list[Line], column: int) -> bool:
    cells = _column(lines, column)
    spaces = [cell.strip().count(" ") + 2 * bool(_UNSPACED_SENTENCE.search(cell)) for cell in cells]
    return sum(spaces) > len(cells) or 2 * spaces.count(0) < len(cells)


def _has_tags(lines: list[Line], width: int) -> bool:
    return any(looks_like_spans(Counter(_column(lines, column))) for column in range(width))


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
    listing = [at for at in range(width) if any(map(holds_spans, _column(head, at)[:20]))]
    wordy = [at for at in range(width) if at not in listing and _holds_texts(head, at)]
    named = [names.index(name) for name in TEXT_NAMES if name in names]
    if found := [column for column in named if column in wordy]:
        return found[0]
    if named and (listing or (_heads_texts(header) and not _has_tags(head, width))):
        return named[0]
    if len(wordy) == 1 and (width == 1 or (listing and header)):
        return wordy[0]
    if wordy:
        raise reading.source.error(
            None,
            "the table holds whole texts, but no column is named text. Name or number the column "
            "with --text-column, or with --token-column if it has a token a row.",
        )
    return None


def _field_names(header: list[str], width: int) -> list[str]:
    """A name for each column, and no name twice."""
    names: list[str] = []
    for column in range(width):
        name = header[column] if header else f"column {column + 1}"
        names.append(f"{name} ({column + 1})" if name in names else name)
    return names


def _texts(
    reading: Reading, header: list[str], lines: Iterable[Line], column: int | None
) -> Iterator[Marked]:
    is_defused = (_is_ours(header) or "context" in header) and not is_workbook(reading.source)
    names = _field_names(header, len(header))
    for line, cells in lines:
        if header and any(cells[len(header) :]):
            raise _ragged(reading, line, cells, len(header))
        if not header:
            names = _field_names(header, max(len(cells), (column or 0) + 1))
        if not any(cells) and (len(names) > 1 or not cells):
            continue
        if header and [cell.strip() for cell in cells[: len(header)]] == header:
            reading.note("Repeated header, skipped", line)
            continue
        values = chain(map(restore, cells) if is_defused else cells, [""] * len(names))
        row = dict(zip(names, values, strict=False))
        if document := marked(reading, line, row, None if column is None else names[column]):
            document.id = document.id or f"row {line}"
            yield document


def _ragged(reading: Reading, line: int, cells: list[str], width: int) -> Exception:
    return reading.source.error(
        line,
        f"found {len(cells)} cells where the table has {width} ({quote(' '.join(cells))}). "
        "Give each row the same cells, and put quotation marks round one that holds the separator.",
    )


def _token_rows(reading: Reading, header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    is_ours = header[: len(TOKEN_HEADER)] == TOKEN_HEADER
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    first = list(islice(stripped, sample_size(reading)))
    widths = Counter(len(cells) for _, cells in first if any(cells))
    width = len(header) or max(widths, key=widths.__getitem__, default=0)
    may_end_early = is_workbook(reading.source)  # these leave out empty cells at the end
    upcoming = Row(0, [])
    for line, cells in chain(first, stripped):
        if not any(cells):
            upcoming.opens_sentence = True
        elif DOCUMENT_MARK in cells and not is_ours:
            upcoming.opens_sentence, upcoming.document = True, ""
        elif header and cells[:width] == header:
            reading.note("Repeated header, skipped", line)
        elif any(cells[width:]) or (len(cells) < width and not may_end_early):
            raise _ragged(reading, line, cells, width)
        else:
            cells = [*cells, *[""] * width][:width]
            upcoming.line = line
            upcoming.cells = list(map(restore, cells)) if is_ours else cells
            yield upcoming
            upcoming = Row(0, [])


def _has_a_span_a_row(reading: Reading, header: list[str], head: list[Line]) -> bool:
    """Where only text is wanted, that is a table with no more text than its spans' own."""
    if not _heads_spans(header) or _is_ours(header) or reading.options.token_column:
        return False
    rows = [dict(zip(header, cells, strict=False)) for _, cells in head if any(cells)]
    spans = [parts(row) for row in rows]
    if not any(start is not None for start, *_ in spans):
        return False
    return reading.wants_labels or (
        not reading.options.text_column
        and all(
            len(first_of(row, *TEXT_NAMES) or "") in (0, (end or 0) - (start or 0))
            for row, (start, end, *_) in zip(rows, spans, strict=True)
        )
    )


def _read_table(reading: Reading, lines: Iterator[Line]) -> Iterator[Tagged | Marked]:
    head = [each for each in islice(lines, 200) if not "".join(each[1]).startswith("sep=")]
    header: list[str] = []
    if (position := _header_position(reading, head)) is not None:
        header, head = [cell.strip() for cell in head[position][1]], head[position + 1 :]
        while not header[-1] and not any(any(cells[len(header) - 1 :]) for _, cells in head):
            header.pop()
    if not any(any(cells) for _, cells in head):
        head = list(islice((each for each in lines if any(each[1])), 200))
        if not head:
            return
    rows = chain(head, lines)
    if _has_a_span_a_row(reading, header, head):
        choice = reading.options.text_column
        key = key_among(dict.fromkeys(header), (choice,) if choice else TEXT_NAMES)
        if reading.wants_labels:
            yield from _texts(reading, header, rows, None if key is None else header.index(key))
    elif (column := _text_column(reading, header, head)) is not None:
        yield from _texts(reading, header, rows, column)
    else:
        keeps = reading.writes_back and header != TOKEN_HEADER
        kept = _field_names(header, len(header)) if keeps else []
        yield from documents_of(reading, _token_rows(reading, header, rows), header, kept)


def read(reading: Reading) -> Iterator[Tagged | Marked]:
    for lines in read_tables(reading, _heads_spans):
        yield from _read_table(reading, lines)


FORMAT = Format("Table (CSV, TSV, xlsx)", recognises, read)
