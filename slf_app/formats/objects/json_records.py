"""The records of a JSON or JSON Lines file."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import pydantic_core

from slf_app.formats.records import Where
from slf_app.formats.source import Source

_WRAPPERS = ("annotations", "data", "examples", "documents", "records", "rows", "tasks", "items")
_parsed: WeakKeyDictionary[Source, Any] = WeakKeyDictionary()


def is_json(source: Source) -> bool:
    named = source.suffix in (".json", ".jsonl", ".ndjson")
    return named or bool(
        re.match(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*"\s*,\s*\{)', source.head)
    )


def _parse(source: Source, text: str, first_line: int) -> Any:
    try:
        return pydantic_core.from_json(text, allow_inf_nan=True)
    except (ValueError, TypeError) as error:
        cause, _, place = str(error).partition(" at line ")
        line = first_line + int(place.split()[0]) - 1 if place else first_line
        if "recursion" in cause:
            cause = "it is nested deeper than the limit of 200 levels"
        raise source.error(
            line, f"this is not valid JSON ({cause}). Export the file again, or repair the line."
        ) from None


def _one_a_line(source: Source) -> bool:
    first, second = [*islice((line for _, line in source.lines() if line.strip()), 2), "", ""][:2]
    return bool(second) and first.strip()[-1] in "}]" and second.strip()[0] in "{["


def _is_pair(value: Any) -> bool:
    """spaCy's training examples are [text, {"entities": …}]."""
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str)


def _unwrapped(value: Any) -> list[Any] | None:
    """The list of records that `value` holds, or None if it is itself a record."""
    if isinstance(value, list):
        return None if _is_pair(value) and not isinstance(value[1], str) else value
    if not isinstance(value, dict) or "text" in value or isinstance(value.get("data"), dict | str):
        return None
    tokens = value.get("tokens")
    if isinstance(tokens, list) and tokens and isinstance(tokens[0], list):
        columns = {key: each for key, each in value.items() if isinstance(each, list)}
        return [
            {key: each[row] for key, each in columns.items() if row < len(each)}
            for row in range(len(tokens))
        ]
    lists = (value[key] for key in _WRAPPERS if isinstance(value.get(key), list))
    return None if tokens else next(lists, None)


def records(source: Source) -> Iterator[tuple[Where, Any]]:
    if _one_a_line(source):
        for number, line in source.lines():
            if line.strip():
                yield number, _parse(source, line.rstrip(), number)
        return
    if source not in _parsed:
        _parsed[source] = _parse(source, source.text(), 1)
    listed = _unwrapped(_parsed[source])
    if listed is None:
        yield 1 + source.head[: -len(source.head.lstrip())].count("\n"), _parsed[source]
    for number, record in enumerate(listed or [], 1):
        yield f"record {number}", record


def first_objects(source: Source) -> list[dict[str, Any]]:
    """A few records to recognise a format by; none if the file is not JSON."""
    first = islice(records(source), 20) if is_json(source) else ()
    return [record for _, record in first if isinstance(record, dict)]


def key_among(record: dict[str, Any], names: tuple[str, ...], kind: type) -> str | None:
    """The record's key, in any letter case, for the first of `names` whose value is a `kind`."""
    keys = {key.lower(): key for key, value in record.items() if isinstance(value, kind)}
    return next((keys[name.lower()] for name in names if name.lower() in keys), None)


def json_line(value: Any) -> str:
    """Only a newline ends the line, whichever way a reader splits lines."""
    line = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"
