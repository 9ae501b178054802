"""Writing documents, each of them whole, and saying what a format has no room for."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO

from slf_app.documents.corpus import Corpus, Document, Task
from slf_app.errors import InputError, quote
from slf_app.files import replacing, replacing_files
from slf_app.formats.alterations import Alteration, nested_span_dropped
from slf_app.formats.blocks import Block
from slf_app.formats.cells import SEPARATORS
from slf_app.formats.columns import conll
from slf_app.formats.format import Documents, Format, in_layers
from slf_app.formats.format import Output as Output
from slf_app.formats.objects import span_json
from slf_app.formats.registry import FORMATS, not_a_format
from slf_app.formats.registry import WRITERS as WRITERS
from slf_app.tokens.cutting import fitted_to_spans, with_sentences

_CUT_AT_ONCE = 2000
_MOST_LAYERS = 16


def _by_name(asked: str) -> Format:
    # As when reading, so that "spacy" is a DocBin before it is JSON.
    answering = (each for each in FORMATS.values() if each.write and each.answers_to(asked))
    if not (found := WRITERS.get(asked) or next(answering, None)):
        raise not_a_format(asked, WRITERS)
    return found


def _by_suffix(path: Path | None, tokenised: bool, came_as: str | None) -> Format:
    """Of the formats with that ending, the one that keeps most of what the input had."""
    if path is None:
        return conll.FORMAT
    if path.is_dir():
        return next(each for each in WRITERS.values() if each.files)
    suffix = path.suffix.lower()
    fitting = [
        each
        for each in WRITERS.values()
        if suffix in each.suffixes and (tokenised or suffix not in each.only_for_tokens)
    ]
    if not fitting:
        raise InputError(
            f"{path}: no format is written as {quote(suffix)}. End the name in .conll, .jsonl, "
            ".json, .csv, .xlsx, .parquet, .spacy or .zip, or name the format with --to."
        )
    return next((each for each in fitting if each.name == came_as), fitting[0])


def output_for(
    path: Path | None, asked: str | None, tokenised: bool, came_as: str | None = None
) -> Output:
    chosen = _by_name(asked) if asked else _by_suffix(path, tokenised, came_as)
    separator = SEPARATORS.get(path.suffix.lower() if path else "", ",")
    return Output(chosen.name, tokenised=tokenised, separator=separator)


def suffix_of(output: Output) -> str:
    usual = WRITERS[output.format].suffix
    by_separator = {separator: suffix for suffix, separator in SEPARATORS.items()}
    return by_separator.get(output.separator, usual) if usual in SEPARATORS else usual


def output_like(block: Block) -> Output:
    """The form in which the input's own records come back, with their spans."""
    tokenised, own = block.tokenised is not None, block.format
    if own.alike:
        return replace(own.alike(block.source, tokenised), labelled_by="a model")
    fallback = conll.FORMAT if tokenised else span_json.FORMAT
    return Output((own if own.write else fallback).name, tokenised=tokenised, labelled_by="a model")


def output_for_block(path: Path | None, asked: str | None, block: Block) -> Output:
    """A table of texts keeps its separator too, where the file's name allows."""
    like = output_like(block)
    output = output_for(path, asked, like.tokenised, like.format)
    output = replace(output, labelled_by=like.labelled_by)
    is_alike = output.format == like.format and like.separator and not like.tokenised
    return like if is_alike and (not path or suffix_of(output) == suffix_of(like)) else output


def capacity_of(output: Output) -> Format:
    """The format that says what this output can hold."""
    chosen = WRITERS[output.format]
    return chosen.contains[0] if chosen.contains and output.tokenised else chosen


def _is_left_out(document: Document, output: Output) -> bool:
    may_be_partial = output.keep_partial or capacity_of(output).holds_unknown
    return not may_be_partial and bool(document.unknown())


def _held(documents: Documents, output: Output, omitted: list[Alteration]) -> Iterator[Document]:
    capacity = capacity_of(output)
    for document in documents:
        if _is_left_out(document, output):
            kind = "Partly annotated document, left out because the format cannot say which parts"
            omitted.append(Alteration(kind, document.id, "", len(document.spans)))
            continue
        if not capacity.nests:
            layers, lost = in_layers(document, output.layers if capacity.has_tags else 1)
            omitted += (nested_span_dropped(document, span, document.id) for span in lost)
            if lost:
                document = document.with_spans(span for each in layers for span in each.spans)
        yield document


def _fitted(document: Document) -> Document:
    """A given cut is left alone, with its columns, unless a span does not lie on its tokens."""
    for sentence, spans in zip(document.cut or (), document.by_sentence(), strict=True):
        for start, end, *_ in spans:
            first, last = sentence.token_range(start, end)
            if first >= last or sentence.span(first, last, "")[:2] != (start, end):
                return fitted_to_spans(document)
    return document


def _prepared(documents: Documents, output: Output, omitted: list[Alteration]) -> Documents:
    held = _held(documents, output, omitted)
    if not capacity_of(output).needs_tokens:
        yield from held
        return
    size = None if isinstance(documents, Sequence) else _CUT_AT_ONCE
    for first in held:
        some = [first] if first.cut is not None else [first, *islice(held, size)]
        yield from map(_fitted, with_sentences(Corpus(tuple(some), output.task)).documents)


def with_layers_for(corpus: Corpus, output: Output) -> Output:
    """With as many layers of tags as its spans need."""
    depths = (len(in_layers(each, _MOST_LAYERS)[0]) for each in corpus.documents)
    return replace(output, layers=max(depths, default=1))


def written_part(corpus: Corpus, output: Output) -> Corpus:
    """What the output will hold of the corpus."""
    held = _held(corpus.documents, replace(output, tokenised=corpus.tokenised), [])
    return replace(corpus, documents=tuple(held))


def documents_left_out(corpus: Corpus, output: Output) -> int:
    """How many are partly annotated, where the format cannot say so. See `keep_partial`."""
    return len(corpus.documents) - len(written_part(corpus, output).documents)


def write_stream(
    stream: IO[bytes], documents: Documents, task: Task, output: Output
) -> list[Alteration]:
    """Returns what was left out, which the caller must report."""
    write, output = WRITERS[output.format].write, replace(output, task=task)
    omitted = list[Alteration]()
    assert write
    write(stream, _prepared(documents, output, omitted), output)
    return omitted


def write_file(
    path: Path, documents: Documents, task: Task, output: Output, *inputs: Path
) -> list[Alteration]:
    """As `write_stream`. In a folder, none of the `inputs` is written over."""
    chosen = WRITERS[output.format]
    if not chosen.files or path.suffix.lower() in chosen.suffixes:
        with replacing(path) as stream:
            return write_stream(stream, documents, task, output)
    omitted = list[Alteration]()
    with replacing_files(path, *inputs) as create:
        for name, content in chosen.files(_prepared(documents, output, omitted)):
            with create(name) as stream:
                stream.write(content.encode())
    return omitted


def corpus_to_bytes(corpus: Corpus, output: Output) -> bytes:
    """The caller must say what is left out: see `written_part`."""
    buffer = io.BytesIO()
    write_stream(buffer, corpus.documents, corpus.task, replace(output, tokenised=corpus.tokenised))
    return buffer.getvalue()
