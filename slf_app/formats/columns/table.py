"""Tables: a token a row, as on Kaggle, a whole text a row, or a span a row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial
from itertools import chain, groupby, islice, repeat
from typing import IO, Any, NamedTuple

from slf_app.documents.corpus import Document
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import STRIPPED, UNREAD
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.cells import (
    SEPARATORS,
    TITLE_ROWS,
    NumberedRow,
    column_key,
    filled_sheets,
    name_what_is_in_no_cell,
    read_cells,
    restore,
    separator_in,
    separator_of,
    write_rows,
    write_workbook,
)
from slf_app.formats.columns import headers
from slf_app.formats.columns.conll import tagged_sentences
from slf_app.formats.columns.grid import DOCUMENT_MARK, TokenRow, documents_of, sample_size
from slf_app.formats.format import Documents, Edited, Format, Output, Records, Spool
from slf_app.formats.objects.fields import OWN_SPARE_KEY, TEXT_NAMES, key_among
from slf_app.formats.objects.json_files import to_json
from slf_app.formats.objects.span_json import edited_records, record_to_marked, with_spans
from slf_app.formats.records import KEPT, NO_TEXT, SHEET, Marked, Reading, Tagged
from slf_app.formats.source import Source, is_workbook

Rows = Iterator[Iterable[Any]]
"""The header first."""

TOKEN_HEADER = ["document", "sentence", "token", "tag"]
_NO_COLUMN = -1


def recognises(reading: Reading) -> bool:
    source = reading.source
    if source.suffix == ".csv":
        return True
    separator = separator_of(source.head_lines)
    if separator is None:
        return False
    rows = [line.split(separator) for line in source.head_lines if line.strip()]
    if separator != "\t" and looks_like_spans(Counter(row[-1].strip(' "') for row in rows)):
        return sum(" " in row[0].strip() for row in rows) * 2 < len(rows) or reading.wants_labels
    has_texts = (
        source.suffix in (".tsv", "")
        and any(column_key(cell) in TEXT_NAMES for cell in rows[0] if len(rows[0]) > 1)
        and any(" " in cell for row in rows[1:] for cell in row)
    )
    titles = [row for row in rows[:TITLE_ROWS] if len(row) > 1][:3]
    return has_texts or any(headers.is_header(row, reading.options) for row in titles)


def _field_names(header: list[str], width: int) -> list[str]:
    """A name for each column, and no name twice."""
    names: list[str] = []
    for column in range(width):
        name = header[column] if header else f"column {column + 1}"
        names.append(f"{name} ({column + 1})" if name in names else name)
    return names


def _texts(
    reading: Reading,
    header: list[str],
    lines: Iterable[NumberedRow],
    column: int | None,
    sheet: str,
) -> Iterator[Marked]:
    is_our_export = headers.is_ours(header) or "context" in header
    is_defused = is_our_export and not is_workbook(reading.source)
    names = _field_names(header, len(header))
    for line, cells in lines:
        if header and any(cells[len(header) :]):
            raise _ragged(reading, line, cells, len(header))
        if not header:
            names = _field_names(header, max(len(cells), (column or 0) + 1))
        if not "".join(cells).strip() and (len(names) > 1 or not cells):
            continue
        if header and [cell.strip() for cell in cells[: len(header)]] == header:
            reading.note("Repeated header, skipped", line)
            continue
        values = chain(map(restore, cells) if is_defused else cells, [""] * len(names))
        row = dict(zip(names, values, strict=False))
        key = None if column is None else [*names, NO_TEXT][column]
        if document := record_to_marked(
            reading, line, row | {NO_TEXT: None} if key == NO_TEXT else row, key
        ):
            document.id = document.id or (f"{sheet}, row {line}" if sheet else f"row {line}")
            if sheet:
                document.fields[SHEET] = sheet
            yield document


def _ragged(reading: Reading, line: int, cells: list[str], width: int) -> Exception:
    return reading.source.error(
        line,
        f"found {len(cells)} cells where the table has {width} ({quote(' '.join(cells))}). "
        "Give each row the same cells, and put quotation marks round one that holds the separator.",
    )


def _token_rows(
    reading: Reading, header: list[str], lines: Iterable[NumberedRow]
) -> Iterator[TokenRow]:
    is_ours = header[: len(TOKEN_HEADER)] == TOKEN_HEADER
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in lines)
    first = list(islice(stripped, sample_size(reading)))
    widths = Counter(len(cells) for _, cells in first if any(cells))
    width = len(header) or max(widths, key=widths.__getitem__, default=0)
    may_end_early = is_workbook(reading.source)  # these leave out empty cells at the end
    upcoming = TokenRow(0, [])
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
            upcoming = TokenRow(0, [])


class _OpenedTable(NamedTuple):
    header: list[str]
    head: list[NumberedRow]
    """The first rows after the header. There are none if it is empty."""
    rest: Iterator[NumberedRow]


def _opened(reading: Reading, lines: Iterator[NumberedRow], sheet: str = "") -> _OpenedTable:
    head = list(islice(lines, 200))
    header: list[str] = []
    if (position := headers.header_position(reading, head)) is not None:
        for line, cells in head[:position] if reading.writes_back else ():
            if title := " ".join(cells).strip():
                where = f"sheet {quote(sheet)}, row {line}" if sheet else line
                reading.omit(UNREAD, where, f"{quote(title)}, above the header")
        header, head = [cell.strip() for cell in head[position][1]], head[position + 1 :]
        while not header[-1] and not any(any(cells[len(header) - 1 :]) for _, cells in head):
            header.pop()
    if not any(any(cells) for _, cells in head):
        head = list(islice((each for each in lines if any(each[1])), 200))
    return _OpenedTable(header, head, lines)


def _text_column(reading: Reading, table: _OpenedTable) -> int | None:
    """None if it has a token a row. Where fields are chosen, it needs no usual text."""
    header, head, _ = table
    if not reading.chosen:
        return headers.text_column(reading, header, head)
    if not reading.options.text_column and headers.surely_has_tokens(reading, header, head):
        return None
    with suppress(InputError):
        unnamed = replace(reading, options=reading.options.but(text_column=None))
        if (column := headers.text_column(unnamed, header, head)) is not None:
            return column
    return _NO_COLUMN


def _read_table(
    reading: Reading, table: _OpenedTable, sheet: str = ""
) -> Iterator[Tagged | Marked]:
    """`sheet` is its title, if the workbook has several."""
    header, head, rest = table
    if not head:
        return
    rows = chain(head, rest)
    if headers.has_a_span_a_row(reading, header, head):
        choice = reading.options.text_column
        key = key_among(dict.fromkeys(header), (choice,) if choice else TEXT_NAMES)
        if reading.wants_labels:
            column = None if key is None else header.index(key)
            yield from _texts(reading, header, rows, column, sheet)
        else:
            reading.omit(STRIPPED, None, "a table of spans")
    elif (column := _text_column(reading, table)) is not None:
        yield from _texts(reading, header, rows, column, sheet)
    else:
        keeps = reading.writes_back and header != TOKEN_HEADER
        kept = _field_names(header, len(header)) if keeps else []
        yield from documents_of(reading, _token_rows(reading, header, rows), header, kept)


def _has_texts(reading: Reading, table: _OpenedTable) -> bool:
    """Whether a sheet has a column of texts, or any of the fields that are chosen."""
    chosen, names = reading.chosen, table.header or _field_names([], len(table.head[0][1]))
    if chosen and (chosen.everything or any(chosen.naming((each,), names) for each in names)):
        return True
    with suppress(InputError):
        return _text_column(reading, table) not in (None, _NO_COLUMN)
    return False


def _sheets_of_text(reading: Reading, filled: dict[str, _OpenedTable]) -> tuple[list[str], str]:
    """All the sheets with tokens, or else all those with texts; and why any other is not read."""
    if of_tokens := [
        title
        for title, (header, head, _) in filled.items()
        if not reading.options.text_column and headers.surely_has_tokens(reading, header, head)
    ]:
        return of_tokens, "only those with a token a row were read"
    wanted = [title for title, each in filled.items() if _has_texts(reading, each)]
    # If none fits, the longest says why, or is a plain list of tokens.
    wanted = wanted or sorted(filled, key=lambda title: len(filled[title].head))[-1:]
    return wanted, "no column of text was found. Name one with --text-column."


def _sheets_of_labels(reading: Reading, filled: dict[str, _OpenedTable]) -> tuple[list[str], str]:
    """The tables of spans, and those of one kind with the longest that has a known form. Without
    a header or tags, a sheet may as well be a key to the labels."""
    of_spans = [title for title, each in filled.items() if headers.heads_spans(each.header)]
    others = sorted(
        (title for title in filled if title not in of_spans),
        key=lambda title: -len(filled[title].head),
    )
    unnamed = replace(reading, options=reading.options.but(token_column=None))
    has_tokens = {title: headers.surely_has_tokens(unnamed, *filled[title][:2]) for title in others}
    known = [title for title in others if filled[title].header or has_tokens[title]]
    alike = [title for title in known if has_tokens[title] == has_tokens[known[0]]]
    return (alike or others[:1]) + of_spans, "it is not laid out like the sheets that were read"


def _read_sheets(reading: Reading, tables: dict[str, _OpenedTable]) -> Iterator[Tagged | Marked]:
    """Any sheet that is not read is named."""
    if reading.wants_labels:  # which are held in memory, so a sheet's whole length can count
        tables = {
            title: _OpenedTable(header, [*head, *rest], iter(()))
            for title, (header, head, rest) in tables.items()
        }
    filled = {title: each for title, each in tables.items() if each.head}
    wanted, why = (_sheets_of_labels if reading.wants_labels else _sheets_of_text)(reading, filled)
    for title, table in tables.items():
        if title not in wanted:
            reading.omit(UNREAD, f"sheet {quote(title)}", why)
            continue
        yield from _read_table(reading, table, title)


def read(reading: Reading) -> Iterator[Tagged | Marked]:
    if not is_workbook(reading.source):
        yield from _read_table(reading, _opened(reading, read_cells(reading)))
        return
    if reading.writes_back:
        name_what_is_in_no_cell(reading)
    opened = {
        title: _opened(reading, rows, title) for title, rows in filled_sheets(reading).items()
    }
    if len(opened) > 1:
        yield from _read_sheets(reading, opened)
    elif opened:
        [table] = opened.values()
        yield from _read_table(reading, table)


def _token_columns(documents: Documents, output: Output) -> Iterator[dict]:
    """For each sentence, our own columns and then those of the table that it came in."""
    placed = ((each.id, *pair) for each in documents for pair in tagged_sentences(each, output))
    for number, (name, sentence, (tags, *inner)) in enumerate(placed, 1):
        count = len(sentence.tokens)
        own = ([name] * count, [number] * count, sentence.tokens, tags)
        columns = dict(zip(TOKEN_HEADER, own, strict=True))
        columns |= {f"tag {layer}": each for layer, each in enumerate(inner, 2)}
        for key, cells in sentence.columns.items():
            if key.startswith(KEPT):
                title = key.removeprefix(KEPT)
                columns[f"{title} (input)" if title in TOKEN_HEADER else title] = cells
        yield columns


def _a_token_a_row(documents: Documents, output: Output) -> Rows:
    with closing(Spool(_token_columns(documents, output))) as spool:
        header = list(spool.columns) or TOKEN_HEADER
        yield header
        for columns in chain.from_iterable(spool.batches()):
            yield from zip(*(columns.get(name, repeat("")) for name in header), strict=False)


def _cell(value: Any) -> Any:
    if isinstance(value, date | Decimal):
        return str(value)
    return value if isinstance(value, str | int | float | None) else to_json(value)


def record_rows(records: Iterable[dict[str, Any]], last: Iterable[str] = ()) -> Rows:
    with closing(Spool(records)) as spool:
        header = sorted(spool.columns, key=set(last).__contains__)
        yield header
        for record in chain.from_iterable(spool.batches()):
            yield [_cell(record.get(name)) for name in header]


def span_rows(documents: Iterable[Document]) -> Rows:
    """A report to read: it leaves out the sentences without spans."""
    yield ["document", "start", "end", "span", "label", "confidence", "context"]
    for document in documents:
        for sentence, spans in zip(document.cut or (), document.by_sentence(), strict=True):
            context = document.text[sentence.start : sentence.end]
            for start, end, label, confidence in spans:
                score = "" if confidence is None else round(confidence, 4)
                yield document.id, start, end, document.text[start:end], label, score, context


def _write_tokens(stream: IO[bytes], documents: Documents, output: Output) -> None:
    write_rows(stream, _a_token_a_row(documents, output), output.separator)


def _write_texts(stream: IO[bytes], documents: Documents, output: Output) -> None:
    records = (with_spans(each.record(), each) for each in documents)
    _write_records(output.separator, stream, records, ("spans", OWN_SPARE_KEY))


def _write_records(
    separator: str | None,
    stream: IO[bytes],
    records: Records,
    last: tuple[str, ...] = (),
    invents_header: bool = True,
) -> None:
    """In a workbook, each row goes back to its sheet."""

    def rows_of(some: Records) -> Rows:
        rows = record_rows(some, last)
        header = list(next(rows))
        is_invented = header == _field_names([], len(header))
        return chain([header] * (invents_header or not is_invented), rows)

    if separator is not None:
        write_rows(stream, rows_of(records), separator)
        return
    sheets = groupby(records, lambda record: record.pop(SHEET, None))
    write_workbook(stream, ((title and str(title), rows_of(some)) for title, some in sheets))


def _write_back(
    stream: IO[bytes], edited: Iterable[Edited], reading: Reading, like: Output
) -> None:
    if like.tokenised:
        _write_tokens(stream, map(Edited.applied, edited), like)
    else:
        _write_records(like.separator, stream, edited_records(edited), (), not reading.chosen)


def _alike(source: Source, tokenised: bool) -> Output:
    name = (OF_TOKENS if tokenised else FORMAT).name
    separator = None if is_workbook(source) else separator_in(source)
    return Output(name, tokenised=tokenised, separator=separator)


FORMAT: Format = Format(
    name="table",
    title="Table (CSV, TSV, xlsx)",
    aliases=("csv",),
    claims=is_workbook,
    resembles=recognises,
    read=read,
    write=_write_texts,
    written_title="Table, a text a row with its columns and spans",
    suffixes=tuple(SEPARATORS),
    alike=_alike,
    nests=True,
    holds_unknown=True,
    holds_fields=True,
    write_back=_write_back,
    write_records={suffix: partial(_write_records, each) for suffix, each in SEPARATORS.items()},
)
OF_TOKENS = Format(
    name="csv",
    title="CSV, a token a row",
    write=_write_tokens,
    suffixes=(".csv", ".xlsx"),
    only_for_tokens=(".xlsx",),
    needs_tokens=True,
    has_tags=True,
)
REPORT = Format(
    name="report",
    title="Spreadsheet, a span a row",
    write=lambda stream, documents, to: write_rows(stream, span_rows(documents), to.separator),
    suffixes=(".csv",),
    nests=True,
    holds_unknown=True,  # it lists spans, and never says that there are no others
    needs_tokens=True,  # to quote each span's sentence
    reads_back=False,
)
