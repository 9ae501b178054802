"""GLiNER's JSON: tokens, and spans by the numbers of their first and last tokens."""

from collections.abc import Iterable, Iterator
from typing import Any

from slf_app.documents.corpus import Document, TokenSpan
from slf_app.errors import quote
from slf_app.formats.building.tagged import flat_tags
from slf_app.formats.objects.fields import first_objects
from slf_app.formats.objects.span_lists import read_marks
from slf_app.formats.objects.token_json import other_fields, tokenised_records
from slf_app.formats.records import Format, Reading, Tagged, Where

_TOKENS = "tokenized_text"


def recognises(reading: Reading) -> bool:
    return any(
        isinstance(each.get(_TOKENS), list) and "ner_tags" not in each
        for each in first_objects(reading)
    )


def _tags(
    reading: Reading, where: Where, record: dict[str, Any], tokens: list[str]
) -> list[str] | None:
    if not isinstance(record.get("ner"), list):
        return None
    spans = []
    for listed in record["ner"]:
        for first, last, label, *_ in read_marks(reading, where, listed):
            if not 0 <= first <= last < len(tokens):
                raise reading.source.error(
                    where,
                    f"the span {quote(listed)} lies outside the record's {len(tokens)} tokens. "
                    "Give the numbers of its first and its last token, from 0.",
                )
            spans.append(TokenSpan(first, last + 1, label))
    return flat_tags(reading, spans, tokens, [where] * len(tokens))


def read(reading: Reading) -> Iterator[Tagged]:
    return tokenised_records(reading, (_TOKENS,), _tags)


def records_of(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    for document in documents:
        for sentence in document.sentences:
            spans = [[each.start, each.end - 1, each.label] for each in sentence.spans]
            fields = other_fields(document, sentence)
            fields.pop("ner_tags", None)
            yield fields | {_TOKENS: sentence.tokens, "ner": spans}


FORMAT = Format("GLiNER JSON", recognises, read)
