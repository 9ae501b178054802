"""Reading text alone, a block at a time, so that memory does not grow with the input."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document
from slf_app.errors import InputError
from slf_app.formats import text
from slf_app.formats.alterations import (
    SKIPPED,
    Alteration,
    SpanOrigins,
    logging_omissions,
    noting_hidden,
    omissions_log,
)
from slf_app.formats.building.tagged import tagged_to_corpus
from slf_app.formats.format import Format, kept_fields
from slf_app.formats.objects.paths import FieldChoice, general_path, leaves, looks_like_text
from slf_app.formats.records import NO_TEXT, SHEET, Marked, Reading, Tagged
from slf_app.formats.registry import format_of
from slf_app.formats.source import Source, empty_error, sources_of
from slf_app.formats.standoff.brat import has_spans
from slf_app.formats.standoff.inception import project_files
from slf_app.options.reading import AS_FOUND, ReadOptions

_AS_SPANS = ReadOptions(task="spans")
_TOKEN_CHARS = 6
_FIELD_CHARS = 20
_SURVEYED_CHARS = 20_000_000
_MOST_FIELDS = 1000  # past these, only those with text are listed


class Destination(NamedTuple):
    """Where a block that is being rewritten will go."""

    name: str = ""
    has_ids: bool = False
    """Whether a text that has no record gets one there, with its id."""
    has_layout: bool = False


@dataclass(frozen=True)
class Block:
    """Some of the input, without labels: either texts, or sentences that come tokenised."""

    ids: list[str]
    texts: list[str]
    tokenised: Corpus | None
    share_read: float
    fields: list[dict[str, Any]]
    text_fields: list[str]
    continues: list[bool]
    """For each document, whether it is of one piece with the one before it."""
    format: Format
    source: Source
    """With `format`, where its first document came from."""
    destination: Destination = field(default_factory=Destination)

    @property
    def has_fields(self) -> bool:
        """Whether it is made of records or rows, and not of text alone."""
        return any(self.fields) or (self.tokenised is not None and self.format.holds_fields)

    @property
    def documents(self) -> Sequence[Document]:
        """As they were read: only given tokens are cut."""
        if self.tokenised:
            return self.tokenised.documents
        return self.with_fields(map(Document, self.ids, self.texts))

    def with_fields(self, documents: Iterable[Document]) -> list[Document]:
        """The documents that were made of its texts, each with the rest of its record."""
        return [
            replace(document, fields=fields, text_field=key) if fields else document
            for document, fields, key in zip(documents, self.fields, self.text_fields, strict=True)
        ]


def _block(documents: list[Tagged | Marked], its_format: Format, first: int, share: float) -> Block:
    source = documents[0].source
    if tagged := [each for each in documents if isinstance(each, Tagged)]:
        corpus = tagged_to_corpus(tagged, _AS_SPANS, [], SpanOrigins(), first)
        return Block(
            [], [], corpus, share, [], [], [False] * len(corpus.documents), its_format, source
        )
    marked = [each for each in documents if isinstance(each, Marked)]
    return Block(
        [each.id or str(number) for number, each in enumerate(marked, first)],
        [each.text for each in marked],
        None,
        share,
        [each.fields for each in marked],
        [each.text_field for each in marked],
        [each.continues for each in marked],
        its_format,
        source,
    )


def _size(document: Tagged | Marked, writes_back: bool) -> int:
    """In characters of text that take as much memory. Nothing is kept of a document of size 0."""
    if isinstance(document, Tagged):
        return sum(_TOKEN_CHARS * len(row.tokens) for row in document.sentences)
    if writes_back:
        values = leaves(document.fields) if document.text_field == NO_TEXT else ()
        size = len(document.text) + sum(len(each) for _, each in values if isinstance(each, str))
        return size + _FIELD_CHARS * (1 + len(document.fields))
    return 0 if document.text.isspace() else len(document.text)


def _read_or_skipped(reading: Reading) -> Iterator[tuple[Tagged | Marked, Format]]:
    """A file that fails after some of it has been passed on cannot be skipped any more."""
    source, has_begun = reading.source, False
    try:
        found = text.FORMAT if source.is_blank else format_of(reading)
        for document in found.read(reading):
            has_begun = True
            yield document, found
    except InputError as error:
        if has_begun or len(source.siblings) < 2:
            raise
        if not reading.options.skip_unreadable:
            raise InputError(f"{error} To go on without it, add --skip-unreadable.") from None
        reading.omit(SKIPPED, None, str(error).removeprefix(source.name).lstrip(":, "))


def _documents(readings: list[Reading]) -> Iterator[tuple[Tagged | Marked, Format, float]]:
    """Each with its format, and the share of the input that has been read."""
    total, done = sum(each.source.size for each in readings) or 1, 0
    for reading in readings:
        source = reading.source
        for document, found in _read_or_skipped(reading):
            yield document, found, (done + source.share_read * source.size) / total
        done += source.size
        source.forget()


def blocks_of(readings: list[Reading], chars: float) -> Iterator[Block]:
    """Blocks of about so many characters."""
    pending, first_format, length, number = list[Tagged | Marked](), text.FORMAT, 0, 1
    for document, its_format, share in _documents(readings):
        if not (size := _size(document, readings[0].writes_back)):
            continue
        if pending and (length >= chars or type(document) is not type(pending[0])):
            yield (block := _block(pending, first_format, number, share))
            number += len(block.continues)
            pending, length = [], 0
        first_format = first_format if pending else its_format
        pending.append(document)
        length += size
    if pending:
        yield _block(pending, first_format, number, 1.0)


def readings_of(
    path: Path, options: ReadOptions, writes_back: bool, chosen: FieldChoice | None = None
) -> list[Reading]:
    """The files to read for their text. A project has each text once, whoever worked on it."""
    found = project_files(sources_of(path, options.encoding, noting_hidden(omissions_log())))
    sources = {each.document or each.name: each for each in found}.values()
    if all(each.is_blank for each in sources):
        raise empty_error(path)
    # An empty note is a text. An empty table is not, and brat's is read with its spans.
    kept = (
        each
        for each in sources
        if not each.is_blank or (writes_back and each.suffix == ".txt" and not has_spans(each))
    )
    return [
        Reading(
            each,
            options,
            omissions_log(),
            wants_labels=False,
            writes_back=writes_back,
            chosen=chosen,
        )
        for each in kept
    ]


def nothing_read_error(path: Path) -> InputError:
    if skipped := next((each for each in omissions_log() if each.kind == SKIPPED), None):
        return InputError(f"{path.name}: no file can be read. {skipped.place}: {skipped.detail}")
    return empty_error(path)


def _or_refused(path: Path, blocks: Iterator[Block]) -> Iterator[Block]:
    if (first := next(blocks, None)) is None:
        raise nothing_read_error(path)
    yield first
    del first
    yield from blocks


def read_blocks(path: Path, options: ReadOptions = AS_FOUND) -> Iterator[Block]:
    """Raw text, to learn from."""
    readings = readings_of(path, options, writes_back=False)
    return _or_refused(path, blocks_of(readings, 0.95 * text.PART_CHARS))


def blocks_to_tag(
    path: Path, options: ReadOptions = AS_FOUND, chosen: FieldChoice | None = None
) -> Iterator[Block]:
    """Every record, with its other fields, whether or not it has any text."""
    readings = readings_of(path, options, writes_back=True, chosen=chosen)
    return _or_refused(path, blocks_of(readings, limits.TAGGED_CHARS))


def omissions_of(path: Path, options: ReadOptions) -> list[Alteration]:
    """What reading will leave out, known beforehand. Only the start of each file is read."""
    with logging_omissions() as omissions:
        for reading in readings_of(path, options, writes_back=False):
            next(_read_or_skipped(reading), None)
            reading.source.forget()
    return omissions


def text_fields(
    path: Path, options: ReadOptions, chosen: FieldChoice | None = None
) -> dict[str, bool]:
    """The paths of the fields in the first part of the input, and whether each looks like text
    anywhere. The one that is read comes first. There are none where texts stand in no fields."""
    readings = [replace(each, changes=[]) for each in readings_of(path, options, True, chosen)]
    usual, others, room = dict[str, bool](), dict[str, bool](), _SURVEYED_CHARS
    with_fields = [each for each in readings if _may_have_fields(each)]
    for block in blocks_of(with_fields, limits.TAGGED_CHARS):
        for document in block.documents:
            if document.fields and document.text_field != NO_TEXT:
                usual[document.text_field] = True
            for key, value in leaves(kept_fields(document)):
                if key[1:] not in ((), (SHEET,)) and value not in (None, "", [], {}):
                    name = general_path(key[1:])
                    if (is_text := looks_like_text(value)) or len(others) < _MOST_FIELDS:
                        others[name] = is_text or others.get(name, False)
            room -= len(document.text) + _FIELD_CHARS * len(document.fields)
        if room < 0:
            break
    return usual | others | usual


def _may_have_fields(reading: Reading) -> bool:
    """Whoever reads it for its text will say why a file cannot be read."""
    with suppress(InputError):
        found = format_of(reading)
        reading.source.forget()
        return found.has_labels
    return False


def whole_texts(source: Source, options: ReadOptions = AS_FOUND) -> Iterator[str]:
    """To check a written file: all the text of each document, side places too."""
    reading = Reading(source, options, [], wants_labels=False, writes_back=True, whole_file=True)
    for block in blocks_of([reading], inf):
        yield from (each.text for each in block.documents)
