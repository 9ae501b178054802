"""Argilla's records, in which each question has a response from each person.

`to_json` nests them, and `to_datasets` gives each question a column. The exports of version 1's
token classification are plain records, with their spans under "annotation".
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from slf_app.errors import quote
from slf_app.formats.format import Format
from slf_app.formats.objects import span_json
from slf_app.formats.objects.fields import (
    TEXT_NAMES,
    as_list,
    id_of,
    key_among,
    read_marks,
)
from slf_app.formats.objects.json_files import first_objects, records
from slf_app.formats.records import Marked, Provenance, Reading
from slf_app.formats.source import Where

_COLUMN = ".responses"


class _UserResponse(NamedTuple):
    question: str
    value: Any
    user: Any
    status: Any


def _is_response(value: Any) -> bool:
    return isinstance(value, dict) and "value" in value and "user_id" in value


def _responses(record: dict[str, Any]) -> Iterator[_UserResponse]:
    questions = record["responses"] if isinstance(record.get("responses"), dict) else record
    for key, listed in questions.items():
        if isinstance(listed, list) and key.endswith(_COLUMN):
            users, states = (as_list(record.get(f"{key}.{each}")) for each in ("users", "status"))
            for row in zip_longest(listed, users or (), states or ()):
                yield _UserResponse(key.removesuffix(_COLUMN), *row)
        elif isinstance(listed, list):
            for each in filter(_is_response, listed):
                yield _UserResponse(key, each["value"], each["user_id"], each.get("status"))


def _is_from_argilla(record: dict[str, Any]) -> bool:
    is_nested = isinstance(record.get("fields"), dict) and "responses" in record
    return is_nested or any(key.endswith(_COLUMN) for key in record) or any(_responses(record))


def _text_key(reading: Reading, where: Where, record: dict[str, Any]) -> str:
    """The export does not say which field a question is about."""
    is_nested, choice = isinstance(record.get("fields"), dict), reading.options.text_column
    fields = record["fields"] if is_nested else record
    texts = [key for key, value in fields.items() if isinstance(value, str)]
    key = key_among(fields, (choice.removeprefix("fields."),) if choice else TEXT_NAMES, str)
    if not choice and is_nested:
        key = texts[0] if len(texts) == 1 else key_among(fields, ("text",), str)
    if key is None:
        found = ", ".join(map(quote, texts[:20])) or "none"
        message = f"it is not clear which field the spans are in (its text fields: {found})."
        raise reading.source.error(where, f"{message} Name the field with --text-column.")
    return key


def _is_about_spans(value: Any) -> bool:
    return any(isinstance(each, dict) and "start" in each for each in as_list(value) or ())


def _versions(
    reading: Reading, record: dict[str, Any], bare: Marked, questions: set[str]
) -> Iterator[Marked]:
    """The text once for each person who answered any of these questions. Each is a layer."""
    by_user: dict[Any, Marked] = {}
    for question, value, user, status in _responses(record):
        if question not in questions or value is None:
            continue
        listed = as_list(value) or []
        if status in ("draft", "discarded") or record.get("status") == "discarded":
            reading.note("Draft or discarded response, left out", bare.where, "", len(listed))
            continue
        name = None if user is None else str(user)
        provenance = Provenance(name, "0", item=str(bare.where), may_repeat=True)
        version = by_user.setdefault(name, replace(bare, marks=[], provenance=provenance))
        marks = (mark for each in listed for mark in read_marks(reading, bare.where, each))
        layer = question.replace(".", "_")
        version.layers = frozenset([*(version.layers or ()), layer])
        version.marks = [*(version.marks or ()), *(mark._replace(layer=layer) for mark in marks)]
    return iter(by_user.values() or [bare])


def read(reading: Reading) -> Iterator[Marked]:
    if not reading.wants_labels:
        yield from span_json.read(reading)
        return
    listed = [(where, each if isinstance(each, dict) else {}) for where, each in records(reading)]
    responses = (each for _, record in listed for each in _responses(record))
    questions = {each.question for each in responses if _is_about_spans(each.value)}
    for where, record in listed:
        key = _text_key(reading, where, record)
        flat = record | record["fields"] if isinstance(record.get("fields"), dict) else record
        kept = {name: each for name, each in flat.items() if not isinstance(each, list | dict)}
        name = id_of(reading, where, flat)
        bare = Marked(reading.source, name, flat[key], None, where, kept | {key: None}, key)
        yield from _versions(reading, record, bare, questions)


FORMAT = Format(
    name="argilla",
    title="Argilla's records",
    resembles=lambda reading: (
        reading.wants_labels and any(map(_is_from_argilla, first_objects(reading)))
    ),
    read=read,
    write_back=span_json.FORMAT.write_back,
)
