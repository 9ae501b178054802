"""A file that describes labels to a language model: JSON, a table, or a label a line."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from slf_app.errors import InputError, quote
from slf_app.formats.alterations import omissions_log
from slf_app.formats.cells import TITLE_ROWS, column_key, is_named_as_a_table, read_cells, restore
from slf_app.formats.objects.fields import first_of
from slf_app.formats.records import Reading
from slf_app.formats.refusals import refuse_foreign
from slf_app.formats.source import Source, sources_of
from slf_app.options.labeller import labels_to_lines, lines_to_labels
from slf_app.options.reading import AS_FOUND

_LABEL_NAMES = ("label", "name", "type", "tag", "entity", "class")
_DESCRIPTION_NAMES = ("description", "definition", "guideline", "meaning")
_LINE = re.compile(r"(?:[-*] +)?(.+?)(?:\s*(?:\t|:\s|:$|=|[,;]|\s[-–—]\s)\s*(.*))?")
_ADVICE = "Give a label a line, as in PER: a person's name."
_Described = tuple[Any, Any]


def _from_json(value: Any) -> Iterator[_Described]:
    if isinstance(value, dict) and isinstance(value.get("labels"), list | dict):
        yield from _from_json(value["labels"])
    elif isinstance(value, list):
        yield from (row for each in value for row in _from_json(each))
    elif not isinstance(value, dict):
        yield value, ""
    elif (label := first_of(value, *_LABEL_NAMES)) and first_of(value, *_DESCRIPTION_NAMES):
        yield label, first_of(value, *_DESCRIPTION_NAMES)
    else:
        yield from value.items()


def _json_rows(source: Source) -> list[_Described]:
    try:
        try:
            return list(_from_json(json.loads(source.text())))
        except ValueError:
            return list(
                _from_json([json.loads(line) for _, line in source.lines() if line.strip()])
            )
    except (ValueError, RecursionError):
        raise InputError(f"{source.name}: this is not valid JSON. {_ADVICE}") from None


def _without_header(rows: list[list[str]]) -> list[_Described]:
    for at, row in enumerate(rows[:TITLE_ROWS]):
        names = [column_key(cell).removesuffix("s") for cell in row]
        label, text = (
            next((names.index(each) for each in wanted if each in names), None)
            for wanted in (_LABEL_NAMES, _DESCRIPTION_NAMES)
        )
        if label is not None and text is not None:
            padded = (each + [""] * len(row) for each in rows[at + 1 :] if each != row)
            is_last = text + 1 == len(row)  # then it may hold the separator
            return [
                (each[label], ", ".join(filter(None, each[text : None if is_last else text + 1])))
                for each in padded
            ]
    return [(row[0], ", ".join(filter(None, row[1:]))) for row in rows]


def _rows(source: Source) -> list[_Described]:
    refuse_foreign(source)
    if is_named_as_a_table(source):
        cells = (row for _, row in read_cells(Reading(source, AS_FOUND, omissions_log())))
        rows = [[restore(cell.strip()) for cell in row] for row in cells]
    elif source.head.lstrip().startswith(("{", "[")):
        return _json_rows(source)
    else:
        lines = (line.strip() for _, line in source.lines())
        found = (_LINE.fullmatch(line) for line in lines if not line.startswith("#"))
        rows = [list(each.groups("")) for each in found if each]
    return _without_header([row for row in rows if any(row)])


def read_label_file(path: Path) -> str:
    """As the option `labels` holds it."""
    rows = [row for source in sources_of(path) if not source.is_blank for row in _rows(source)]
    if not rows:
        raise InputError(f"{path.name}: it names no label. {_ADVICE}")
    for label, text in rows:
        if not (isinstance(label, str) and isinstance(text, str | None)):
            raise InputError(f"{path.name}: {quote(label)} has no description in words. {_ADVICE}")
    lines = "\n".join(labels_to_lines({" ".join(label.split()): text}) for label, text in rows)
    try:
        lines_to_labels(lines)
    except InputError as error:
        raise InputError(f"{path.name}: {str(error).removeprefix('Labels: ')}") from None
    return lines
