"""Records with a text and its character spans: doccano, Prodigy, spaCy, or text alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pydantic import TypeAdapter, ValidationError

from slf_app.documents.corpus import Document
from slf_app.documents.spans import Stretch, outside
from slf_app.errors import quote
from slf_app.formats.alterations import NOT_ANNOTATED, RELATIONS
from slf_app.formats.building.offsets import take_placed, utf16_offsets
from slf_app.formats.building.placing import is_pipeline_output, place_answer
from slf_app.formats.format import Edited, Format, Output, Records
from slf_app.formats.objects import fields
from slf_app.formats.objects.fields import (
    DOCUMENT_NAMES,
    ID_NAMES,
    TEXT_NAMES,
    first_of,
    id_of,
    key_among,
)
from slf_app.formats.objects.json_files import (
    is_json,
    json_records,
    records,
    write_json_lines,
    write_json_list,
)
from slf_app.formats.objects.paths import key_and_value_at, with_leaves
from slf_app.formats.records import NO_TEXT, FileSpan, Marked, Provenance, Reading, SpanRow
from slf_app.formats.source import Where

_STRETCHES = TypeAdapter(list[Stretch])
_REFUSALS = ("reject", "ignore")
_REFUSED = "Answer that was rejected or ignored, left out"
_YES_OR_NO_VIEWS = ("ner", "spans")
_OFFSET_NAMES = (fields.START_NAMES, fields.END_NAMES)
_START_NAMES = set(map(str.lower, fields.START_NAMES))


def names_a_span(record: dict[str, Any]) -> bool:
    """Whether it has the columns of a table with a span a row."""
    return not _START_NAMES.isdisjoint(map(str.lower, record)) and all(
        key_among(record, names) for names in (fields.END_NAMES, fields.LABEL_NAMES)
    )


def _provenance(record: dict[str, Any]) -> Provenance:
    if fields.is_from_prodigy(record):
        name = record.get("_annotator_id") or record.get("_session_id")
        listed = record.get("spans")
        one_span = isinstance(listed, list) and len(listed) == 1 and "tokens" not in record
        partial = record["_view_id"] in _YES_OR_NO_VIEWS if "_view_id" in record else one_span
        when = str(record.get("_timestamp", 0)).zfill(20)
        return Provenance(name and str(name), when, partial=partial, item="text", may_repeat=True)
    if "annotation_id" in record:  # Label Studio's CSV and JSON-MIN
        name, when = record.get("annotator"), str(record.get("updated_at", ""))
        return Provenance(str(name) if name else None, when, may_repeat=True)
    return Provenance(may_repeat=True)


def _span_row(
    reading: Reading, where: Where, row: dict[str, Any], key: str | None
) -> Marked | SpanRow:
    """A row that has its whole text is a document. Any other waits for its text."""
    name = id_of(reading, where, row, (*DOCUMENT_NAMES, "file", "filename", *ID_NAMES))
    text = (row[key] if key else None) or ""
    filled = any(first_of(row, *names) not in (None, "") for names in _OFFSET_NAMES)
    label = first_of(row, choice) if (choice := reading.options.tag_column) else None
    if choice and label is None:
        message = f"there is no column {quote(choice)}. Choose from {', '.join(list(row)[:30])}."
        raise reading.source.error(where, message)
    if choice:
        row = {name: row[name] for name in row if name.lower() not in fields.LABEL_NAMES}
        row["label"] = label
    marks = fields.read_marks(reading, where, row) if filled else []
    if marks and marks[0].span.label and first_of(row, *fields.LABEL_NAMES) in (None, ""):
        reading.note("Empty label, taken from another column", where, quote(marks[0].span.label))
    is_quote = bool(marks) and len(text) <= marks[0].span.end - marks[0].span.start
    if text and not (is_quote and (name or marks[0].span.start)):
        whole = [mark._replace(quoted=None) for mark in marks]
        provenance = Provenance(partial=True, item="text", may_repeat=True)
        return Marked(reading.source, name, text, whole, where, provenance=provenance)
    if name is None:
        message = (
            "this is a table of spans, and no column says which text each is in. Add a column "
            "id, as the table of texts has, or name the one that both have with --id-column."
        )
        raise reading.source.error(where, message)
    quoted = row.get(key_among(row, ("span", "mention", "span_text"), str) or "") or text or None
    return SpanRow(reading.source, where, name, [mark._replace(quoted=quoted) for mark in marks])


def _is_span_row(reading: Reading, record: dict[str, Any], key: str | None) -> bool:
    """In raw text, a row with a text of its own is a text, whatever its columns are called."""
    if (key and not reading.wants_labels) or not names_a_span(record):
        return False
    if key is None or fields.span_lists(record, key):
        return key is None
    is_blank = first_of(record, *fields.START_NAMES) in (None, "")
    return is_blank or None not in fields.span_parts(record)[:2]


def _is_quoted(listed: list[Any]) -> bool:
    """Whether its spans have to be found by their words, or put together from pieces."""
    return is_pipeline_output(listed) or any(
        None in fields.span_parts(each)[:2] and fields.quoted_words(each) is not None
        for each in listed
    )


def _is_yes_or_no(record: dict[str, Any], listed: list[Any]) -> bool:
    """Whether Prodigy asked only about the spans that are listed, and not about the whole text."""
    if not listed or not fields.is_from_prodigy(record) or fields.ANNOTATED_KEY in record:
        return False
    if "_view_id" in record:
        return record["_view_id"] in _YES_OR_NO_VIEWS
    objects = [each for each in listed if isinstance(each, dict)]
    is_asked = len(listed) == 1 and "tokens" not in record
    is_suggestion = any("score" in each or "source" in each for each in objects)
    return any("answer" in each for each in objects) or (
        is_asked and (is_suggestion or record.get("answer") == "reject")
    )


def _take_answers(reading: Reading, document: Marked, record: Any, listed: list[Any]) -> None:
    """A span may have an answer of its own. After a yes, those words are known; after a no, it is
    known that they lack that label. A question about the whole text leaves nothing open."""
    where, answered = document.where, defaultdict[Any, list[FileSpan]](list)
    for each in listed:
        own = each.get("answer") if isinstance(each, dict) else None
        answer = next((x for x in (record.get("answer"), own) if x in _REFUSALS), "accept")
        answered[answer] += fields.read_marks(reading, where, each)
    document.marks, rejected, ignored = (answered[each] for each in ("accept", *_REFUSALS))
    if lost := len(rejected) + len(ignored):
        reading.note(_REFUSED, where, "", lost)
    if _is_yes_or_no(record, listed):
        reading.note("Yes-or-no answer; the rest of its text is unknown", where)
        known = [Stretch(*mark.span[:2]) for mark in document.marks]
        known += (Stretch(*mark.span[:2], frozenset([mark.span.label])) for mark in rejected)
        document.annotated = tuple(sorted(known, key=lambda each: each[:2]))
        document.fields.pop("answer", None)
    elif ignored:
        document.annotated = outside(document.annotated, (mark.span[:2] for mark in ignored))


def _annotated(reading: Reading, where: Where, value: Any) -> tuple[Stretch, ...]:
    listed = fields.as_list(value)
    try:
        stretches = _STRETCHES.validate_python(listed)
    except ValidationError:
        raise reading.source.error(
            where,
            f"{quote(fields.ANNOTATED_KEY)} is not a list of stretches, each with a start and an "
            "end. Correct it, or remove it if the whole text is annotated.",
        ) from None
    return tuple(sorted(stretches, key=lambda each: each[:2]))


def _doccanos_in_characters(
    reading: Reading, text: str, record: dict[str, Any], lists: dict[str, list[Any]]
) -> dict[str, list[Any]]:
    """Beside our own list, doccano's counts an emoji as two. A span that repeats one of ours
    number for number was written in characters, by a release that did so."""
    ours, units = lists.get("spans"), utf16_offsets(text)
    if ours is None or units is None or (reading.options.offsets and "Comments" in record):
        return {}
    known = {fields.span_parts(each)[:2] for each in ours}
    characters = {unit: at for at, unit in enumerate(units)}

    def recounted(span: Any) -> Any:
        start, end, label, _ = fields.span_parts(span)
        moved = characters.get(start or 0), characters.get(end or 0)
        if None in (start, end, *moved) or ((start, end) in known and moved not in known):
            return span
        return [*moved, label]

    is_ours = all(text[a:b] == quoted for a, b, _, quoted in map(fields.span_parts, ours))
    keys = ("label", "labels", *["entities"] * ("Comments" in record))
    return {key: list(map(recounted, lists[key])) for key in keys if key in lists and is_ours}


def record_to_marked(
    reading: Reading, where: Where, record: dict[str, Any], key: str | None
) -> Marked | None:
    """The record whose text is under `key`; None if it gives no document."""
    if _is_span_row(reading, record, key):
        found = _span_row(reading, where, record, key) if reading.wants_labels else None
        if isinstance(found, SpanRow):
            reading.span_rows.append(found)
            return None
        return found
    if key is None:
        raise _no_text(reading, where, ", ".join(list(record)[:20]))
    text, name = record[key] or "", id_of(reading, where, record)
    document = Marked(reading.source, name, text, None, where, record | {key: None}, key)
    stretches = document.fields.pop(fields.ANNOTATED_KEY, None)
    if not reading.wants_labels:
        return document
    if stretches not in (None, ""):
        document.annotated = _annotated(reading, where, stretches)
    fields.refuse_broken_lists(reading, where, document.fields)
    lists = fields.span_lists(document.fields, key, reading.options.nested)
    if recounted := _doccanos_in_characters(reading, text, record, lists):
        lists, record = lists | recounted, record | recounted
    listed = fields.chosen_spans(reading, where, record, lists)
    is_a_no = record.get("answer") == "reject" and _is_yes_or_no(record, listed or [])
    if record.get("answer") in _REFUSALS and not is_a_no:
        reading.note(_REFUSED, where, quote(text), len(listed or []))
        return None
    if relations := fields.as_list(record.get("relations")):
        reading.note(RELATIONS, where, f"{len(relations)}")
    if listed is None and record.get("annotation_id"):
        listed = []  # Label Studio leaves the list out where an annotator found nothing
    is_quoted = bool(listed) and _is_quoted(listed or [])
    if is_quoted:
        take_placed(document, place_answer(text, listed), reading.changes)
    elif listed is not None:
        _take_answers(reading, document, record, listed)
    document.fields = {each: value for each, value in document.fields.items() if each not in lists}
    document.provenance = _provenance(record)
    document.may_be_off = not fields.is_from_prodigy(record)
    document.exact = (
        is_quoted or bool(recounted) or ("_view_id" in record and "Comments" not in record)
    )
    return document


def _no_text(reading: Reading, where: Where, found: str) -> Exception:
    return reading.source.error(
        where,
        f"the record has no text and no tokens (found: {found[:200]}). Name the key of "
        'the text with --text-column, or export records with "text" and "spans".',
    )


def _nested_text(record: dict[str, Any], choice: str | None) -> tuple[dict[str, Any], str] | None:
    """The record with its text moved up under its path. Argilla's lies under "fields"."""
    path = choice or "fields.text"
    key, text = key_and_value_at(record, path)
    return (
        (with_leaves(record, {key: None}) | {path: text}, path) if isinstance(text, str) else None
    )


