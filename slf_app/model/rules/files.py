"""A file of rules: a table with a rule a row."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from slf_app.errors import InputError, quote
from slf_app.formats.alterations import omissions_log
from slf_app.formats.cells import (
    TITLE_ROWS,
    NumberedRow,
    column_key,
    read_cells,
    restore,
    spreadsheet,
)
from slf_app.formats.records import Reading
from slf_app.formats.refusals import refuse_foreign
from slf_app.formats.source import Source, sources_of
from slf_app.formats.word_lists import read_word_lists
from slf_app.model.rules.rule import Rule
from slf_app.options.reading import AS_FOUND

COLUMNS = ("label", "effect", "pattern", "phrase")
_LIST = "list"
_OTHER_NAMES = {"regex": "pattern", "word": "phrase", "entry": "phrase", "file": _LIST}

RuleRow = dict[str, str]


def _column_name(cell: str) -> str:
    name = column_key(cell).removesuffix("s")
    return _OTHER_NAMES.get(name, name)


def _header(source: Source, lines: Iterator[NumberedRow]) -> list[str]:
    for line, cells in islice(lines, TITLE_ROWS):
        names = list(map(_column_name, cells))
        if {"label", "effect"} <= set(names):
            if twice := [each for each in (*COLUMNS, _LIST) if names.count(each) > 1]:
                raise source.error(line, f"there are two columns of {twice[0]}s. Keep one.")
            return names
    raise source.error(
        1,
        "no header was found. Rules are a table (CSV, TSV or xlsx) with the columns label and "
        "effect, and any of pattern, phrase and list.",
    )


def _rows(source: Source) -> Iterator[tuple[str, RuleRow]]:
    refuse_foreign(source)
    every_line = read_cells(Reading(source, AS_FOUND, omissions_log()))
    lines = ((line, cells) for line, cells in every_line if "".join(cells).strip())
    names = _header(source, lines)
    for line, cells in lines:
        if "".join(cells[len(names) :]).strip():
            raise source.error(
                line,
                "it has more cells than the header. Put quotation marks around a pattern or a "
                "phrase that holds the separator.",
            )
        if list(map(_column_name, cells))[: len(names)] != names:
            values = (restore(cell.strip()) for cell in cells)
            yield source.place(line), dict(zip(names, values, strict=False))


def rule_of(place: str, row: RuleRow) -> Rule:
    values = {name: row.get(name, "") for name in COLUMNS}
    return Rule.checked(place, **values | {"effect": column_key(values["effect"])})


def _rules_of(place: str, row: RuleRow, folder: Path) -> Iterator[Rule]:
    name = row.get(_LIST)
    if not name or row.get("pattern") or row.get("phrase"):
        yield rule_of(place, row)
    if name:
        if not (folder / name).is_file():
            raise InputError(f"{place}: there is no word list {quote(name)} beside the rules.")
        for entries in read_word_lists(folder / name).values():
            yield from (rule_of(place, row | {"pattern": "", "phrase": each}) for each in entries)


def read_rules(*paths: Path) -> tuple[Rule, ...]:
    """The entries of word lists are taken in, so the rules need no other file afterwards. In a
    folder, the .txt files are those lists."""
    rules: list[Rule] = []
    for path in paths:
        folder = path if path.is_dir() else path.parent
        tables = [each for each in sources_of(path) if folder != path or each.suffix != ".txt"]
        rows = [row for source in tables for row in _rows(source)]
        if not rows:
            raise InputError(f"{path.name}: it holds no rules. Give a rule a row.")
        rules += [rule for place, row in rows for rule in _rules_of(place, row, folder)]
    return tuple(dict.fromkeys(rules))


def rules_to_csv(rules: Iterable[Rule]) -> bytes:
    return spreadsheet(COLUMNS, ([getattr(rule, name) for name in COLUMNS] for rule in rules))
