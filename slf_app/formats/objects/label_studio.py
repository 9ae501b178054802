"""Label Studio's JSON: a list of tasks, each with its data and its annotations."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO, Any

from slf_app.documents.corpus import Document
from slf_app.errors import quote
from slf_app.formats.format import Edited, Format, Output
from slf_app.formats.objects.fields import TEXT_NAMES, id_of, key_among, read_marks, span_parts
from slf_app.formats.objects.json_files import first_objects, records, write_json_list
from slf_app.formats.objects.paths import exact_path, key_and_value_at, leaves, with_leaves
from slf_app.formats.records import NO_TEXT, FileSpan, Marked, Provenance, Reading
from slf_app.formats.source import Where

TASK_KEY = "label_studio_task"
"""The field that keeps what a task has beside its data and its annotations."""
UNACCEPTED = "Prediction or draft that nobody accepted, left out"
Kinds = tuple[str, ...]
"""The keys of a task under which its spans are looked for."""
_ANNOTATIONS, _PREDICTIONS = ("annotations", "completions"), "predictions"
_LABELS = (*_ANNOTATIONS, _PREDICTIONS, "drafts")
_OUR_VERSION = "slf"


def recognises(reading: Reading) -> bool:
    return any(isinstance(task.get("data"), dict) for task in first_objects(reading))


def _objects(parent: Any, *keys: str) -> list[dict[str, Any]]:
    if not isinstance(parent, dict):
        return []
    listed = parent.get(key_among(parent, keys, list) or "", [])
    return [each for each in listed if isinstance(each, dict)]


def _data(task: Any) -> dict[str, Any]:
    return task["data"] if isinstance(task, dict) and isinstance(task.get("data"), dict) else {}


def _texts(task: Any) -> dict[str, str]:
    """By their paths, however deep they lie."""
    return {exact_path(key): each for key, each in leaves(_data(task)) if isinstance(each, str)}


def _last_name(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _usual_key(texts: dict[str, str]) -> str | None:
    nested = (path for name in TEXT_NAMES for path in texts if _last_name(path) == name)
    only = next(iter(texts)) if len(texts) == 1 else None
    return key_among(texts, TEXT_NAMES) or next(nested, only)


def _text_key(reading: Reading, where: Where, task: Any) -> str:
    texts, choice = _texts(task), reading.options.text_column
    if reading.chosen and _data(task):
        return key_among(_data(task), TEXT_NAMES, str) or NO_TEXT
    key = key_among(texts, (choice.removeprefix("$"), choice)) if choice else _usual_key(texts)
    if key is None:
        found = ", ".join(map(quote, list(texts)[:20])) or "none"
        message = f"the task's text is not clear (its text fields: {found})."
        raise reading.source.error(where, f"{message} Name the field with --text-column.")
    return key


def _has_spans(result: dict[str, Any]) -> bool:
    return isinstance(result.get("value"), dict) and result.get("type", "labels") == "labels"


def _fit(text: str, value: dict[str, Any]) -> int:
    """How well a span's quoted words bear out that it lies in this text."""
    start, end, _, quoted = span_parts(value)
    return 0 if not quoted else 2 if text[start:end] == quoted else quoted in text


def _targets(reading: Reading, tasks: list[tuple[Where, Any]], kinds: Kinds) -> dict[str, str]:
    """The path of the text that each `to_name` stands for. Only the project's config says so, and
    an export lacks it. So the quoted words decide, and then the names."""
    support = defaultdict[str, Counter[str]](Counter)
    usual = set[str | None]()
    for _, task in tasks:
        usual.add(_usual_key(texts := _texts(task)))
        results = (each for work in _objects(task, *kinds) for each in _objects(work, "result"))
        for result in filter(_has_spans, results):
            found = {path: _fit(text, result["value"]) for path, text in texts.items()}
            support[str(result.get("to_name"))].update(found)
    targets, choice = {}, (reading.options.text_column or "").removeprefix("$").lower()
    for name, fits in support.items():
        ranks = {
            path: (fit, path.lower() == name.lower(), _last_name(path) == name.lower())
            for path, fit in fits.items()
        }
        best = [path for path in ranks if ranks[path] == max(ranks.values())]
        if len(best) > 1 and len(support) == 1:
            best = [path for path in best if path.lower() == choice] or [
                path for path in best if path in usual
            ][:1]
        if len(best) == 1:
            targets[name] = best[0]
        elif len(support) > 1:
            cause = f"nothing shows which field the spans for {quote(name)} lie in."
            raise reading.source.error(None, f"{cause} Give the field that name in each task.")
    return targets


def _marks(
    reading: Reading, bare: Marked, work: dict[str, Any], lies_in: Callable[[Any], str], first: bool
) -> list[FileSpan]:
    """Those in this text. What is not read is said once, with the task's `first` text."""
    marks, where = [], bare.where
    for result in _objects(work, "result"):
        value = result.get("value")
        is_wanted = reading.options.layer in (None, _PREDICTIONS, result.get("from_name"))
        if not (_has_spans(result) and is_wanted):
            is_span = isinstance(value, dict) and "start" in value
            if first:
                kind = "Result of another kind, not read"
                reading.note(kind, where, quote(result.get("type")), is_span)
        elif (path := lies_in(result)) == bare.text_field:
            marks += read_marks(reading, where, {"labels": [], **result["value"]})
        elif reading.options.text_column:
            reading.note("Span in another of the task's texts, not read", where, quote(path), 1)
    return marks


