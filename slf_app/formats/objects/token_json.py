"""Records with a list of tokens: with a list of tags, as Hugging Face datasets have, or with spans
by the numbers of their first and last tokens, as GLiNER has."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import IO, Any

from slf_app.documents import limits
from slf_app.documents.corpus import Document, Sentence
from slf_app.errors import quote
from slf_app.formats.building.tagged import FURTHER_LAYER, UNKNOWN_TAG, layer_spans
from slf_app.formats.columns.conll import tagged_sentences
from slf_app.formats.format import Documents, Format, Output, Records, token_ranges, written_anew
from slf_app.formats.objects.fields import first_of, holds_spans, id_of, key_among, read_marks
from slf_app.formats.objects.json_files import (
    first_objects,
    records,
    write_json_lines,
    write_json_list,
)
from slf_app.formats.records import Reading, Tagged, TaggedSentence
from slf_app.formats.source import Where
from slf_app.tokens.schemes import OUTSIDE, TokenRange, parse_tag

Labelling = tuple[list[str] | None, list[TokenRange]]
"""A record's tags, or None if nobody labelled it, and the spans that it lists."""
TagReader = Callable[[Reading, Where, dict[str, Any], list[str]], Labelling]

_GLINER_TOKENS = "tokenized_text"
_TOKEN_KEYS = ("tokens", "words", "token", "sentence", "text")
_TAG_KEYS = ("ner_tags", "ner", "tags", "labels", "label", "ner_labels", "pos_tags", "upos", "pos")
_GRAMMAR = re.compile(r"(?i)chunk|(\b|_)[ux]?pos(\b|_)")
_DOCUMENT_KEYS = ("document", "document_id", "doc_id")
_NAME_KEYS = ("tag_names", "label_names", "names", "ner_tags_names")


def token_key(reading: Reading, record: Any, names: tuple[str, ...] = _TOKEN_KEYS) -> str | None:
    choice = reading.options.token_column
    key = isinstance(record, dict) and key_among(record, (choice,) if choice else names, list)
    return key if key and not any(isinstance(each, dict | list) for each in record[key]) else None


def recognises(reading: Reading) -> bool:
    def fits(record: dict[str, Any]) -> bool:
        has_tags = key_among(record, _TAG_KEYS, list)
        has_spans = any(holds_spans(record.get(name)) for name in ("spans", "entities", "label"))
        has_offsets = key_among(record, ("text", "full_text"), str) and (has_spans or not has_tags)
        return bool(token_key(reading, record)) and not has_offsets

    return not reading.options.text_column and any(map(fits, first_objects(reading)))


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


def _tag_key(reading: Reading, record: dict[str, Any]) -> str | None:
    """In a record that we wrote, our tags come after any that the input had."""
    ours = [key for key in record if key in ("ner_tags", "tags") and "document" in record]
    choice = reading.options.tag_column or reading.options.layer
    return choice or key_among(record, (*ours[-1:], *_TAG_KEYS), list)


def _layer_keys(reading: Reading, record: dict[str, Any], count: int) -> list[str]:
    """The lists with tags of spans, beside the one that is read anyway."""
    options, main = reading.options, _tag_key(reading, record)
    if options.tag_column or options.layer or options.task == "tokens":
        return []
    is_ours = main == "ner_tags" and "document" in record
    taken = {main, token_key(reading, record), *options.attribute_columns}
    return [
        key
        for key, tags in record.items()
        if key not in taken
        and isinstance(tags, list)
        and len(tags) == count > 0
        and (key.startswith("ner_tags_") if is_ours else not _GRAMMAR.search(key))
        and all(
            isinstance(tag, str) and (tag == UNKNOWN_TAG or parse_tag(tag).role) for tag in tags
        )
    ]


def _tags(reading: Reading, where: Where, record: dict[str, Any], tokens: list[str]) -> Labelling:
    key, tags = _tag_key(reading, record), None
    if key:
        tags = _values(reading, where, record, key, len(tokens))
        if (listed := key_among(record, _NAME_KEYS, list)) and not reading.options.tag_names:
            names = {str(number): str(name) for number, name in enumerate(record[listed])}
            tags = [names.get(tag, tag) for tag in tags]
    layers = {name: record[name] for name in _layer_keys(reading, record, len(tokens))}
    if layers and reading.options.nested:
        if tags is None or _GRAMMAR.search(key or ""):
            tags = [OUTSIDE] * len(tokens)
        return tags, [span for each in layers.items() for span in layer_spans(*each)]
    for name in layers if key else ():
        if lost := len(layer_spans(name, layers[name])):
            reading.note(FURTHER_LAYER, where, quote(name), lost)
    return tags, []


def _without_tags(reading: Reading, record: dict[str, Any], count: int) -> dict[str, Any]:
    """Tags that were read as the labels would go stale beside them."""
    if not reading.wants_labels:
        return record
    read = (_tag_key(reading, record) or "").lower()
    layers = _layer_keys(reading, record, count) if reading.options.nested else ()
    return {key: record[key] for key in record if key.lower() != read and key not in layers}


def _sentence(
    reading: Reading, where: Where, record: dict[str, Any], key: str, tags_of: TagReader
) -> TaggedSentence:
    count = len(record[key])
    tokens = _values(reading, where, record, key, count)
    tags, spans = tags_of(reading, where, record, tokens) if reading.wants_labels else (None, [])
    return TaggedSentence(
        tokens,
        tags,
        [where] * count,
        {
            name.lower(): [each or "_" for each in _values(reading, where, record, name, count)]
            for name in reading.options.attribute_columns
        },
        fields=_without_tags(reading, record, count),
        spans=spans,
    )


