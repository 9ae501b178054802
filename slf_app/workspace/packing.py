"""Corpora and lists as compressed JSON, for the database."""

import json
import zlib
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch, in_order
from slf_app.errors import InputError
from slf_app.raw.shards import digest
from slf_app.tokens.cutting import with_sentences

M = TypeVar("M", bound=BaseModel)
_DAMAGED = "A record in the workspace is damaged. Restore the workspace from a copy."
_LARGEST_BYTES = 2_000_000_000


def parsed(kind: type[M], text: str) -> M:
    """A name that is no longer known, such as that of a retired option, hides no record."""
    try:
        return kind.model_validate_json(text, extra="ignore")
    except ValidationError:
        raise InputError(_DAMAGED) from None


def pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def unpack(blob: bytes) -> Any:
    try:
        return json.loads(zlib.decompressobj().decompress(blob, _LARGEST_BYTES))
    except (zlib.error, ValueError, TypeError):
        raise InputError(_DAMAGED) from None


def sentence_to_json(sentence: Sentence, spans: Sequence[Any] = ()) -> list[Any]:
    return [sentence.tokens, sentence.starts, spans, sentence.columns]


def json_to_sentence(value: list[Any]) -> Sentence:
    tokens, starts, spans, columns = value
    in_range = all(0 <= start < end <= len(tokens) for start, end, _ in spans)
    if not (
        in_range
        and tokens
        and all(len(each) == len(tokens) for each in (starts, *columns.values()))
    ):
        raise InputError(_DAMAGED)
    columns = {name: tuple(values) for name, values in columns.items()}
    return Sentence(tuple(tokens), tuple(starts), columns=columns)


def _document_to_json(document: Document, with_fields: bool) -> list[Any]:
    """A span over whole tokens of one sentence is stored with that sentence, and what follows the
    sentences only where it is needed. So all that earlier versions could hold keeps its bytes."""
    loose, sentences = dict.fromkeys(each[:3] for each in document.spans), []
    for sentence, spans in zip(document.sentences, document.by_sentence(), strict=True):
        held = []
        for start, end, label, _ in spans:
            first, last = sentence.token_range(start, end)
            if first < last and sentence.span(first, last, label)[:2] == (start, end):
                held.append((first, last, label))
                loose.pop((start, end, label), None)
        sentences.append(sentence_to_json(sentence, held))
    fields = [document.fields, document.text_field] if with_fields else [{}, "text"]
    rest: list[Any] = [] if fields == [{}, "text"] else fields
    if loose or document.annotated != EVERYWHERE:
        annotated = [
            (start, end, None if labels is None else sorted(labels))
            for start, end, labels in document.annotated
        ]
        rest = [*fields, list(loose), annotated]
    return [document.id, document.text, sentences, *rest]


def _packed(corpus: Corpus, with_fields: bool) -> bytes:
    documents = [_document_to_json(each, with_fields) for each in with_sentences(corpus).documents]
    return pack({"task": corpus.task, "tokenised": corpus.tokenised, "documents": documents})


@collection_paused()
def pack_corpus(corpus: Corpus) -> bytes:
    return _packed(corpus, with_fields=True)


@collection_paused()
def corpus_digest(corpus: Corpus) -> str:
    """Runs with the same digest were scored on the same sentences. It is part of the format, and
    so leaves out the documents' other fields, which version 1 did not keep."""
    return digest(_packed(corpus, with_fields=False))


def _json_to_document(
    name: str,
    text: str,
    sentences: list[Any],
    fields: dict[str, Any] | None = None,
    text_field: str = "text",
    loose: Sequence[Any] = (),
    annotated: Sequence[Any] = EVERYWHERE,
) -> Document:
    cut = tuple(map(json_to_sentence, sentences))
    held = (s.span(*span) for s, value in zip(cut, sentences, strict=True) for span in value[2])
    return Document(
        name,
        text,
        in_order([*held, *(CharacterSpan(*each) for each in loose)]),
        annotated=tuple(
            Stretch(start, end, None if labels is None else frozenset(labels))
            for start, end, labels in annotated
        ),
        cut=cut,
        fields=fields or {},
        text_field=text_field,
    )


@collection_paused()
def unpack_corpus(blob: bytes) -> Corpus:
    value = unpack(blob)
    documents = tuple(_json_to_document(*each) for each in value["documents"])
    return Corpus(documents, value["task"], value["tokenised"])