def _is_truth(annotation: dict[str, Any]) -> bool:
    """An import takes every annotation for the truth, unless it says otherwise. One that we wrote
    so, and that nobody has worked on since, must not outrank a person's."""
    ids = [str(each.get("id")) for each in _objects(annotation, "result")]
    is_ours = bool(ids) and all(re.fullmatch(r"\d+-\d+", each) for each in ids)
    return bool(annotation.get("ground_truth")) and not (
        is_ours and not annotation.get("lead_time")
    )


def _provenance(annotation: dict[str, Any], task: Where) -> Provenance:
    person = annotation.get("completed_by")
    if isinstance(person, dict):
        person = person.get("email") or person.get("id")
    when, settled = str(annotation.get("updated_at", "0")), _is_truth(annotation)
    name = None if person is None else str(person)
    return Provenance(name, when, settled, item=str(task), may_repeat=True)


def _bare(reading: Reading, where: Where, task: dict[str, Any], path: str) -> Marked:
    data = task["data"]
    name = id_of(reading, where, data | task, ("document", "id"))
    if reading.options.id_column in data:
        name = id_of(reading, where, data)
    key, text = key_and_value_at(data, path)
    fields = with_leaves(data, {key: None}) if key else data | {path: None}
    return Marked(
        reading.source, name, text or _texts(task).get(path, ""), None, where, fields, path
    )


def _versions(
    reading: Reading, where: Where, task: Any, targets: dict[str, str], kinds: Kinds
) -> Iterator[Marked]:
    """Each text that the project labels, once for each annotation of the task."""
    texts, works = _texts(task), _objects(task, *kinds)
    paths = [path for path in texts if path in targets.values()]
    if reading.options.text_column or not paths:
        paths = [_text_key(reading, where, task)]

    def lies_in(result: dict[str, Any]) -> str:
        path = targets.get(str(result.get("to_name")), "")
        return path if path in texts else paths[0]

    done = [each for each in works if not each.get("was_cancelled")]
    for each in (each for each in works if each.get("was_cancelled")):
        reading.note("Skipped annotation, left out", where, "", len(_objects(each, "result")))
    if not done and (guesses := _objects(task, _PREDICTIONS, "drafts")):
        lost = len(_objects(guesses[0], "result"))
        reading.note(UNACCEPTED, where, "", lost)
    for path in paths:
        bare = _bare(reading, where, task, path)
        if len(paths) > 1:
            bare.id = f"{bare.id or where}, {path}"
            bare.fields.pop("document", None)
        for each in done:
            marks = _marks(reading, bare, each, lies_in, path == paths[0])
            yield replace(bare, marks=marks, provenance=_provenance(each, f"{where} {path}"))
        if not done:
            yield bare


def _kinds(reading: Reading, tasks: list[Any]) -> Kinds:
    """Predictions are read on request, or from a file that one of our models wrote."""
    versions = {str(x.get("model_version")) for task in tasks for x in _objects(task, _PREDICTIONS)}
    is_ours = versions == {_OUR_VERSION} and not any(
        key_among(task, _ANNOTATIONS) for task in tasks if isinstance(task, dict)
    )
    if not is_ours and reading.options.layer != _PREDICTIONS:
        return _ANNOTATIONS
    reading.note("A model's predictions were read, which nobody has checked", None)
    return (_PREDICTIONS,)


def read(reading: Reading) -> Iterator[Marked]:
    if reading.wants_labels:
        tasks = list(records(reading))
        kinds = _kinds(reading, [task for _, task in tasks])
        targets = _targets(reading, tasks, kinds)
        for where, task in tasks:
            yield from _versions(reading, where, task, targets, kinds)
        return
    for where, task in records(reading):
        path = _text_key(reading, where, task)
        bare = _bare(reading, where, task, path)
        if rest := {each: task[each] for each in task if each not in ("data", *_LABELS)}:
            bare.fields[TASK_KEY] = rest
        yield bare


def bare_task(document: Document) -> dict[str, Any]:
    key, _ = key_and_value_at(document.fields, document.text_field)
    data = (
        with_leaves({**document.fields}, {key: document.text})
        if key
        else {**document.fields, document.text_field: document.text}
    )
    data.pop(NO_TEXT, None)
    rest = data.pop(TASK_KEY, None)
    return (rest if isinstance(rest, dict) else {}) | {"data": data}


def _tasks(documents: Iterable[Document], output: Output) -> Iterator[dict[str, Any]]:
    for number, document in enumerate(documents):
        task = bare_task(document)
        is_named_text = task["data"].setdefault("text", document.text) == document.text
        task["data"].setdefault("document", document.id)
        results = [
            {
                "id": f"{number}-{index}",
                "from_name": "label",
                "to_name": "text" if is_named_text else document.text_field,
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
        if output.labelled_by == "people":
            task["annotations"] = [{"result": results, "ground_truth": False}]
        elif output.labelled_by == "a model":
            score = min((span.confidence or 0.0 for span in document.spans), default=1.0)
            guess = {"result": results, "score": round(score, 4), "model_version": _OUR_VERSION}
            task[_PREDICTIONS] = [guess]
        yield task


def _write_back(stream: IO[bytes], edited: Iterable[Edited], *_: object) -> None:
    write_json_list(stream, (bare_task(each.applied()) for each in edited))


FORMAT = Format(
    name="label-studio",
    title="Label Studio JSON",
    resembles=recognises,
    read=read,
    write=lambda stream, documents, output: write_json_list(stream, _tasks(documents, output)),
    suffixes=(".json",),
    nests=True,
    holds_fields=True,
    write_back=_write_back,
)
