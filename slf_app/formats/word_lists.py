"""Files of word lists: gazetteers, trigger words and the names to start a tagger from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from slf_app.errors import InputError, quote
from slf_app.formats.alterations import UNREAD, omissions_log
from slf_app.formats.cells import (
    TITLE_ROWS,
    NumberedRow,
    column_key,
    is_named_as_a_table,
    read_cells,
    restore,
    separator_of,
)
from slf_app.formats.records import Reading
from slf_app.formats.refusals import refuse_foreign
from slf_app.formats.source import Source, is_workbook, sources_of
from slf_app.options.reading import AS_FOUND

MOST_LISTS = 50
# In both, the earlier name wins. "Entity" is the entry beside a label, and the label beside a name.
_ENTRY_NAMES = (
    *("entry", "phrase", "name", "entityname", "term", "word", "text", "pattern", "mention"),
    *("surface", "surfaceform", "keyword", "alias", "value", "example", "entity"),
)
_LIST_NAMES = (
    *("label", "entitylabel", "entitytype", "nertag", "nerlabel", "nertype", "ner", "list"),
    *("class", "type", "tag", "category", "kind", "group", "entitygroup", "entityclass", "entity"),
)
_NUMBERING = re.compile(r"(unnamed)?\d*|id|no|nr|index|row|number")
_ADVICE = "Give the table a header, such as entry,label."
WordLists = dict[str, list[str]]


class _Columns(NamedTuple):
    entry: int
    label: int | None


def read_word_lists(*paths: Path) -> WordLists:
    """Lists of one name, in any letter case and in any of the files, are one list."""
    lists: WordLists = {}
    spellings: dict[str, str] = {}
    for path in paths:
        found: WordLists = {}
        for source in sources_of(path):
            for entry, name in _entries(Reading(source, AS_FOUND, omissions_log())):
                found.setdefault(name, []).append(entry)
        _check(path, found)
        for name in sorted(found, key=lambda each: -len(found[each])):  # the commonest spelling
            spellings.setdefault(_bare(name), name)
        for name, entries in found.items():
            lists.setdefault(spellings[_bare(name)], []).extend(entries)
    return lists


def _bare(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _check(path: Path, lists: WordLists) -> None:
    if not lists:
        raise InputError(f"{path.name}: the word list is empty. Give an entry a line.")
    if len(lists) > MOST_LISTS:
        raise InputError(
            f"{path.name}: its second column names {len(lists):,} lists, past the limit of "
            f"{MOST_LISTS}. "
            "Give the entry first and its label second, or an entry a line in a .txt."
        )


def _is_table(source: Source) -> bool:
    """In a text file, a comma with a space after it is part of an entry, as in "Ek, Ada"."""
    if is_named_as_a_table(source):
        return True
    if (separator := separator_of(source.head_lines)) in (None, "\t"):
        return bool(separator)
    rows = [line.split(separator) for line in source.head_lines if separator in line]
    if any(_named(row, []) for row in rows[:TITLE_ROWS]):
        return True
    return all(row[-1].strip('"')[:1].isalpha() for row in rows if row[-1].strip())


def _position(names: list[str], among: tuple[str, ...], but: int | None = None) -> int | None:
    places = (at for name in among for at, each in enumerate(names) if each == name and at != but)
    return next(places, None)


def _singular(cell: str) -> str:
    name = column_key(cell)
    return (
        name
        if name in ("alias", "class", "entityclass")
        else re.sub("ies$", "y", name).removesuffix("s")
    )


def _column(rows: list[list[str]], column: int) -> list[str]:
    return [row[column] for row in rows if "".join(row[column : column + 1])]


def _named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """The columns, if this row names both. A name that comes again below it is a label."""
    names = [*map(_singular, cells)]
    entry = _position(names, _ENTRY_NAMES)
    label = _position(names, _LIST_NAMES, but=entry)
    if entry is None or label is None or cells[label] in _column(below, label):
        return None
    return _Columns(entry, label)


def _half_named(cells: list[str], below: list[list[str]]) -> _Columns | None:
    """The columns, if this row is a header that has a name which we do not know."""
    names = [*map(_singular, cells)]
    real = [at for at, name in enumerate(names) if not _NUMBERING.fullmatch(name)]
    entry = _position(names, _ENTRY_NAMES)
    if entry is not None and real[0] == entry:
        if cells[entry].isupper() and cells[entry] in _column(below, entry):
            return None  # it is a label, in a table that has them first
        # Names in capitals that repeat are labels, whatever their column is called.
        columns = ((at, _column(below, at)) for at in real[1:])
        fitting = (at for at, each in columns if "".join(each).isupper() and _repeats(each))
        return _Columns(entry, next(fitting, None))
    if len(real) < 2:
        return None
    first, second, *_ = real
    labels = _column(below, second)
    if cells[second] in labels or not labels:
        return None
    if names[first] in _LIST_NAMES and cells[first] not in _column(below, first):
        return _Columns(second, first)
    differs = "".join(labels).isupper() and not cells[second].isupper()
    if names[second] in _LIST_NAMES and not cells[second].isupper():
        return _Columns(first, second)
    stands_alone = min(Counter(labels).values()) > 1
    return _Columns(first, second) if differs and stands_alone else None


def _repeats(cells: list[str]) -> bool:
    return len(set(cells)) < len(cells)


def _unnamed(source: Source, rows: list[NumberedRow]) -> _Columns:
    """The entry comes first and its label second, unless the first is what repeats."""
    every = [cells for _, cells in rows]
    columns = {at: _column(every, at) for at in range(max(map(len, every)))}
    filled = [at for at, cells in columns.items() if cells]
    if len(filled) > 2 and all(map(str.isdecimal, columns[filled[0]])):
        del filled[0]  # it numbers the rows
    if len(filled) == 1:
        return _Columns(filled[0], None)
    first, second = (columns[at] for at in filled[:2])
    are_codes = ["".join(each).isupper() for each in (first, second)]
    if 2 * len(set(first)) <= len(set(second)) or (are_codes == [True, False] and _repeats(first)):
        return _Columns(filled[1], filled[0])
    if 5 < len(second) <= MOST_LISTS and not _repeats(second) and not are_codes[1]:
        cause = "no two rows have the same label, so the second column may not hold the labels."
        raise source.error(rows[0][0], f"{cause} {_ADVICE}")
    return _Columns(*filled[:2])


def _header(rows: list[NumberedRow], after_gap: set[int]) -> tuple[int, _Columns] | None:
    """Its position, and the columns. Titles may stand above it."""
    every = [cells for _, cells in rows[:2000]]

    def below(position: int) -> list[list[str]]:
        return [cells for cells in every[position + 1 :] if cells != every[position]]

    head = list(enumerate(every[:TITLE_ROWS]))
    for position, cells in head:
        if columns := _named(cells, below(position)):
            return position, columns
    wide = [position for position, cells in head if _is_wide(cells)][:1]
    for position, cells in head:
        may_head = position in wide or not position or rows[position][0] in after_gap
        is_title = not _is_wide(cells) and 2 * sum(map(_is_wide, every)) > len(every)
        if may_head and not is_title and (columns := _half_named(cells, below(position))):
            return position, columns
    return None


def _is_wide(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > 1


def _table_entries(reading: Reading) -> Iterator[tuple[str, str]]:
    source, lines = reading.source, read_cells(reading)
    rows = [(line, [restore(cell.strip()) for cell in cells]) for line, cells in lines]
    after_gap = {line + 1 for line, cells in rows if not any(cells)}
    if not (rows := [row for row in rows if any(row[1])]):
        return
    header: list[str] = []
    if found := _header(rows, after_gap):
        position, columns = found
        header, titles, rows = rows[position][1], rows[:position], rows[position + 1 :]
        if others := [each for at, each in enumerate(header) if each and at not in columns]:
            reading.omit(UNREAD, None, f"the column {', '.join(map(quote, others))}")
    elif 2 * sum(_is_wide(cells) for _, cells in rows) <= len(rows):
        whole = {} if is_workbook(source) else dict(source.lines())  # an entry has the separator
        for line, cells in rows:
            entry = whole.get(line, "").strip() if _is_wide(cells) else ""
            yield entry or " ".join(filter(None, cells)), source.path.stem
        return
    else:
        position = next(at for at, (_, cells) in enumerate(rows) if _is_wide(cells))
        titles, rows = rows[:position], rows[position:]
        columns = _unnamed(source, rows)
    for line, cells in titles:
        reading.omit(UNREAD, line, f"the title {quote(' '.join(cells))}")
    yield from _labelled(reading, [row for row in rows if row[1] != header], columns, len(header))


def _labelled(
    reading: Reading, rows: list[NumberedRow], columns: _Columns, width: int
) -> Iterator[tuple[str, str]]:
    source, every = reading.source, [cells for _, cells in rows]
    label = columns.label if columns.label is not None and _column(every, columns.label) else None
    usual = Counter(map(len, every)).most_common(1)
    width = width or (max(map(len, every)) if is_workbook(source) else usual[0][0])
    for line, cells in rows:
        if any(cells[width:]):
            advice = "Put quotation marks round an entry that holds the separator."
            raise source.error(line, f"it has more cells than the other rows. {advice}")
        entry = "".join(cells[columns.entry : columns.entry + 1])
        name = source.path.stem if label is None else "".join(cells[label : label + 1])
        if entry and name:
            yield entry, name
        else:
            missing = "label" if entry else "entry"
            reading.omit(UNREAD, line, f"{quote(' '.join(cells))}, which has no {missing}")


def _entries(reading: Reading) -> Iterator[tuple[str, str]]:
    """Each with its list's name: the file's own, unless it is a table that has labels."""
    source = reading.source
    refuse_foreign(source)
    if _is_table(source):
        return _table_entries(reading)
    lines = (restore(line.strip()) for _, line in source.lines())
    return ((line, source.path.stem) for line in lines if line)
