"""What readers yield, whatever the format, and the log of what they had to change."""

import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from typing import Any, ClassVar, NamedTuple

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch
from slf_app.errors import quote
from slf_app.formats.objects.paths import FieldChoice
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import TokenRange

Where = int | str | None
KEPT = "kept:"
"""Before the name of a column that no tagger reads, and that is only written back."""
NO_TEXT = "\0"
"""The text field of a record that has no usual text. It is never written."""
SHEET = "slf_sheet"
"""The field that names a row's sheet, in a workbook that has several."""
CURATION = "CURATION_USER"
"""INCEpTION's name for the version that settles the annotators' differences."""

# The kinds of omission: what a file holds, and neither its text nor its redacted copy does.
SKIPPED = "File that cannot be read, skipped"
UNREAD = "Not read, and left out"
"""What a person would see: a picture, a scanned page, an attachment."""
STRIPPED = "Hidden data removed"
"""What a person would not miss: authors' names, routing headers, scripts."""


class Provenance(NamedTuple):
    """What an export says of how a record's labels were made."""

    annotator: str | None = None
    when: str = ""
    """Sorts in the order of time."""
    settled: bool = False
    partial: bool = False
    """Whether it speaks of some spans only, so that other records of the text add to it."""
    item: str | None = None
    """What the tool calls the text, where that is not the record's id."""
    may_repeat: bool = False
    """Whether the format lets other records hold the same text."""

    @property
    def rank(self) -> tuple[bool, str]:
        return self.settled, self.when


@dataclass
class TaggedSentence:
    tokens: list[str]
    tags: list[str] | None
    places: Sequence[Where]
    """Each token's line."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    text: str | None = None
    """The sentence as first written, where the file has it."""
    fields: dict[str, Any] | None = None
    spans: Sequence[TokenRange] = ()
    """Those that the file gives otherwise than by the tags. They may nest."""


@dataclass
class Tagged:
    """A document that comes as tokens, each with its tag."""

    source: Source
    id: str | None
    sentences: list[TaggedSentence]
    unsplit: bool = False
    """Whether the file says nothing of where sentences end."""
    provenance: ClassVar = Provenance()

    @property
    def place(self) -> str:
        return self.source.name


class FileSpan(NamedTuple):
    """A span as its file gives it, before its offsets have been checked."""

    span: CharacterSpan
    where: Where
    quoted: str | None = None
    """The span's text, where the file repeats it."""
    layer: str = ""

    def words_in(self, text: str) -> str:
        return text[self.span.start : self.span.end]


@dataclass
class Marked:
    """A document that comes as text, with spans by character offsets."""

    source: Source
    id: str | None
    text: str
    marks: list[FileSpan] | None
    """None if nobody has annotated the text, which is not the same as having no spans."""
    where: Where = None
    fields: dict[str, Any] = field(default_factory=dict)
    text_field: str = "text"
    provenance: Provenance = field(default_factory=Provenance)
    exact: bool = False
    """Whether the format leaves no doubt that its offsets count characters."""
    may_be_off: bool = False
    """Whether a model may have made up its offsets, so that its quoted words count for more."""
    lost_bom: bool = False
    """Whether the text's file began with a byte-order mark, which the offsets may count."""
    cut: list[list[tuple[int, int]]] = field(default_factory=list)
    """The bounds of each sentence's tokens, where the file gives them."""
    annotated: tuple[Stretch, ...] = EVERYWHERE
    layers: frozenset[str] | None = None
    """Those that it has been annotated for, where the file says so."""
    continues: bool = False
    """Whether it is of one piece with the text before it, as the parts of a long file are."""

    @property
    def place(self) -> str:
        return self.source.place(self.where)


class SpanRow(NamedTuple):
    """A row of a table of spans, whose text is in another table or file."""

    source: Source
    where: Where
    id: str
    marks: list[FileSpan]


class Alteration(NamedTuple):
    kind: str
    place: str
    detail: str
    lost: int
    """The number of spans that this change drops."""


_omissions: ContextVar[list[Alteration] | None] = ContextVar("omissions", default=None)


@contextmanager
def logging_omissions() -> Iterator[list[Alteration]]:
    """The log of changes for all raw text that is read meanwhile, however deep the call.
    Whoever opens the innermost log reports it."""
    token = _omissions.set(log := list[Alteration]())
    try:
        yield log
    finally:
        _omissions.reset(token)


