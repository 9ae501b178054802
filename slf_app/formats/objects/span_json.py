"""JSON with a text and character spans in each record: doccano, Prodigy, spaCy, or text alone."""

from collections.abc import Iterable, Iterator
from typing import Any

from slf_app.documents.corpus import Document
from slf_app.errors import quote
from slf_app.formats.columns.table import TEXT_NAMES
from slf_app.formats.objects.json_records import is_json, json_line, key_among, records
from slf_app.formats.records import Format, Mark, Marked, Reading, Where
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions

_SPAN_KEYS = ("spans", "entities", "ents", "label", "labels", "annotations", "ner")


def recognises(source: Source, options: ReadOptions) -> bool:
    return is_json(source)


def _offset(value: Any) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 15:
        return int(value)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole else None


def _first(span: dict[str, Any], *keys: str) -> Any:
    return span.get(key_among(span, keys, object) or "")


def read_marks(reading: Reading, where: Where, span: Any) -> list[Mark]:
    """One mark for each label of a span, given as [start, end, label] or as an object."""
    start = end = labels = quoted = None
    if isinstance(span, list) and len(span) >= 3:
        start, end, labels = span[:3]
    elif isinstance(span, dict):
        start = _first(span, "start", "start_offset", "startOffset", "start_char", "begin")
        end = _first(span, "end", "end_offset", "endOffset", "end_char")
        labels = _first(span, "label", "labels", "type", "tag", "entity", "entity_group")
        quoted = span["text"] if isinstance(span.get("text"), str) else None
    start, end = _offset(start), _offset(end)
    if start is None or end is None or not isinstance(labels, str | int | list):
        raise reading.source.error(
            where,
            f"{quote(span)} is not a span. A span has a start, an end and a label; "
            "export a sequence-labelling (NER) project.",
        )
    marks, names = [], reading.options.tag_names
    for label in (labels or [""]) if isinstance(labels, list) else [labels]:
        if isinstance(label, int) and not 0 <= label < len(names):
            raise reading.source.error(
                where,
                f"label {label} is a number with no name. Export labels as text, or give the "
                "names in order from 0 with --tag-names.",
            )
        marks.append(
            Mark(start, end, names[label] if isinstance(label, int) else str(label), where, quoted)
        )
    return marks


def _span_list(reading: Reading, where: Where, record: dict[str, Any]) -> list[Any] | None:
    if choice := reading.options.tag_column:
        return record.get(key_among(record, (choice,), list) or "")
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    known = [key for name in _SPAN_KEYS for key in lists if key.lower() == name]
    # Label Studio's JSON-MIN names the list after the control that made it.
    known += [
        key
        for key, value in lists.items()
        if key not in known and value and isinstance(value[0], dict) and "labels" in value[0]
    ]
    filled = [key for key in known if any(isinstance(each, list | dict) for each in lists[key])]
    for key in filled[1:]:
        if len(lists[key]) != len(lists[filled[0]]):
            kind = "Second list of spans, dropped; choose it with --tag-column"
            reading.note(kind, where, quote(key), len(lists[key]))
    if isinstance(record.get("spans"), dict):  # spaCy's span groups
        groups = [group for group in record["spans"].values() if isinstance(group, list)]
        if not filled:
            return [span for group in groups for span in group]
    if filled or known:
        return lists[(filled or known)[0]]
    return [] if "answer" in record else None


def read(reading: Reading) -> Iterator[Marked]:
    choice = reading.options.text_column
    for where, record in records(reading.source):
        if record is None:
            reading.note("Text that nobody annotated, left out", where)
            continue
        if isinstance(record, str):
            record = {"text": record}
        elif isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict | list):
            spans = record[1] if isinstance(record[1], dict) else {"entities": record[1]}
            record = {"entities": [], **spans, "text": record[0]}
        keys = (choice,) if choice else (*TEXT_NAMES, "data")
        key = key_among(record, keys, str) if isinstance(record, dict) else None
        if key is None:
            found = ", ".join(list(record)[:20]) if isinstance(record, dict) else quote(record)
            raise reading.source.error(
                where,
                f"the record has no text and no tokens (found: {found[:200]}). Name the key of "
                'the text with --text-column, or export records with "text" and "spans".',
            )
        listed = _span_list(reading, where, record) if reading.wants_labels else None
        if record.get("answer", "accept") != "accept" and reading.wants_labels:
            kind = "Answer that was rejected or ignored, left out"
            reading.note(kind, where, quote(record[key]), len(listed or []))
            continue
        if isinstance(record.get("relations"), list) and record["relations"]:
            reading.note("Relations, not read", where, f"{len(record['relations'])}")
        found_marks = [mark for span in listed or () for mark in read_marks(reading, where, span)]
        marks = None if listed is None else found_marks
        name = record.get("id")
        name = None if name is None else str(name)
        fields = {
            each: value for each, value in record.items() if not listed or value is not listed
        }
        yield Marked(reading.source, name, record[key], marks, where, fields | {key: None}, key)


def write(documents: Iterable[Document], *_: object) -> Iterator[str]:
    """doccano reads "label" and Prodigy reads "spans"; each passes over the other's."""
    for document in documents:
        spans = document.character_spans()
        objects = [
            {"start": start, "end": end, "label": label, "text": document.text[start:end]}
            | ({} if confidence is None else {"confidence": round(confidence, 4)})
            for start, end, label, confidence in spans
        ]
        label = [span[:3] for span in spans]
        yield json_line(document.record() | {"label": label, "spans": objects})


FORMAT = Format("JSON with text and spans (doccano, Prodigy, spaCy)", recognises, read)
