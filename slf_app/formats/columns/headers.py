"""What a table holds, as its header and its first rows show: tokens, whole texts or spans."""

import re
from collections import Counter

from slf_app.errors import quote
from slf_app.formats.building.tagged import looks_like_spans
from slf_app.formats.cells import TITLE_ROWS, NumberedRow, column_key
from slf_app.formats.columns import grid
from slf_app.formats.objects.fields import (
    ID_NAMES,
    OWN_SPARE_KEY,
    TEXT_NAMES,
    first_of,
    holds_spans,
    key_among,
    span_parts,
)
from slf_app.formats.objects.span_json import names_a_span
from slf_app.formats.records import Reading
from slf_app.options.reading import ReadOptions

_UNSPACED_SENTENCE = re.compile(r".{3}[。，、！？]|\w{40}")
_WORD_NAMES = [name for name in grid.TOKEN_NAMES if name not in TEXT_NAMES]
_PROSE_NAME = re.compile(r"(note|comment|remark|description|narrative|finding)s?|summary|freetext")


def heads_spans(cells: list[str]) -> bool:
    names = dict.fromkeys(cell.strip() for cell in cells)
    return names_a_span(names) and not key_among(names, ("token", "word"))


def is_ours(header: list[str]) -> bool:
    return len(header) > 1 and header[-1] in ("spans", OWN_SPARE_KEY)


def _heads_texts(cells: list[str]) -> bool:
    """An id or spans beside the texts, and nothing that a table of tokens would have."""
    names = {column_key(cell) for cell in cells}
    of_tokens = {*_WORD_NAMES, *grid.TAG_NAMES} - {"label", "labels", "class"}
    if not names & set(TEXT_NAMES) or names & of_tokens:
        return False
    has_id = bool(names & set(map(column_key, ID_NAMES))) and not names & set(grid.TAG_NAMES)
    return has_id or bool(names & {"spans", "annotationid", "entities"})


def is_header(cells: list[str], options: ReadOptions) -> bool:
    names = {column_key(cell) for cell in cells if len(cell) < 40} - {""}
    choices = (options.token_column, options.text_column, options.id_column)
    if any(name and not name.isdecimal() and column_key(name) in names for name in choices):
        return True
    partners = {*grid.TAG_NAMES, *grid.SENTENCE_NAMES, column_key(options.tag_column or "")}
    heads_tokens = bool(names & set(grid.TOKEN_NAMES) and names & partners)
    return heads_tokens or _heads_texts(cells) or heads_spans(cells) or is_ours(cells)


def header_position(reading: Reading, head: list[NumberedRow]) -> int | None:
    paths = reading.chosen.paths if reading.chosen else ()
    ways = [reading.options, *(reading.options.but(text_column=each) for each in paths)]
    for position, (_, cells) in enumerate(head[:TITLE_ROWS]):
        if any(is_header(cells, options) for options in ways):
            return position
    for position, (_, cells) in enumerate(head[:TITLE_ROWS]):
        column = next((at for at, cell in enumerate(cells) if column_key(cell) in TEXT_NAMES), None)
        if column is not None and _holds_texts(_column(head[position + 1 :], column)):
            return position
    named = (
        at for at in range(len(head[:TITLE_ROWS])) if _heads_prose(head[at][1], head[at + 1 :])
    )
    return next(named, None)


def _heads_prose(cells: list[str], below: list[NumberedRow]) -> bool:
    """Short names, one of them such as "Notes", and sentences under that."""
    if any(len(cell.split()) > 3 or cell.strip()[:1].isdigit() for cell in cells):
        return False
    named = (at for at, cell in enumerate(cells) if _PROSE_NAME.fullmatch(column_key(cell)))
    columns = (_column(below, at) for at in named)
    return any(sum(cell.count(" ") for cell in each) > 3 * len(each) for each in columns)


def _column(lines: list[NumberedRow], column: int) -> list[str]:
    return [cells[column] for _, cells in lines if "".join(cells[column : column + 1]).strip()]


def _holds_texts(cells: list[str]) -> bool:
    spaces = [cell.strip().count(" ") + 2 * bool(_UNSPACED_SENTENCE.search(cell)) for cell in cells]
    return sum(spaces) > len(cells) or 2 * spaces.count(0) < len(cells)