def omissions_log() -> list[Alteration]:
    log = _omissions.get()
    return [] if log is None else log


@dataclass
class Reading:
    """One file being read."""

    source: Source
    options: ReadOptions
    changes: list[Alteration]
    wants_labels: bool = True
    writes_back: bool = False
    """Whether every record and cell is wanted again in the output, an empty one too."""
    span_rows: list[SpanRow] = field(default_factory=list)
    records: Callable[[], Iterator[tuple[Where, Any]]] | None = None
    """Its records, where the file holds them otherwise than as JSON."""
    whole_file: bool = False
    """Whether the file will be given back as it is laid out. Its text then goes on, after the
    body, with the places that a reader does not see, such as links' targets and properties."""
    chosen: FieldChoice | None = None
    """If fields are chosen, a record is read whether or not it has a usual text."""

    def omit(self, kind: str, where: Where, what: str) -> None:
        if kind != STRIPPED or self.whole_file:
            self.changes.append(Alteration(kind, self.source.place(where), what, 0))

    def note(self, kind: str, where: Where, detail: str = "", lost: int = 0) -> None:
        if self.wants_labels:
            self.changes.append(Alteration(kind, self.source.place(where), detail, lost))


def count_changes(changes: Iterable[Alteration]) -> list[tuple[str, int, int]]:
    """Each kind of change, with how often it was made and the spans that it dropped."""
    made: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for change in changes:
        made[change.kind] += 1
        lost[change.kind] += change.lost
    return [(kind, count, lost[kind]) for kind, count in made.items()]


_BATCH = 2000


def listed_changes(changes: Sequence[Alteration], examples: int | None = 5) -> Iterator[str]:
    """Kind by kind, with the first places or with all of them."""
    for kind, count, lost in count_changes(changes):
        yield f"{kind}: {count:,}" + (f" ({lost:,} span{'s' * (lost > 1)} lost)" if lost else "")
        listed = [change for change in changes if change.kind == kind][:examples]
        yield from (f"  {each.place}: {each.detail}".rstrip(": ") for each in listed)
        if count > len(listed):
            yield f"  and {count - len(listed):,} more; --all-changes lists them"


def omissions_in_words(log: Sequence[Alteration]) -> Iterator[str]:
    """Every place that was left out is named. Hidden data is only summed up."""
    omissions = dict.fromkeys(log)  # a file may have been read twice
    yield from listed_changes([each for each in omissions if each.kind != STRIPPED], None)
    if stripped := dict.fromkeys(each.detail for each in omissions if each.kind == STRIPPED):
        yield f"{STRIPPED}: {', '.join(stripped)}."


class Places:
    """Where spans came from, so as to report one that is dropped for an overlap."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, int, int], dict[str, str]] = {}

    def attach(
        self, document: Document, source: Source, found: dict[CharacterSpan, Where]
    ) -> Document:
        """Spans of the same characters keep the file's order, since the first of them wins."""
        spans = tuple(sorted(found, key=lambda span: (span.start, -span.end)))
        if any(before.end > after.start for before, after in pairwise(spans)):
            for (start, end, label, _), where in found.items():
                self._places.setdefault((document.id, start, end), {})[label] = source.place(where)
        return replace(document, spans=spans, file=source.name)

    def _of(self, document: Document, span: CharacterSpan) -> str:
        by_label = self._places.get((document.id, span.start, span.end), {"": document.id})
        return by_label.get(span.label) or list(by_label.values())[-1]  # it has been renamed

    def flattened(self, corpus: Corpus) -> tuple[Corpus, list[Alteration]]:
        flat, lost = corpus.flattened()
        return flat, [nested_span_dropped(*each, self._of(*each)) for each in lost]


def nested_span_dropped(document: Document, span: CharacterSpan, place: str) -> Alteration:
    kind = "Nested or overlapping span, dropped in favour of the longer"
    return Alteration(kind, place, f"{quote(document.text[span.start : span.end])} {span.label}", 1)


class Spool:
    """Records set aside on disk, for a format that must know all their columns first. Its file
    has no name, and holds only what this process wrote."""

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches, self.columns = 0, dict[str, None]()
        remaining = iter(records)
        while batch := list(islice(remaining, _BATCH)):
            self.columns.update(dict.fromkeys(key for record in batch for key in record))
            pickle.dump(batch, self._file)
            self._batches += 1

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()
