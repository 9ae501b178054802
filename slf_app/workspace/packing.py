"""Corpora and lists as compressed JSON, for the database."""

import json
import zlib
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from slf_app.compute.garbage import collection_paused
from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan
from slf_app.errors import InputError
from slf_app.raw.shards import digest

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


def sentence_to_json(sentence: Sentence) -> list[Any]:
    return [
        sentence.tokens,
        sentence.starts,
        [span[:3] for span in sentence.spans],
        sentence.columns,
    ]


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
    return Sentence(
        tuple(tokens), tuple(starts), tuple(TokenSpan(*span) for span in spans), columns
    )


def _packed(corpus: Corpus, with_fields: bool) -> bytes:
    documents = [
        [each.id, each.text, list(map(sentence_to_json, each.sentences))]
        + (
            [each.fields, each.text_field]
            if with_fields and (each.fields or each.text_field != "text")
            else []
        )
        for each in corpus.documents
    ]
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
) -> Document:
    unpacked = tuple(map(json_to_sentence, sentences))
    return Document.of_sentences(name, text, unpacked, fields=fields or {}, text_field=text_field)


@collection_paused()
def unpack_corpus(blob: bytes) -> Corpus:
    value = unpack(blob)
    documents = tuple(_json_to_document(*each) for each in value["documents"])
    return Corpus(documents, value["task"], value["tokenised"])
