"""Label Studio's JSON: a list of tasks, each with its data and its annotations."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from slf_app.documents.corpus import Document
from slf_app.errors import quote
from slf_app.formats.columns.table import TEXT_NAMES
from slf_app.formats.objects.json_records import first_objects, key_among, records
from slf_app.formats.objects.span_json import read_marks
from slf_app.formats.records import Format, Mark, Marked, Reading, Where
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions


def recognises(source: Source, options: ReadOptions) -> bool:
    return any(isinstance(task.get("data"), dict) for task in first_objects(source))


def _objects(parent: dict[str, Any], *keys: str) -> list[dict[str, Any]]:
    listed = parent.get(key_among(parent, keys, list) or "", [])
    return [each for each in listed if isinstance(each, dict)]


def _text(reading: Reading, where: Where, task: Any) -> str:
    data = task["data"] if isinstance(task, dict) and isinstance(task.get("data"), dict) else {}
    texts = [key for key, value in data.items() if isinstance(value, str)]
    choice = reading.options.text_column
    key = key_among(data, (choice,) if choice else TEXT_NAMES, str)
    if key is None and (choice or len(texts) != 1):
        found = ", ".join(map(quote, texts[:20])) or "none"
        message = f"the task's text is not clear (its text fields: {found})."
        raise reading.source.error(where, f"{message} Name the field with --text-column.")
    return data[key or texts[0]]


def _marks(reading: Reading, where: Where, annotation: dict[str, Any]) -> list[Mark]:
    marks = []
    for result in _objects(annotation, "result"):
        value = result.get("value")
        if isinstance(value, dict) and result.get("type", "labels") == "labels":
            marks += read_marks(reading, where, {"labels": [], **value})
        else:
            is_span = isinstance(value, dict) and "start" in value
            reading.note(
                "Result of another kind, not read", where, quote(result.get("type")), is_span
            )
    return marks


def _chosen_marks(reading: Reading, where: Where, task: dict[str, Any]) -> list[Mark] | None:
    """Of several annotations the ground truth counts, or else the latest."""
    annotations = _objects(task, "annotations", "completions")
    ranked = sorted(
        annotations,
        key=lambda each: (
            not each.get("was_cancelled"),
            bool(each.get("ground_truth")),
            str(each.get("updated_at", "")),
        ),
    )
    chosen = ranked.pop() if ranked and not ranked[-1].get("was_cancelled") else None
    for other in ranked:
        kind = "Skipped" if other.get("was_cancelled") else "Earlier"
        reading.note(f"{kind} annotation, left out", where, "", len(_objects(other, "result")))
    if chosen is None and (guesses := _objects(task, "predictions", "drafts")):
        lost = len(_objects(guesses[0], "result"))
        reading.note("Prediction or draft that nobody accepted, left out", where, "", lost)
    return None if chosen is None else _marks(reading, where, chosen)


def read(reading: Reading) -> Iterator[Marked]:
    for where, task in records(reading.source):
        text = _text(reading, where, task)
        marks = _chosen_marks(reading, where, task) if reading.wants_labels else None
        name = task["data"].get("document", task.get("id"))
        yield Marked(reading.source, None if name is None else str(name), text, marks, where)


def write(documents: Iterable[Document], *_: object) -> Iterator[str]:
    yield "["
    for number, document in enumerate(documents):
        results = [
            {
                "id": f"{number}-{start}",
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
            for start, end, label, _ in document.character_spans()
        ]
        data = {"text": document.text, "document": document.id}
        task = {"data": data, "annotations": [{"result": results}]}
        yield ("," if number else "") + "\n" + json.dumps(task, ensure_ascii=False)
    yield "\n]\n"


FORMAT = Format("Label Studio JSON", recognises, read)
