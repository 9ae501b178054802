"""JSON with a list of tokens and a list of tags in each record, as Hugging Face datasets have."""

from collections.abc import Iterable, Iterator
from typing import Any

from slf_app.documents.corpus import Document, Task, TokenSpan
from slf_app.errors import quote
from slf_app.formats.columns.conll import written_tags
from slf_app.formats.objects.json_records import first_objects, json_line, key_among, records
from slf_app.formats.records import Format, Reading, Tagged, TaggedSentence, Where
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions

_TOKEN_KEYS = ("tokens", "words", "token", "sentence", "text")
_TAG_KEYS = ("ner_tags", "ner", "tags", "labels", "label", "ner_labels", "pos_tags", "upos", "pos")
_NAME_KEYS = ("tag_names", "label_names", "names", "ner_tags_names")


def _token_key(record: dict[str, Any], options: ReadOptions) -> str | None:
    key = key_among(record, (options.token_column,) if options.token_column else _TOKEN_KEYS, list)
    return key if key and not any(isinstance(each, dict | list) for each in record[key]) else None


def recognises(source: Source, options: ReadOptions) -> bool:
    def fits(record: dict[str, Any]) -> bool:
        has_offsets = isinstance(record.get("text"), str) and not key_among(record, _TAG_KEYS, list)
        return bool(_token_key(record, options)) and not has_offsets

    return not options.text_column and any(map(fits, first_objects(source)))


def _values(
    reading: Reading, where: Where, record: dict[str, Any], name: str, count: int
) -> list[str]:
    key = key_among(record, (name,), list)
    if key is None:
        lists = ", ".join(key for key, value in record.items() if isinstance(value, list))
        raise reading.source.error(where, f"there is no list {quote(name)}. Choose from: {lists}.")
    if len(record[key]) != count or any(isinstance(each, dict | list) for each in record[key]):
        raise reading.source.error(
            where,
            f"{quote(key)} has {len(record[key])} values for {count} tokens. "
            "Give each token exactly one tag.",
        )
    return ["" if each is None else str(each).strip() for each in record[key]]


def _tags(reading: Reading, where: Where, record: dict[str, Any], count: int) -> list[str] | None:
    key = reading.options.tag_column or key_among(record, _TAG_KEYS, list)
    if not reading.wants_labels or not key:
        return None
    tags = _values(reading, where, record, key, count)
    if (listed := key_among(record, _NAME_KEYS, list)) and not reading.options.tag_names:
        names = {str(number): str(name) for number, name in enumerate(record[listed])}
        return [names.get(tag, tag) for tag in tags]
    return tags


def read(reading: Reading) -> Iterator[Tagged]:
    document = Tagged(reading.source, None, [])
    for where, record in records(reading.source):
        key = _token_key(record, reading.options) if isinstance(record, dict) else None
        if key is None:
            message = 'the record has no list of "tokens". Name the list with --token-column.'
            raise reading.source.error(where, message)
        count = len(record[key])
        sentence = TaggedSentence(
            _values(reading, where, record, key, count),
            _tags(reading, where, record, count),
            [where] * count,
            {
                name.lower(): _values(reading, where, record, name, count)
                for name in reading.options.attribute_columns
            },
        )
        name = next(
            (record[key] for key in ("document", "document_id", "doc_id") if key in record), None
        )
        name = None if name is None else str(name)
        if name is None or name != document.id:
            yield document
            document = Tagged(reading.source, name, [])
        document.sentences.append(sentence)
    yield document


def _span_record(span: TokenSpan) -> dict[str, object]:
    return {**span._asdict(), "confidence": round(span.confidence or 0, 4)}


def write(documents: Iterable[Document], task: Task, scheme: str, _: bool) -> Iterator[str]:
    key = "ner_tags" if task == "spans" else "tags"
    for document in documents:
        for sentence in document.sentences:
            tags = written_tags(sentence.spans, len(sentence.tokens), task, scheme)
            record = {"document": document.id, "tokens": sentence.tokens, key: tags}
            if scored := [_span_record(s) for s in sentence.spans if s.confidence is not None]:
                record["token_spans"] = scored  # type: ignore[assignment]
            yield json_line(record)


FORMAT = Format("JSON with tokens and tags (Hugging Face)", recognises, read)
