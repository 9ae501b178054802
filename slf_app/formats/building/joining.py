"""Joining a table of spans to the texts that its ids name."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from slf_app.errors import quote
from slf_app.formats.records import Marked, SpanRow


def _plain(name: str) -> str:
    """A column of numbers with one gap in it is saved as 1.0, 2.0 and so on."""
    return re.sub(r"^(\d+)\.0$", r"\1", name.strip())


def _by_id(texts: Sequence[Marked]) -> dict[str, list[Marked]]:
    """A text file goes by its name, with or without its folder and its ending."""
    found: dict[str, list[Marked]] = {}
    for each in texts:
        names = {each.id or ""}
        if each.id == each.source.name:
            path = PurePosixPath(each.source.name)
            names |= {path.name, path.stem, str(path.with_suffix(""))}
        for name in names:
            found.setdefault(_plain(name), []).append(each)
    return found


def join_spans(texts: Sequence[Marked], rows: Sequence[SpanRow]) -> None:
    """A text that no row names then has no entities."""
    bare = [each for each in texts if each.marks is None]
    by_id = _by_id(bare)
    for each in bare:
        each.marks = []
    for row in rows:
        named = by_id.get(_plain(row.id), [])
        if not bare:
            advice = "Give it together with its texts, in one folder, zip or workbook."
            raise row.source.error(row.where, f"this is a table of spans with no texts. {advice}")
        if len(named) != 1:
            count = f"{len(named)} texts have" if named else "no text has"
            advice = "Name the column of ids that both tables have with --id-column."
            raise row.source.error(row.where, f"{count} the id {quote(row.id)}. {advice}")
        text = named[0]
        text.marks = (text.marks or []) + [mark._replace(where=text.where) for mark in row.marks]