def has_a_span_a_row(reading: Reading, header: list[str], head: list[NumberedRow]) -> bool:
    """Where only text is wanted, that is a table with no more text than its spans' own."""
    if not heads_spans(header) or is_ours(header) or reading.options.token_column:
        return False
    rows = [dict(zip(header, cells, strict=False)) for _, cells in head]
    bounds = [span_parts(row)[:2] for row in rows]
    if all(start is None for start, _ in bounds):  # these may be dates, beside a text
        return reading.wants_labels and not key_among(dict.fromkeys(header), TEXT_NAMES)
    if reading.wants_labels or reading.options.text_column:
        return reading.wants_labels
    lengths = (len(first_of(row, *TEXT_NAMES) or "") for row in rows)
    return all(
        length in (0, (end or 0) - (start or 0))
        for length, (start, end) in zip(lengths, bounds, strict=True)
    )


def _chosen(reading: Reading, choice: str, header: list[str], head: list[NumberedRow]) -> int:
    names = [column_key(name) for name in header]
    if column_key(choice) in names:
        return names.index(column_key(choice))
    width = max(len(cells) for _, cells in head)
    if choice.isdecimal() and len(choice) < 6 and 1 <= int(choice) <= width:
        return int(choice) - 1
    valid = ", ".join(map(quote, (header or head[0][1])[:30]))
    raise reading.source.error(None, f"there is no column {quote(choice)}. Choose from {valid}.")


def _has_a_token_a_row(reading: Reading, names: list[str], columns: list[list[str]]) -> bool:
    """A column of "words" may only count those of a text. Beside tokens, a text would repeat."""
    if reading.options.token_column:
        return True
    texts = (cells for name, cells in zip(names, columns, strict=False) if name in TEXT_NAMES)
    has_own_texts = any(
        _holds_texts(cells) and 2 * len(set(cells)) > max(map(len, columns)) > 1
        for cells in texts
        if not all(re.fullmatch(r"\w*\W*\d+", cell) for cell in cells)
    )
    return bool(set(names) & set(_WORD_NAMES)) and not has_own_texts


def text_column(reading: Reading, header: list[str], head: list[NumberedRow]) -> int | None:
    """None if the table has a token a row."""
    if choice := reading.options.text_column:
        return _chosen(reading, choice, header, head)
    names = [column_key(name) for name in header]
    width = max(len(header), *(len(cells) for _, cells in head))
    columns = [_column(head, column) for column in range(width)]
    if _has_a_token_a_row(reading, names, columns):
        tokens = next((names.index(name) for name in grid.TOKEN_NAMES if name in names), None)
        if tokens is not None and _holds_texts(columns[tokens]):
            message = "the token column holds whole sentences. Export a token a row, or JSON Lines."
            raise reading.source.error(head[0][0], message)
        return None
    has_lists = [any(map(holds_spans, cells[:20])) for cells in columns]
    wordy = [at for at in range(width) if not has_lists[at] and _holds_texts(columns[at])]
    named = [names.index(name) for name in TEXT_NAMES if name in names]
    if found := [column for column in named if column in wordy]:
        return found[0]
    if named and any(has_lists):
        return named[0]
    if named and not any(looks_like_spans(Counter(cells)) for cells in columns):
        has_phrases = any(cell.strip().count(" ") > 1 for cell in columns[named[0]])
        if has_phrases or _heads_texts(header):
            return named[0]
    is_prose = any(_PROSE_NAME.fullmatch(name) for at, name in enumerate(names) if at in wordy)
    if len(wordy) == 1 and (width == 1 or is_prose or (any(has_lists) and header)):
        return wordy[0]
    if wordy:
        listed = ", ".join(quote(header[at]) if at < len(header) else str(at + 1) for at in wordy)
        raise reading.source.error(
            None,
            "the table holds whole texts, but no column is named text. Name or number the column "
            f"with --text-column (these have texts: {listed[:300]}), or with --token-column if it "
            "has a token a row.",
        )
    return None


def surely_has_tokens(reading: Reading, header: list[str], head: list[NumberedRow]) -> bool:
    """Any table of single words can be read as tokens. This one says so, or has their tags."""
    columns = [_column(head, column) for column in range(max(len(cells) for _, cells in head))]
    names = [column_key(name) for name in header]
    has_tags = any(looks_like_spans(Counter(cells)) for cells in columns)
    return _has_a_token_a_row(reading, names, columns) or (
        has_tags and not any(map(_holds_texts, columns))
    )
