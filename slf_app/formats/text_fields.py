"""Which field of a file's records is read as their text, and which others might have been."""

from itertools import islice
from pathlib import Path

from slf_app.formats.reader import format_of
from slf_app.formats.records import Marked, Reading
from slf_app.formats.source import sources_of
from slf_app.options.reading import ReadOptions

_RECORDS = 20
_FEWEST_WORDS = 3


def text_fields(path: Path, options: ReadOptions) -> list[str]:
    """The one that is read comes first. There are none where texts do not stand in fields."""
    records = (
        record
        for source in sources_of(path, options.encoding)
        if source.size
        for record in format_of(source, options).read(Reading(source, options, [], False))
    )
    names = list[str]()
    for record in islice(records, _RECORDS):
        if isinstance(record, Marked) and record.fields:
            names.append(record.text_field)
            names += (name for name, value in record.fields.items() if _is_text(value))
    return list(dict.fromkeys(names))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FEWEST_WORDS
