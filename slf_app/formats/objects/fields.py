"""Finding a record's fields by name: its text, its id and its list of spans."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from slf_app.documents.spans import CharacterSpan
from slf_app.errors import quote
from slf_app.formats.objects.paths import key_and_value_at
from slf_app.formats.records import FileSpan, Reading
from slf_app.formats.source import Where

TEXT_NAMES = (
    "text",
    "content",
    "body",
    "abstract",
    "article",
    "sentence",
    "message",
    "review",
    "full_text",
)
DOCUMENT_NAMES = ("document", "document_id", "doc_id", "doc", "text_id", "note_id")
ID_NAMES = ("id", "_id", *DOCUMENT_NAMES, "file", "filename")

START_NAMES = (
    "start",
    "start_offset",
    "startOffset",
    "start_char",
    "char_start",
    "begin",
    "start_position",
)
END_NAMES = ("end", "end_offset", "endOffset", "end_char", "char_end", "end_position")
LABEL_NAMES = (
    "label",
    "labels",
    "type",
    "tag",
    "entity_type",
    "entity_group",
    "category",
    "class",
    "extraction_class",
    "entity",
)
OWN_SPARE_KEY = "slf_spans"
"""Where our spans go if a record uses "spans" for something else."""
ANNOTATED_KEY = "slf_annotated"
"""The annotated stretches of a record that is not annotated throughout."""

SPAN_KEYS = (
    OWN_SPARE_KEY,
    "spans",
    "entities",
    "ents",
    "label",
    "labels",
    "annotations",
    "annotation",
    "extractions",
    "named_entities",
    "ner",
)
_ENTITY_KEYS = ("entities", "ents", "ner", "named_entities", "extractions")
_QUOTE_NAMES = ("text", "entity_value", "extraction_text")
_WORD_NAMES = ("entity_text", "mention", "span", "word", "phrase", "quote", "name", "value")
"""Beside offsets, these may hold something else, such as the usual name of what is meant."""
_PRODIGY_KEYS = ("_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id")
_DOCCANO_KEYS = ("Comments", "annotation_approver")
_NO_LAYER = re.compile(r"(?i)predict|suggest|token|sent")
_NUMBER = re.compile(r"-?\d{1,14}(\.\d+)?([eE]\+?\d\d?)?")
_SPANS_IN_A_CELL = re.compile(r"""\s*\[\s*(\{.{0,200}["'](start|end)|[\[(]\s*\d+\s*,)""")
_LIST_IN_A_CELL = re.compile(r"\s*\[\s*([\[({]|\]\s*$)")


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


def _offset(value: Any) -> int | None:
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    return int(value) if is_whole else None


def _points(span: dict[str, Any]) -> list[dict[str, Any]]:
    """Dataturks gives a label's places as points, each with the last character for its end."""
    listed = span.get("points")
    return [
        {"start": each.get("start"), "end": end + 1, "text": each.get("text")}
        | {"label": span.get("label")}
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict) and (end := _offset(each.get("end"))) is not None
    ]


def span_parts(span: Any) -> tuple[int | None, int | None, Any, Any]:
    """The start, the end, the label or labels, and the quoted text."""
    start = end = labels = quoted = None
    if isinstance(span, list | tuple) and len(span) >= 3:
        start, end, labels = span[:3]
        if _offset(start) is None and type(labels) is int:  # Argilla has the label first
            labels, start, end = span[:3]
    elif isinstance(span, dict) and (points := _points(span)):
        return span_parts(points[0])
    elif isinstance(span, dict):
        lowered = {key.lower(): value for key, value in span.items()}

        def values(names: tuple[str, ...]) -> list[Any]:
            return [lowered[name] for name in map(str.lower, names) if name in lowered] or [None]

        start, end = values(START_NAMES)[0], values(END_NAMES)[0]
        if start is None:
            pair = values(("span", "offsets", "offset", "char_interval"))[0]
            if isinstance(pair, dict):  # LangExtract's
                pair = [pair.get("start_pos"), pair.get("end_pos")]
            start, end = pair if isinstance(pair, list) and len(pair) == 2 else (start, end)
        named, quoted = values(LABEL_NAMES), values(_QUOTE_NAMES)[0]
        labels = next((each for each in named if each not in (None, "")), named[0])
    return _offset(start), _offset(end), labels, quoted if isinstance(quoted, str) else None


def quoted_words(span: Any) -> str | None:
    """The words that it quotes, as an object or as [words, label]."""
    if isinstance(span, list | tuple) and len(span) == 2:
        return span[0] if all(isinstance(each, str) for each in span) else None
    start, _, label, quoted = span_parts(span)
    if quoted is not None or start is not None or not isinstance(span, dict):
        return quoted
    is_the_label = label == span.get("entity")
    key = key_among(span, _WORD_NAMES + ("entity",) * (not is_the_label), str)
    return span[key] if key else None


def read_marks(reading: Reading, where: Where, span: Any) -> list[FileSpan]:
    """One mark for each label of a span, given as [start, end, label] or as an object."""
    if isinstance(span, dict) and (points := _points(span)):
        return [mark for each in points for mark in read_marks(reading, where, each)]
    start, end, labels, quoted = span_parts(span)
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
        name = names[label] if isinstance(label, int) else str(label)
        marks.append(FileSpan(CharacterSpan(start, end, name), where, quoted))
    return marks


def _under(label: str, span: Any) -> Any:
    """What is listed under its label need not repeat it."""
    if isinstance(span, str):
        return {"text": span, "label": label}
    return (
        span | {"label": label} if isinstance(span, dict) and span_parts(span)[2] is None else span
    )


def _by_label(value: Any) -> Any:
    """Under a label, a model may give one name without a list, or none as null."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, dict) or not all(
        isinstance(x, list | str | None) for x in value.values()
    ):
        return value
    return {label: x if isinstance(x, list) else [x] * bool(x) for label, x in value.items()}


def as_list(value: Any) -> list[Any] | None:
    """A list of spans: as it is, in a table's cell, in spaCy's groups, or a list for each part."""
    if isinstance(value, str) and _LIST_IN_A_CELL.match(value):
        for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does
            try:
                return as_list(parse(value.strip()))
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    if isinstance(value, dict) and all(isinstance(each, list) for each in value.values()):
        if key_among(value, START_NAMES):
            return [
                dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=False)
            ]
        return [_under(label, span) for label, group in value.items() for span in group]
    return value if isinstance(value, list) else None


def holds_spans(value: Any) -> bool:
    listed = as_list(value)
    return listed is not None and (not listed or None not in span_parts(listed[0])[:2])


def _are_classes_by_name(value: Any) -> bool:
    """As in "labels": {"topic": ["sport"]}."""
    groups = value.values() if isinstance(value, dict) and not key_among(value, START_NAMES) else ()
    return any(isinstance(each, str) for group in groups for each in group)


def _are_labelled_spans(listed: list[Any]) -> bool:
    return None not in span_parts(listed[0])[:3] if listed else False


def span_lists(
    record: dict[str, Any], text_key: str, any_name: bool = False
) -> dict[str, list[Any]]:
    """The record's lists of spans by their keys, in its own order. With `any_name`, those under
    unusual keys too, unless they are a model's guesses or the tokens."""
    found = {}
    for key, value in record.items():
        may_quote = key.lower() in _ENTITY_KEYS
        listed = None if key == text_key else as_list(_by_label(value) if may_quote else value)
        if listed is not None and (may_quote or not _are_classes_by_name(value)):
            # Label Studio names the list after the control that made it.
            is_studios = listed and isinstance(listed[0], dict) and "labels" in listed[0]
            are_classes = listed and not any(isinstance(x, list | tuple | dict) for x in listed)
            is_layer = any_name and not _NO_LAYER.search(key) and _are_labelled_spans(listed)
            if is_studios or is_layer or (key.lower() in SPAN_KEYS and not are_classes):
                found[key] = listed
    return found


def list_paths(record: Mapping[str, Any], above: str = "") -> Iterator[str]:
    """The names of its lists that have anything in them, however deep they lie."""
    for key, value in record.items():
        if isinstance(value, dict) and not (as_list(value) and holds_spans(value)):
            yield from list_paths(value, f"{above}{key}.")
        elif as_list(value):
            yield above + key


def refuse_broken_lists(reading: Reading, where: Where, fields: dict[str, Any]) -> None:
    for key, value in fields.items():
        if isinstance(value, str) and _SPANS_IN_A_CELL.match(value) and as_list(value) is None:
            raise reading.source.error(
                where,
                f"the spans in {quote(key)} are not a whole list. A spreadsheet may have cut the "
                "cell short: use the export as it came.",
            )


def is_from_prodigy(record: dict[str, Any]) -> bool:
    answered = record.get("answer") in ("accept", "reject", "ignore")
    return answered or any(key in record for key in _PRODIGY_KEYS)


def _differ(first: list[Any], second: list[Any]) -> bool:
    return {repr(span_parts(each)[:3]) for each in first} != {
        repr(span_parts(each)[:3]) for each in second
    }


def _edited_key(reading: Reading, where: Where, record: Any, lists: dict[str, Any]) -> str | None:
    """We write "label" for doccano and then "spans" for Prodigy. Each tool hands the other's list
    back as it got it, and doccano moves its own to the end."""
    prodigy, doccano = is_from_prodigy(record), any(key in record for key in _DOCCANO_KEYS)
    doccanos = [key for key in lists if key in ("label", "labels", "entities")]
    if prodigy and not doccano and ("spans" in lists or "_view_id" in record):
        return "spans"
    if "spans" not in lists or not doccanos or not _differ(lists["spans"], lists[doccanos[-1]]):
        return None
    last = [key for key in lists if key in (*doccanos, "spans")][-1]
    if doccano:
        return last if prodigy else doccanos[-1]
    if last == "spans" and doccanos[-1] == "label" and lists["label"] and lists["spans"]:
        raise reading.source.error(
            where,
            '"label" and "spans" hold different spans, and nothing shows which was corrected. '
            "Choose one with --layer label or --layer spans.",
        )
    return last if doccanos[-1] == "label" and last == "label" else None


def _joined(lists: Iterable[list[Any]]) -> list[Any]:
    return list({repr(span_parts(span)[:3]): span for each in lists for span in each}.values())


def chosen_spans(
    reading: Reading, where: Where, record: dict[str, Any], lists: dict[str, list[Any]]
) -> list[Any] | None:
    """None if the record has no list of spans, which is not the same as an empty one."""
    if choice := reading.options.layer or reading.options.tag_column:
        groups = record["spans"] if isinstance(record.get("spans"), dict) else {}
        named = first_of(groups | record, choice)
        if named is None and "," in choice:
            found = [as_list(first_of(groups | record, x.strip())) for x in choice.split(",")]
            return None if None in found else _joined(filter(None, found))
        return as_list(_by_label(key_and_value_at(record, choice)[1] if named is None else named))
    if edited := _edited_key(reading, where, record, lists):
        return lists.get(edited, [])
    order = {name: position for position, name in enumerate(SPAN_KEYS)}
    keys = sorted(lists, key=lambda key: order.get(key.lower(), len(order)))
    if "ents" in lists and isinstance(record.get("spans"), dict):  # spaCy's groups come second
        keys.sort(key=lambda key: key == "spans")
    filled = [key for key in keys if lists[key]]
    is_ours = keys[:1] == [OWN_SPARE_KEY] or list(lists)[-2:] == ["label", "spans"]
    if is_ours and not lists[keys[0]] and not lists.get("label"):
        return []
    if reading.options.nested and len(filled) > 1 and not is_ours:
        return _joined(lists[key] for key in filled)
    for key in filled[1:]:
        if _differ(lists[key], lists[filled[0]]):
            kind = "Second list of spans, dropped; choose it with --layer, or both with --nested"
            reading.note(kind, where, quote(key), len(lists[key]))
    if keys:
        return lists[(filled or keys)[0]]
    return [] if is_from_prodigy(record) and "answer" in record else None
