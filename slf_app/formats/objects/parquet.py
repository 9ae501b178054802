"""Parquet, as Hugging Face datasets and pandas write it. Its rows are records like any other."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import IO, Any

from slf_app.documents import limits
from slf_app.formats.format import Documents, Edited, Format, Output, Spool
from slf_app.formats.objects import argilla, span_json, token_json
from slf_app.formats.objects.json_files import to_json
from slf_app.formats.records import Marked, Reading, Tagged
from slf_app.formats.source import Source, Where

_BATCH_ROWS = 500


def is_parquet(source: Source) -> bool:
    # Text may start with the same letters, but not with the page header that follows them.
    return source.suffix in (".parquet", ".pq") or source.first_bytes.startswith(b"PAR1\x15")


def _named(value: Any, feature: Any) -> Any:
    """A value with its numbers named, wherever its feature is a ClassLabel."""
    if isinstance(feature, list) and feature:
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        return [_named(each, feature.get("feature", feature)) for each in value]
    if isinstance(value, dict):
        inner = feature["feature"] if isinstance(feature.get("feature"), dict) else feature
        return {key: _named(each, inner.get(key)) for key, each in value.items()}
    names = feature.get("names")
    if isinstance(names, list) and isinstance(value, int) and 0 <= value < len(names):
        return names[value]
    return value


def _features(metadata: dict[bytes, bytes] | None) -> Any:
    with suppress(ValueError, KeyError, TypeError):
        return json.loads((metadata or {})[b"huggingface"])["info"]["features"]
    return None


def parquet_records(source: Source, name_classes: bool) -> Iterator[tuple[Where, Any]]:
    import pyarrow as pa  # slow to import, and seldom needed
    from pyarrow import parquet

    with source.stream() as stream:
        try:
            file = parquet.ParquetFile(stream, buffer_size=limits.MB, pre_buffer=False)
            features = _features(file.schema_arrow.metadata) if name_classes else None
            done = size = 0
            for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                size += batch.nbytes
                if size > source.limit:
                    raise source.too_large()
                for record in batch.to_pylist():
                    done += 1
                    source.share_read = done / file.metadata.num_rows
                    yield f"row {done}", _named(record, features)
        except (pa.ArrowException, UnicodeError, OverflowError) as error:
            message = f"this Parquet file is damaged ({error}). Download or export it again."
            raise source.error(None, message) from None


def _records(reading: Reading) -> Iterator[tuple[Where, Any]]:
    if not reading.wants_labels:
        return parquet_records(reading.source, name_classes=False)
    # A corpus is stored as JSON.
    found = parquet_records(reading.source, name_classes=not reading.options.tag_names)
    return ((where, json.loads(to_json(record))) for where, record in found)


def _read(reading: Reading) -> Iterable[Tagged | Marked]:
    asked = (reading.options.format or "").lower()
    if is_parquet(reading.source):
        reading = replace(reading, records=partial(_records, reading))
    named = (each for each in FORMAT.contains if each.answers_to(asked))
    tried = (argilla.FORMAT, token_json.GLINER, token_json.FORMAT)
    found = (each for each in tried if each.resembles(reading))
    return (next(named, None) or next(found, span_json.FORMAT)).read(reading)


def _column_type(spool: Spool, name: str) -> Any:
    """None if Parquet has no one type for all the column's values."""
    import pyarrow as pa

    try:
        schemas = [
            pa.schema({name: pa.infer_type([each.get(name) for each in batch])})
            for batch in spool.batches()
        ]
        kind = pa.unify_schemas(schemas, promote_options="permissive").field(name).type
        for batch in spool.batches():
            pa.array([each.get(name) for each in batch], kind)
    except (pa.ArrowException, OverflowError):
        return None
    return None if "struct<>" in str(kind) else kind


def write_records(stream: IO[bytes], records: Iterable[dict[str, Any]]) -> None:
    """A column of mixed values is written as JSON text."""
    import pyarrow as pa
    from pyarrow import parquet

    with closing(Spool(records)) as spool:
        types = {name: _column_type(spool, name) for name in spool.columns}
        mixed = [name for name in types if types[name] is None]
        schema = pa.schema(types | dict.fromkeys(mixed, pa.string()))
        with parquet.ParquetWriter(stream, schema) as writer:
            for batch in spool.batches():
                rows = [
                    each | {name: to_json(each[name]) for name in mixed if name in each}
                    for each in batch
                ]
                writer.write_table(pa.Table.from_pylist(rows, schema))


def _write(stream: IO[bytes], documents: Documents, output: Output) -> None:
    if output.tokenised:
        write_records(stream, token_json.records_of(documents, output))
    else:
        records = (span_json.with_spans(span_json.named_record(each), each) for each in documents)
        write_records(stream, records)


def _write_back(stream: IO[bytes], edited: Iterable[Edited], _: Reading, like: Output) -> None:
    if like.tokenised:
        _write(stream, map(Edited.applied, edited), like)
    else:
        write_records(stream, span_json.edited_records(edited))


FORMAT: Format = Format(
    name="parquet",
    title="Parquet",
    claims=is_parquet,
    read=_read,
    contains=(token_json.FORMAT, token_json.GLINER, argilla.FORMAT, span_json.FORMAT),
    write=_write,
    suffixes=(".parquet",),
    nests=True,
    holds_unknown=True,
    holds_fields=True,
    write_back=_write_back,
    write_records={".parquet": write_records},
)
