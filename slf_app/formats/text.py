"""Plain text, with no labels. A long file streams, in parts."""

import re
from collections.abc import Iterator

from slf_app.formats.records import Format, Marked, Reading

PART_CHARS = 4_000_000
_BREAKS = [
    re.compile(rf"(?s).*{pattern}")
    for pattern in (r"\n[^\S\n]{0,9}\n", r"[.!?]\r?\n", r"\n", r"[.!?。]\s", r"\s")
]


def _cut_point(text: str) -> int:
    """The last good place to cut: a blank line, or failing that the best that there is."""
    tail = len(text) - PART_CHARS // 40
    return next((found.end() for each in _BREAKS if (found := each.match(text, tail))), len(text))


def is_later_part(name: str) -> bool:
    """Whether the document of this name goes on from the one before it."""
    found = re.search(r", part (\d{1,9})$", name)
    return found is not None and int(found[1]) > 1


def read(reading: Reading) -> Iterator[Marked]:
    source, pending, length, number = reading.source, list[str](), 0, 1
    for piece in source.pieces():
        pending.append(piece)
        length += len(piece)
        if length >= PART_CHARS:
            text = "".join(pending)
            cut = _cut_point(text)
            yield Marked(source, f"{source.name}, part {number}", text[:cut], None)
            pending, length, number = [text[cut:]], len(text) - cut, number + 1
    name = source.name if number == 1 else f"{source.name}, part {number}"
    yield Marked(source, name, "".join(pending), None)


FORMAT = Format("Plain text", lambda reading: True, read)