def read(reading: Reading) -> Iterator[Marked]:
    choice = reading.options.text_column
    names = (choice,) if choice and not reading.chosen else (*TEXT_NAMES, "data")
    for where, record in records(reading):
        if record is None:
            reading.note(NOT_ANNOTATED, where)
            continue
        if isinstance(record, str):
            record = {"text": record}
        elif isinstance(record, list) and len(record) == 2 and isinstance(record[1], dict | list):
            listed = record[1] if isinstance(record[1], dict) else {"entities": record[1]}
            record = {"entities": [], **listed, "text": record[0]}
        if not isinstance(record, dict):
            raise _no_text(reading, where, quote(record))
        key = key_among(record, names, str) or key_among(record, names, type(None))
        if key is None and not reading.chosen and (found := _nested_text(record, choice)):
            record, key = found
        if reading.chosen and key is None:
            record, key = record | {NO_TEXT: None}, NO_TEXT
        if document := record_to_marked(reading, where, record, key):
            yield document


def span_objects(document: Document) -> list[dict[str, Any]]:
    return [
        {"start": start, "end": end, "label": label, "text": document.text[start:end]}
        | ({} if confidence is None else {"confidence": round(confidence, 4)})
        for start, end, label, confidence in document.spans
    ]


def _is_free(record: dict[str, Any], key: str) -> bool:
    return key not in record or fields.holds_spans(record[key])


