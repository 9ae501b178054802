"""Which field of a file's records is read as their text, and which others might have been."""

from itertools import islice
from pathlib import Path

from slf_app.formats.blocks import readings_of
from slf_app.formats.records import Marked
from slf_app.formats.registry import FORMATS, format_name
from slf_app.options.reading import ReadOptions

_RECORDS = 20
_FEWEST_WORDS = 3


def text_fields(path: Path, options: ReadOptions) -> list[str]:
    """The one that is read comes first. There are none where texts do not stand in fields."""
    records = (
        record
        for reading in readings_of(path, options, writes_back=False)
        for record in FORMATS[format_name(reading)].read(reading)
    )
    names = list[str]()
    for record in islice(records, _RECORDS):
        if isinstance(record, Marked) and record.fields:
            names.append(record.text_field)
            names += (name for name, value in record.fields.items() if _is_text(value))
    return list(dict.fromkeys(names))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and len(value.split()) >= _FEWEST_WORDS
