"""Files of word lists: gazetteers and trigger words."""

import unicodedata
from pathlib import Path

from slf_app.errors import InputError
from slf_app.formats.cells import read_cells, restore, separator_of
from slf_app.formats.columns.grid import plain
from slf_app.formats.records import Reading
from slf_app.formats.refusals import is_workbook, refuse_foreign
from slf_app.formats.source import sources_of
from slf_app.options.reading import ReadOptions

MOST_LISTS = 50
_ENTRY_NAMES = {"entry", "word", "words", "phrase", "name", "term", "text", "pattern"}
_LIST_NAMES = {"label", "list", "class", "type", "tag", "category"}
WordLists = dict[str, list[str]]


def read_word_lists(*paths: Path) -> WordLists:
    """Lists of one name, in any letter case and in any of the files, are one list."""
    lists: WordLists = {}
    spellings: dict[str, str] = {}
    for path in paths:
        for name, entries in _read(path).items():
            bare = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
            lists.setdefault(spellings.setdefault(bare, name), []).extend(entries)
    return lists


def _read(path: Path) -> WordLists:
    """An entry a line, named after the file; or a table of entries and the list each belongs to."""
    lists: WordLists = {}
    for source in sources_of(path):
        refuse_foreign(source)
        is_table = is_workbook(source) or source.suffix in (".csv", ".tsv")
        if is_table and not is_workbook(source) and source.suffix != ".csv":
            is_table = separator_of(source.head_lines) == "\t"
        if is_table or (source.head.count("\t") and separator_of(source.head_lines) == "\t"):
            rows = [cells for _, cells in read_cells(Reading(source, ReadOptions(), []))]
        else:
            rows = [[line] for _, line in source.lines()]
        rows = [[restore(cell.strip()) for cell in row] for row in rows if "".join(row).strip()]
        entry, name = 0, 1
        for position, row in enumerate(rows[:10]):
            names = [plain(cell) for cell in row]
            if set(names) & _ENTRY_NAMES and (
                set(names) & _LIST_NAMES or (is_table and not position)
            ):
                entry = next(at for at, each in enumerate(names) if each in _ENTRY_NAMES)
                name = next((at for at, each in enumerate(names) if each in _LIST_NAMES), len(row))
                rows = rows[position + 1 :]
                break
        for row in rows:
            if len(row) > entry and row[entry]:
                title = row[name] if len(row) > name and row[name] else source.path.stem
                lists.setdefault(title, []).append(row[entry])
    if not lists:
        raise InputError(f"{path.name}: the word list is empty. Give an entry a line.")
    if len(lists) > MOST_LISTS:
        raise InputError(
            f"{path.name}: its second column names {len(lists):,} lists, past the limit of "
            f"{MOST_LISTS}. "
            "Give the entry first and its label second, or an entry a line in a .txt."
        )
    return lists
