"""The cells of CSV, TSV and xlsx files, always as text; and cells that are safe in
a spreadsheet."""

import csv
import datetime
import importlib.util
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import IO, Any

from slf_app.documents import limits
from slf_app.errors import InputError, quote
from slf_app.formats.alterations import UNREAD
from slf_app.formats.records import Reading
from slf_app.formats.source import Source, is_workbook

NumberedRow = tuple[int, list[str]]
SEPARATORS = {".csv": ",", ".tsv": "\t", ".xlsx": None}

TITLE_ROWS = 30

_WORKBOOK_CELL_CHARS = 32_767

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+\-]\d+([.,]\d+)?([eE][+\-]?\d+)?")
_OWN_HEADER = re.compile(r".*([\t;,|])(?:slf_)?spans")
_NOT_IN_A_TITLE = re.compile(r"[\\*?:/\[\]\0-\x1f]")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_IN_NO_CELL = {
    "comments on cells": r"xl/(threadedC|c)omments",
    "pictures, charts or text boxes": r"xl/(media/|drawings/drawing)",
}


class _Value(str):
    """A workbook's number, date or truth value, as text. Unless it is edited, it goes back to a
    workbook as what it was."""

    value: object


def column_key(name: str) -> str:
    """Equal for a column's name however it is cased, spaced or punctuated."""
    return re.sub(r"[\W_]+", "", name).lower()


def defuse(cell: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe for text, never for a formula."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def spreadsheet_lines(
    header: Sequence[str], rows: Iterable[Iterable[object]], separator: str = ","
) -> Iterator[str]:
    """CSV as Excel opens it: the byte-order mark tells it that this is UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator)
    writer.writerow(map(defuse, header))
    yield "\ufeff" + buffer.getvalue()
    for row in rows:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(map(defuse, row))
        yield buffer.getvalue()


def spreadsheet(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(spreadsheet_lines(header, rows)).encode()


def write_workbook(
    stream: IO[bytes], sheets: Iterable[tuple[str | None, Iterable[Iterable[object]]]]
) -> None:
    """Each sheet has its title and its rows. Text is stored as text, so it needs no apostrophe."""
    import openpyxl  # slow to import, and seldom needed
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)

    def cell_of(sheet: Any, value: Any) -> Any:
        if isinstance(value, _Value):
            return value.value
        if not isinstance(value, str):
            return value
        if len(value) > _WORKBOOK_CELL_CHARS or ILLEGAL_CHARACTERS_RE.search(value):
            raise InputError(
                f"{quote(value)} does not fit in a workbook's cell, which holds up to "
                f"{_WORKBOOK_CELL_CHARS:,} characters and no control characters. Write CSV instead."
            )
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    for title, rows in sheets:
        sheet = book.create_sheet(title and _NOT_IN_A_TITLE.sub("_", title)[:31])
        for row in rows:
            sheet.append([cell_of(sheet, value) for value in row])
    book.save(stream)


def write_rows(stream: IO[bytes], rows: Iterator[Iterable[Any]], separator: str | None) -> None:
    """The header comes first. With no separator it is a workbook."""
    if separator is None:
        write_workbook(stream, [(None, rows)])
    else:
        header = list(next(rows, ()))
        stream.writelines(line.encode() for line in spreadsheet_lines(header, rows, separator))


@cache
def _own_csv() -> Any:
    """`csv` has one limit on cells for the whole process, which is not ours to raise. The module
    behind it keeps a limit for each instance of itself, so we read with an instance of our own."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(limits.RECORD_CHARS)
    return module


def separator_of(lines: Sequence[str]) -> str | None:
    """The separator that gives most lines the same number of cells, if any gives more than one."""
    filled = [line for line in lines if line.strip()]
    if filled and re.fullmatch(r"sep=.", filled[0].strip('"')):
        return filled[0].strip('"')[-1]
    if filled and (own := _OWN_HEADER.fullmatch(filled[0])):
        return own[1]
    shares = {separator: _evenness(filled, separator, True) for separator in "\t;,|"}
    shares["\t"] = max(shares["\t"], _evenness(filled, "\t", False))
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 0.5 else None


def _evenness(lines: Iterable[str], separator: str, quoted: bool) -> float:
    """The share of rows that have the usual number of cells."""
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    widths = Counter(map(len, _own_csv().reader(lines, delimiter=separator, quoting=quoting)))
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)