def with_spans(record: dict[str, Any], document: Document) -> dict[str, Any]:
    """Our spans come last. They replace an older list, and never a field of another kind."""
    is_blank = record.get("spans") in (None, "")
    key = "spans" if is_blank or _is_free(record, "spans") else fields.OWN_SPARE_KEY
    kept = {name: record[name] for name in record if name not in (key, fields.ANNOTATED_KEY)}
    if document.unknown():
        kept[fields.ANNOTATED_KEY] = [
            {"start": start, "end": min(end, len(document.text))}
            | ({} if labels is None else {"labels": sorted(labels)})
            for start, end, labels in document.annotated
            if start < len(document.text)
        ]
    return kept | {key: span_objects(document)}


def named_record(document: Document) -> dict[str, Any]:
    """Other tools look for "id" and "text", whatever the input called them."""
    record = document.record()
    record.setdefault("id", document.id)
    record.setdefault("text", document.text)
    return record


def record_of(document: Document) -> dict[str, Any]:
    """doccano reads "label", in UTF-16, and Prodigy reads "spans". Each passes over the other."""
    record = named_record(document)
    if _is_free(record, "label"):
        record.pop("label", None)
        units = utf16_offsets(document.text) or range(len(document.text) + 1)
        record["label"] = [(units[a], units[b], label) for a, b, label, _ in document.spans]
    return with_spans(record, document)


def edited_records(edited: Iterable[Edited]) -> Records:
    for each in edited:
        record = each.applied().record()
        record.pop(NO_TEXT, None)
        yield record


def write_back_as_lines(stream: IO[bytes], edited: Iterable[Edited], *_: object) -> None:
    write_json_lines(stream, edited_records(edited))


def _write_back(stream: IO[bytes], edited: Iterable[Edited], reading: Reading, _: Output) -> None:
    is_list = isinstance(next(json_records(reading.source))[0], str)
    (write_json_list if is_list else write_json_lines)(stream, edited_records(edited))


FORMAT = Format(
    name="spans",
    title="Records with text and spans (doccano, Prodigy, spaCy)",
    aliases=("doccano", "prodigy", "spacy"),
    resembles=lambda reading: bool(reading.records) or is_json(reading.source),
    read=read,
    write=lambda stream, documents, _: write_json_lines(stream, map(record_of, documents)),
    written_title="JSON Lines with text and spans (doccano, Prodigy)",
    suffixes=(".jsonl",),
    nests=True,
    holds_unknown=True,
    holds_fields=True,
    write_back=_write_back,
    write_records={".jsonl": write_json_lines, ".json": write_json_list},
)
