"""Records, whichever kind of file holds them, and finding their fields by name."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from slf_app.errors import quote
from slf_app.formats.objects.json_files import is_json, json_records, to_json
from slf_app.formats.objects.parquet import is_parquet, parquet_records
from slf_app.formats.records import Reading, Where
from slf_app.formats.source import Source

TEXT_NAMES = ("text", "content", "body", "abstract", "article", "sentence", "message", "review")
DOCUMENT_NAMES = ("document", "document_id", "doc_id", "doc", "text_id", "note_id")
ID_NAMES = ("id", "_id", *DOCUMENT_NAMES, "file", "filename")


def has_records(source: Source) -> bool:
    return is_parquet(source) or is_json(source)


def records(reading: Reading) -> Iterator[tuple[Where, Any]]:
    if not is_parquet(reading.source):
        return json_records(reading.source)
    if not reading.wants_labels:
        return parquet_records(reading.source, name_classes=False)
    # A corpus is stored as JSON.
    found = parquet_records(reading.source, name_classes=not reading.options.tag_names)
    return ((where, json.loads(to_json(record))) for where, record in found)


def first_objects(reading: Reading) -> list[dict[str, Any]]:
    """A few records to recognise a format by; none if the file has no records."""
    first = islice(records(reading), 20) if has_records(reading.source) else ()
    return [record for _, record in first if isinstance(record, dict)]


def key_among(record: dict[str, Any], names: tuple[str, ...], kind: Any = object) -> str | None:
    """The record's key, in any letter case, for the first of `names` whose value is a `kind`."""
    keys = {key.lower(): key for key, value in record.items() if isinstance(value, kind)}
    return next((keys[name.lower()] for name in names if name.lower() in keys), None)


def first_of(record: dict[str, Any], *names: str) -> Any:
    key = key_among(record, names)
    return None if key is None else record[key]


def id_of(
    reading: Reading, where: Where, record: dict[str, Any], names: tuple[str, ...] = ID_NAMES
) -> str | None:
    choice = reading.options.id_column
    if choice and key_among(record, (choice,)) is None:
        found = ", ".join(map(quote, list(record)[:30]))
        message = f"there is no column {quote(choice)} for --id-column. Choose from {found}."
        raise reading.source.error(where, message)
    value = first_of(record, *([choice] if choice else names))
    return None if value in (None, "") else str(value)
