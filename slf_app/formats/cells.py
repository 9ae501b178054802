"""The cells of CSV, TSV and xlsx files, always as text; and cells that are safe in
a spreadsheet."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from slf_app.documents import limits
from slf_app.formats.records import Reading
from slf_app.formats.source import Source

Line = tuple[int, list[str]]

_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
csv.field_size_limit(limits.RECORD_CHARS)


def defuse(cell: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe for text, never for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def spreadsheet_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """CSV as Excel opens it: the byte-order mark tells it that this is UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(defuse, header))
    yield "\ufeff" + buffer.getvalue()
    for row in rows:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(map(defuse, row))
        yield buffer.getvalue()


def spreadsheet(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(spreadsheet_lines(header, rows)).encode()


def separator_of(lines: Sequence[str]) -> str | None:
    """The separator that gives most lines the same number of cells, if any gives more than one."""
    filled = [line for line in lines if line.strip()]
    if filled and re.fullmatch(r"sep=.", filled[0].strip('"')):
        return filled[0].strip('"')[-1]
    best, most = None, 0.5
    for separator in "\t;,|":
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        rows = csv.reader(filled, delimiter=separator, quoting=quoting)  # type: ignore[arg-type]
        widths = Counter(map(len, rows))
        share = max(
            (count / widths.total() for width, count in widths.items() if width > 1), default=0
        )
        if share > most:
            best, most = separator, share
    return best


def _quotes_are_tokens(source: Source, separator: str) -> bool:
    """Whether the file has a lone quotation mark as a cell, which quoting could not produce."""
    cells = (cell for line in source.head.splitlines() for cell in line.split(separator))
    return any(cell == '"' or (separator == "\t" and _is_bare(cell)) for cell in cells)


def _is_bare(cell: str) -> bool:
    return cell.startswith('"') and cell.count('"') % 2 == 0 and not _QUOTED.fullmatch(cell)


def _delimited(source: Source) -> Iterator[Line]:
    separator = separator_of(source.head_lines) or ("\t" if source.suffix == ".tsv" else ",")
    bare = separator == "\t" and _quotes_are_tokens(source, separator)
    reader = csv.reader(
        (line for _, line in source.lines()),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        skipinitialspace=separator != "\t",
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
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


def _workbook(reading: Reading) -> Iterator[Line]:
    import openpyxl  # slow to import, and seldom needed

    source = reading.source
    data = io.BytesIO(source.read_bytes(limits.LABELLED_BYTES))
    try:
        if sum(each.file_size for each in zipfile.ZipFile(data).infolist()) > limits.UPLOAD_BYTES:
            source.limit = limits.UPLOAD_BYTES
            raise OverflowError
        # Not data_only: a token such as =A1 is wanted as it was typed.
        sheets = {
            sheet.title: sheet.reset_dimensions() or list(sheet.iter_rows(values_only=True))
            for sheet in openpyxl.load_workbook(data, read_only=True).worksheets
        }
    except OverflowError:
        raise source.too_large() from None
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise source.error(None, "this workbook is damaged. Save it again as xlsx.") from error
    largest = max(sheets, key=lambda title: len(sheets[title]), default="")
    for title, rows in sheets.items():
        if title != largest and any(map(any, rows)):
            reading.note("Only the longest sheet was read; this one was not", f"sheet {title}")
    for line, values in enumerate(sheets.get(largest, []), 1):
        yield line, [_cell_text(reading, line, value) for value in values]


def read_cells(reading: Reading) -> Iterator[Line]:
    is_workbook = reading.source.suffix in (".xlsx", ".xlsm")
    return _workbook(reading) if is_workbook else _delimited(reading.source)
