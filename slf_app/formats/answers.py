"""Files of a model's answers: text with inline marks, and records that hold an answer."""

import re
from collections.abc import Iterator, Sequence

from slf_app.documents.spans import wording
from slf_app.errors import quote
from slf_app.formats import text
from slf_app.formats.building.offsets import take_placed
from slf_app.formats.building.placing import (
    Quote,
    is_pipeline_output,
    place_answer,
    place_quotes,
    without_marks,
)
from slf_app.formats.format import Format
from slf_app.formats.objects.fields import as_list, first_of
from slf_app.formats.records import Marked, Reading

_ANSWER_NAMES = ("output", "response", "completion", "answer", "entities", "ner", "target")
_OPENS_JSON = re.compile(r"\{\s*\"|\[\s*[\[{]")
_TAG = re.compile(r"</?([^<>\s]+)>")
_JUDGED = 200


def _has_marks(texts: Sequence[str]) -> bool:
    """A stray pair of tags in other text is no annotation."""
    filled = [each for each in texts if each.strip()][:_JUDGED]
    labels = [[quote.label for quote in without_marks(each)[1]] for each in filled]
    are_codes = any(label.isupper() for each in labels for label in each)
    return are_codes or 5 * sum(map(bool, labels)) >= len(filled) > 0


def _take_marks(reading: Reading, documents: Sequence[Marked]) -> None:
    """A tag that lacks its partner stays in the text, which is then not fully labelled."""
    stripped = [without_marks(each.text) for each in documents]
    labels = {each.label for _, quotes in stripped for each in quotes}
    for document, (plain, quotes) in zip(documents, stripped, strict=True):
        lone = [Quote(each[0], each[1]) for each in _TAG.finditer(plain) if each[1] in labels]
        document.text = plain
        take_placed(document, place_quotes(plain, quotes, unplaced=lone), reading.changes)


def _is_an_answer(document: Marked, key: str) -> bool:
    value = document.fields[key]
    if is_pipeline_output(as_list(value) or ()):
        return True
    if not isinstance(value, str):
        return False
    if key.lower() in _ANSWER_NAMES and _OPENS_JSON.search(value):
        return bool(place_answer(document.text, value).document.spans)
    plain, quotes = without_marks(value)
    return bool(quotes) and wording(plain) == wording(document.text)


def _answer_key(reading: Reading, documents: Sequence[Marked]) -> str | None:
    if choice := reading.options.layer or reading.options.tag_column:
        answers = ((each.text, first_of(each.fields, choice)) for each in documents)
        return choice if any(place_answer(*each).document.spans for each in answers) else None
    keys = (key for each in documents[:_JUDGED] for key in each.fields if _is_an_answer(each, key))
    return next(keys, None)


def take_answers(reading: Reading, documents: Sequence[Marked]) -> None:
    """Where no record has a list of spans, the labels may be in a field or in the texts."""
    if any(each.marks is not None for each in documents):
        return
    if key := _answer_key(reading, documents):
        reading.note("A model's answers were read as the labels", None, quote(key))
        for each in documents:
            answer = first_of(each.fields, key)
            each.fields = {x: value for x, value in each.fields.items() if x.lower() != key.lower()}
            is_a_list = isinstance(answer, str) and answer.startswith("[{'")  # as pandas saves it
            found = place_answer(each.text, as_list(answer) if is_a_list else answer)
            if found.is_understood:
                take_placed(each, found, reading.changes)
            else:
                reading.note("Answer that cannot be read", each.where, quote(answer))
    elif _has_marks([each.text for each in documents]):
        reading.note("Inline marks were read as the labels", None)
        _take_marks(reading, documents)


def _read(reading: Reading) -> Iterator[Marked]:
    """Each line is a document, unless a mark runs over a line's end."""
    source, whole = reading.source, reading.source.text()
    documents = [Marked(source, source.name, whole, None)]
    if not any("\n" in each.words for each in without_marks(whole)[1]):
        documents = list(text.read_lines(reading))
    _take_marks(reading, documents)
    return iter(documents)


FORMAT = Format(
    name="inline",
    title="Text with inline marks",
    resembles=lambda reading: reading.wants_labels and _has_marks(reading.source.head_lines),
    read=_read,
    write_back=text.FORMAT.write_back,
)
