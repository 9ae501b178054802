"""Label Studio's JSON: a list of tasks, each with its data and its annotations."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from slf_app.documents.corpus import Document
from slf_app.errors import quote
from slf_app.formats.format import Edited, Format
from slf_app.formats.objects.fields import TEXT_NAMES, id_of, key_among, read_marks
from slf_app.formats.objects.json_files import first_objects, records, write_json_list
from slf_app.formats.records import NO_TEXT, FileSpan, Marked, Provenance, Reading, Where

TASK_KEY = "label_studio_task"
"""The field that keeps what a task has beside its data and its annotations."""
_LABELS = ("annotations", "completions", "predictions", "drafts")


def recognises(reading: Reading) -> bool:
    return any(isinstance(task.get("data"), dict) for task in first_objects(reading))


def _objects(parent: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    listed = parent.get(key_among(parent, keys, list) or "", [])
    return [each for each in listed if isinstance(each, dict)]


def _text_key(reading: Reading, where: Where, task: Any) -> str:
    data = task["data"] if isinstance(task, dict) and isinstance(task.get("data"), dict) else {}
    texts = [key for key, value in data.items() if isinstance(value, str)]
    choice = reading.options.text_column
    key = key_among(data, (choice,) if choice else TEXT_NAMES, str)
    if reading.chosen and data:
        return key_among(data, TEXT_NAMES, str) or NO_TEXT
    if key is None and (choice or len(texts) != 1):
        found = ", ".join(map(quote, texts[:20])) or "none"
        message = f"the task's text is not clear (its text fields: {found})."
        raise reading.source.error(where, f"{message} Name the field with --text-column.")
    return key or texts[0]


def _marks(reading: Reading, where: Where, annotation: dict[str, Any]) -> list[FileSpan]:
    marks = []
    for result in _objects(annotation, "result"):
        value = result.get("value")
        is_wanted = reading.options.layer in (None, result.get("from_name"))
        if isinstance(value, dict) and result.get("type", "labels") == "labels" and is_wanted:
            marks += read_marks(reading, where, {"labels": [], **value})
        else:
            is_span = isinstance(value, dict) and "start" in value
            reading.note(
                "Result of another kind, not read", where, quote(result.get("type")), is_span
            )
    return marks


def _provenance(annotation: dict[str, Any], task: Where) -> Provenance:
    person = annotation.get("completed_by")
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    when, settled = str(annotation.get("updated_at", "0")), bool(annotation.get("ground_truth"))
    name = None if person is None else str(person)
    return Provenance(name, when, settled, item=str(task), may_repeat=True)


def _versions(reading: Reading, task: dict[str, Any], bare: Marked) -> Iterator[Marked]:
    """The text once for each annotation of it."""
    where, annotations = bare.where, _objects(task, "annotations", "completions")
    for each in annotations:
        if each.get("was_cancelled"):
            reading.note("Skipped annotation, left out", where, "", len(_objects(each, "result")))
        else:
            yield replace(
                bare, marks=_marks(reading, where, each), provenance=_provenance(each, where)
            )
    if all(each.get("was_cancelled") for each in annotations):
        if guesses := _objects(task, "predictions", "drafts"):
            lost = len(_objects(guesses[0], "result"))
            reading.note("Prediction or draft that nobody accepted, left out", where, "", lost)
        yield bare


def read(reading: Reading) -> Iterator[Marked]:
    for where, task in records(reading):
        key = _text_key(reading, where, task)
        data = task["data"]
        name = id_of(reading, where, data | task, ("document", "id"))
        if reading.options.id_column in data:
            name = id_of(reading, where, data)
        bare = Marked(reading.source, name, data.get(key, ""), None, where, data | {key: None}, key)
        if reading.wants_labels:
            yield from _versions(reading, task, bare)
            continue
        if rest := {each: task[each] for each in task if each not in ("data", *_LABELS)}:
            bare.fields[TASK_KEY] = rest
        yield bare


def bare_task(document: Document) -> dict[str, Any]:
    data = {**document.fields, document.text_field: document.text}
    data.pop(NO_TEXT, None)
    rest = data.pop(TASK_KEY, None)
    return (rest if isinstance(rest, dict) else {}) | {"data": data}


def tasks_of(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    for number, document in enumerate(documents):
        results = [
            {
                "id": f"{number}-{index}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {
                    "start": start,
                    "end": end,
                    "text": document.text[start:end],
                    "labels": [label],
                },
            }
            for index, (start, end, label, _) in enumerate(document.spans)
        ]
        task = bare_task(document)
        task["data"].setdefault("text", document.text)
        task["data"].setdefault("document", document.id)
        yield task | {"annotations": [{"result": results}]}


def _write_back(stream: IO[bytes], edited: Iterable[Edited], *_: object) -> None:
    write_json_list(stream, (bare_task(each.applied()) for each in edited))


FORMAT = Format(
    name="label-studio",
    title="Label Studio JSON",
    resembles=recognises,
    read=read,
    write=lambda stream, documents, _: write_json_list(stream, tasks_of(documents)),
    suffixes=(".json",),
    nests=True,
    holds_fields=True,
    write_back=_write_back,
)