def _quotes_are_tokens(source: Source) -> bool:
    """Whether a file with tabs has cells that quoting could not produce. The end of a cell of
    several lines looks like one, but then the rows are only even if quotation marks count."""
    lines = [line for line in source.head_lines if line.strip()]
    if not any(cell == '"' or _is_bare(cell) for line in lines for cell in line.split("\t")):
        return False
    return _evenness(lines, "\t", False) >= _evenness(lines, "\t", True)


def _is_bare(cell: str) -> bool:
    return cell.startswith('"') and cell.count('"') % 2 == 0 and not _QUOTED.fullmatch(cell)


def is_named_as_a_table(source: Source) -> bool:
    return is_workbook(source) or source.suffix in SEPARATORS


def separator_in(source: Source) -> str:
    return separator_of(source.head_lines) or ("\t" if source.suffix == ".tsv" else ",")


def _delimited(source: Source) -> Iterator[NumberedRow]:
    separator = separator_in(source)
    first = next((line for line in source.head_lines if separator in line), "")
    is_foreign_tsv = separator == "\t" and not _OWN_HEADER.fullmatch(first)
    bare = is_foreign_tsv and _quotes_are_tokens(source)
    # Otherwise a space after the separator is part of the text, and counts in its offsets.
    is_padded = separator != "\t" and first.count(separator) == first.count(separator + " ")
    reader = _own_csv().reader(
        (line for _, line in source.lines()),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        skipinitialspace=is_padded,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if line > 1 or not re.fullmatch(r"sep=.?", "".join(cells).strip()):  # a hint for Excel
                yield line, cells
            line = reader.line_num + 1
    except _own_csv().Error:
        raise source.error(
            line,
            'a quotation mark opens a cell that is not properly closed. Write a lone " as """", '
            "as spreadsheets do, or save the table as xlsx.",
        ) from None


def _cell_text(reading: Reading, line: int, value: object) -> str:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        reading.note("Cell that the spreadsheet had turned into a date", line, str(value))
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def _cell(reading: Reading, line: int, value: object) -> str:
    text = _cell_text(reading, line, value)
    if not reading.writes_back or isinstance(value, str | None):
        return text
    kept = _Value(text)
    kept.value = value
    return kept


@contextmanager
def _opening_a_workbook(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise source.error(None, "this workbook is damaged. Save it again as xlsx.") from error


def _sheet_lines(reading: Reading, sheet: Any) -> Iterator[NumberedRow]:
    with _opening_a_workbook(reading.source):
        sheet.reset_dimensions()
        for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield line, [_cell(reading, line, value) for value in values]


def _sheets(source: Source) -> list[Any]:
    import openpyxl

    data = io.BytesIO(source.all_bytes())
    with _opening_a_workbook(source):
        if sum(each.file_size for each in zipfile.ZipFile(data).infolist()) > limits.UPLOAD_BYTES:
            source.limit = limits.UPLOAD_BYTES
            raise source.too_large()
        # Not data_only: a token such as =A1 is wanted as it was typed.
        return openpyxl.load_workbook(data, read_only=True).worksheets


def filled_sheets(reading: Reading) -> dict[str, Iterator[NumberedRow]]:
    """By title, the rows of each sheet that has any cell filled. Other files have none."""
    sheets = _sheets(reading.source) if is_workbook(reading.source) else []
    quiet = replace(reading, changes=[])
    filled = (each for each in sheets if any(any(row) for _, row in _sheet_lines(quiet, each)))
    return {each.title: _sheet_lines(reading, each) for each in filled}


def name_what_is_in_no_cell(reading: Reading) -> None:
    """For a workbook that is to come back."""
    with _opening_a_workbook(reading.source):
        parts = zipfile.ZipFile(io.BytesIO(reading.source.all_bytes())).namelist()
    for what, pattern in _IN_NO_CELL.items():
        if any(re.match(pattern, each) for each in parts):
            reading.omit(UNREAD, None, what)


def read_cells(reading: Reading) -> Iterator[NumberedRow]:
    """A file's one table. Of a workbook, its longest sheet."""
    if not is_workbook(reading.source):
        return _delimited(reading.source)
    sheets = {title: list(rows) for title, rows in filled_sheets(reading).items()}
    lengths = {title: sum(any(cells) for _, cells in rows) for title, rows in sheets.items()}
    longest, *others = sorted(lengths, key=lambda each: -lengths[each]) or [""]
    for title in others:
        reading.omit(UNREAD, f"sheet {quote(title)}", "only the longest sheet was read")
    return iter(sheets.get(longest, ()))
