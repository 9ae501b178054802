"""Documents as the rows of a table: a token a row, a text a row, or a span a row."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

from slf_app.documents.corpus import Document, Task
from slf_app.formats.columns.conll import written_tags
from slf_app.formats.objects.json_files import to_json
from slf_app.formats.records import KEPT
from slf_app.formats.spool import Spool

Rows = Iterator[Iterable[Any]]
"""The header first."""

TOKEN_HEADER = ["document", "sentence", "token", "tag"]


def _token_columns(documents: Iterable[Document], task: Task, scheme: str) -> Iterator[dict]:
    """For each sentence, our own columns and then those of the table that it came in."""
    placed = ((each.id, sentence) for each in documents for sentence in each.sentences)
    for number, (name, sentence) in enumerate(placed, 1):
        count = len(sentence.tokens)
        tags = written_tags(sentence.spans, count, task, scheme)
        own = ([name] * count, [number] * count, sentence.tokens, tags)
        columns = dict(zip(TOKEN_HEADER, own, strict=True))
        for key, cells in sentence.columns.items():
            if key.startswith(KEPT):
                title = key.removeprefix(KEPT)
                columns[f"{title} (input)" if title in TOKEN_HEADER else title] = cells
        yield columns


def token_rows(documents: Iterable[Document], task: Task, scheme: str) -> Rows:
    with closing(Spool(_token_columns(documents, task, scheme))) as spool:
        header = list(spool.columns) or TOKEN_HEADER
        yield header
        for columns in chain.from_iterable(spool.batches()):
            yield from zip(*(columns.get(name, repeat("")) for name in header), strict=False)


def _cell(value: Any) -> Any:
    if isinstance(value, date | Decimal):
        return str(value)
    return value if isinstance(value, str | int | float | None) else to_json(value)


def record_rows(records: Iterable[dict[str, Any]], last: Iterable[str] = ()) -> Rows:
    with closing(Spool(records)) as spool:
        header = sorted(spool.columns, key=set(last).__contains__)
        yield header
        for record in chain.from_iterable(spool.batches()):
            yield [_cell(record.get(name)) for name in header]


def span_rows(documents: Iterable[Document]) -> Rows:
    """A report to read: it leaves out the sentences without spans."""
    yield ["document", "start", "end", "span", "label", "confidence", "context"]
    for document in documents:
        for sentence in document.sentences:
            context = document.text[sentence.start : sentence.end]
            for start, end, label, confidence in sentence.character_spans():
                score = "" if confidence is None else round(confidence, 4)
                yield document.id, start, end, document.text[start:end], label, score, context