def tokenised_records(
    reading: Reading, names: tuple[str, ...], tags_of: TagReader
) -> Iterator[Tagged]:
    """Neighbours that name one document are its sentences. Any other record is a document."""
    document, group, size = Tagged(reading.source, None, []), None, 0
    for where, record in records(reading):
        key = token_key(reading, record, names)
        if key is None:
            message = f'the record has no list "{names[0]}". Name the list with --token-column.'
            raise reading.source.error(where, message)
        before, group = group, first_of(record, *_DOCUMENT_KEYS)
        name = id_of(reading, where, record, (*_DOCUMENT_KEYS, "id"))
        is_long = size > limits.PART_TOKENS and not reading.wants_labels
        if group is None or group != before or name != document.id or is_long:
            yield document
            document, size = Tagged(reading.source, name, []), 0
        document.sentences.append(_sentence(reading, where, record, key, tags_of))
        size += len(record[key])
    yield document


def read(reading: Reading) -> Iterator[Tagged]:
    return tokenised_records(reading, _TOKEN_KEYS, _tags)


def other_fields(document: Document, sentence: Sentence) -> dict[str, Any]:
    """What a sentence's record keeps: the record that it came in, or its document's fields."""
    fields = sentence.fields
    if fields is None:
        fields = {key: each for key, each in document.fields.items() if key != document.text_field}
    return dict(fields) | {"document": fields.get("document", document.id)}


def _unknown_tokens(sentence: Sentence, unknown: list[tuple[int, int]]) -> Iterator[int]:
    first = bisect_right(unknown, sentence.start, key=lambda part: part[1])
    for part in takewhile(lambda part: part[0] < sentence.end, unknown[first:]):
        yield from range(*sentence.token_range(*part))


def records_of(documents: Documents, output: Output) -> Records:
    key = "ner_tags" if output.task == "spans" else "tags"
    keys = [key, *(f"{key}_{layer}" for layer in range(2, output.layers + 1))]
    for document in documents:
        unknown = [] if output.keep_partial else document.unknown()
        sentences = zip(tagged_sentences(document, output), document.by_sentence(), strict=True)
        for (sentence, layers), spans in sentences:
            for at in _unknown_tokens(sentence, unknown):
                for tags in layers if layers[0][at] in (OUTSIDE, "_") else ():
                    tags[at] = UNKNOWN_TAG if tags[at] in (OUTSIDE, "_") else tags[at]
            fields = other_fields(document, sentence)
            record = {name: fields[name] for name in fields if name not in (*keys, "token_spans")}
            record |= {"tokens": sentence.tokens} | dict(zip(keys, layers, strict=True))
            if scored := [
                {"start": first, "end": last, "label": label, "confidence": round(confidence, 4)}
                for start, end, label, confidence in spans
                if confidence is not None
                for first, last in [sentence.token_range(start, end)]
            ]:
                record["token_spans"] = scored
            yield record


def _write(stream: IO[bytes], documents: Documents, output: Output) -> None:
    write_json_lines(stream, records_of(documents, output))


FORMAT = Format(
    name="huggingface",
    title="Records with tokens and tags (Hugging Face)",
    resembles=recognises,
    read=read,
    write=_write,
    written_title="JSON Lines with tokens and tags (Hugging Face)",
    suffixes=(".jsonl",),
    only_for_tokens=(".jsonl",),
    holds_unknown=True,
    holds_fields=True,
    needs_tokens=True,
    has_tags=True,
    write_back=written_anew(_write),
)


def _is_from_gliner(reading: Reading) -> bool:
    return any(
        isinstance(each.get(_GLINER_TOKENS), list) and "ner_tags" not in each
        for each in first_objects(reading)
    )


def _gliner_tags(
    reading: Reading, where: Where, record: dict[str, Any], tokens: list[str]
) -> Labelling:
    if not isinstance(record.get("ner"), list):
        return None, []
    spans = []
    for listed in record["ner"]:
        for (first, last, label, _), *_ in read_marks(reading, where, listed):
            if not 0 <= first <= last < len(tokens):
                raise reading.source.error(
                    where,
                    f"the span {quote(listed)} lies outside the record's {len(tokens)} tokens. "
                    "Give the numbers of its first and its last token, from 0.",
                )
            spans.append((first, last + 1, label))
    return [OUTSIDE] * len(tokens), spans


def _gliner_records(documents: Documents) -> Records:
    for document in documents:
        for sentence, spans in token_ranges(document):
            fields = other_fields(document, sentence)
            fields.pop("ner_tags", None)
            listed = [[first, last - 1, label] for first, last, label in spans]
            yield fields | {_GLINER_TOKENS: sentence.tokens, "ner": listed}


def _write_gliner(stream: IO[bytes], documents: Documents, _: Output) -> None:
    write_json_list(stream, _gliner_records(documents))


GLINER = Format(
    name="gliner",
    title="GLiNER JSON",
    resembles=_is_from_gliner,
    read=lambda reading: tokenised_records(reading, (_GLINER_TOKENS,), _gliner_tags),
    write=_write_gliner,
    suffixes=(".json",),
    nests=True,
    holds_fields=True,
    needs_tokens=True,
    write_back=written_anew(_write_gliner),
)
