"""The records of a JSON or JSON Lines file. Lines and a list of records both stream."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any
from weakref import WeakKeyDictionary

import pydantic_core

from slf_app.documents import limits
from slf_app.errors import quote
from slf_app.formats.alterations import UNREAD
from slf_app.formats.records import Reading
from slf_app.formats.source import Source, Where

_WRAPPERS = ("annotations", "data", "examples", "documents", "records", "rows", "tasks", "items")
_OPENING = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*"\s*,\s*\{)')
_LIST_OF_RECORDS = re.compile(r"\s*\[(?=\s*[{\[])")
_BLANK = re.compile(r"\s*")
_AFTER_A_RECORD = re.compile(r"\s*([,\]])")
_DECODER = json.JSONDecoder()
_parsed: WeakKeyDictionary[Source, Any] = WeakKeyDictionary()


def is_json(source: Source) -> bool:
    return source.suffix in (".json", ".jsonl", ".ndjson") or bool(_OPENING.match(source.head))


def _parse(source: Source, text: str, first_line: int) -> Any:
    try:
        return pydantic_core.from_json(text, allow_inf_nan=True)
    except (ValueError, TypeError) as error:
        cause, _, place = str(error).partition(" at line ")
        line = first_line + int(place.split()[0]) - 1 if place else first_line
        if "recursion" in cause:
            cause = "it is nested deeper than the limit of 200 levels"
        raise _invalid(source, line, cause) from None


def _invalid(source: Source, line: int, cause: str) -> Exception:
    message = f"this is not valid JSON ({cause}). Export the file again, or repair the line."
    return source.error(line, message)


def is_one_a_line(source: Source) -> bool:
    if _LIST_OF_RECORDS.match(source.head):
        return False
    first, second = [*islice((line for _, line in source.lines() if line.strip()), 2), "", ""][:2]
    return bool(second) and first.strip()[-1] in "}]" and second.strip()[0] in "{["


def _record_end(text: str, start: int) -> re.Match[str] | None:
    """The comma or bracket after the record at `start`, if the text reaches that far."""
    blank = _BLANK.match(text, start)
    try:
        _, end = _DECODER.raw_decode(text, blank.end() if blank else start)
    except (ValueError, RecursionError):
        return None
    return _AFTER_A_RECORD.match(text, end)


def _listed(source: Source) -> Iterator[Any]:
    """The items of the list that the file is, without holding more than a few."""
    pieces = source.pieces()
    text = next(pieces)
    start = text.index("[") + 1
    line = 1 + text.count("\n", 0, start)
    while True:
        while end := _record_end(text, start):
            yield _parse(source, text[start : end.start()], line)
            line, start = line + text.count("\n", start, end.end()), end.end()
            if end[1] == "]":
                if text[start:].strip() or any(map(str.strip, pieces)):
                    raise _invalid(source, line, "something follows the end of the list")
                return
        # Doubling what is at hand keeps a long record from being parsed again and again.
        more = "".join(islice(pieces, 1 + (len(text) - start) // len(source.head)))
        if not more or len(text) - start > limits.RECORD_CHARS:
            _parse(source, "[" + text[start:], line)
            raise _invalid(source, line, "a comma follows the last record")
        text, start = text[start:] + more, 0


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


def json_records(source: Source) -> Iterator[tuple[Where, Any]]:
    listed: Iterable[Any] | None
    if is_one_a_line(source):
        for number, line in source.lines():
            if line.strip():
                yield number, _parse(source, line.rstrip(), number)
        return
    if _LIST_OF_RECORDS.match(source.head):
        listed = _listed(source)
    else:
        if source not in _parsed:
            _parsed[source] = _parse(source, source.text(), 1)
        listed = _unwrapped(_parsed[source])
    if listed is None:
        yield 1 + source.head[: -len(source.head.lstrip())].count("\n"), _parsed[source]
    for number, record in enumerate(listed or [], 1):
        yield f"record {number}", record


def _name_the_wrappers_keys(reading: Reading) -> None:
    """All of them if the file is to come back, and else those that may be more records."""
    wrapper = _parsed.get(reading.source)
    listed = _unwrapped(wrapper)
    if isinstance(wrapper, dict) and any(each is listed for each in wrapper.values() if listed):
        for key, value in wrapper.items():
            has_records = isinstance(value, list) and any(isinstance(each, dict) for each in value)
            if value is not listed and (reading.writes_back or has_records):
                reading.omit(UNREAD, None, f"{quote(key)}, beside the records")


def _records(reading: Reading) -> Iterator[tuple[Where, Any]]:
    return reading.records() if reading.records else json_records(reading.source)


def records(reading: Reading) -> Iterator[tuple[Where, Any]]:
    rest = _records(reading)
    first = list(islice(rest, 1))
    _name_the_wrappers_keys(reading)
    return chain(first, rest)


def first_objects(reading: Reading) -> list[dict[str, Any]]:
    """A few records to recognise a format by; none if the file has no records."""
    first = islice(_records(reading), 20) if reading.records or is_json(reading.source) else ()
    return [record for _, record in first if isinstance(record, dict)]


def _as_text(value: Any) -> str:
    """Parquet and spreadsheets have dates, decimals and bytes, which JSON has not."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def to_json(value: Any) -> str:
    """On one line, whichever way a reader splits lines."""
    line = json.dumps(value, ensure_ascii=False, default=_as_text)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line)


def write_json_lines(stream: IO[bytes], listed: Iterable[Any]) -> None:
    for record in listed:
        stream.write(f"{to_json(record)}\n".encode())


def write_json_list(stream: IO[bytes], listed: Iterable[Any]) -> None:
    stream.write(b"[")
    for number, record in enumerate(listed):
        stream.write(f"{',' * bool(number)}\n{to_json(record)}".encode())
    stream.write(b"\n]\n")
