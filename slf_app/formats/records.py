"""What readers yield, whatever the format, and the state of reading one file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch
from slf_app.formats.alterations import STRIPPED, Alteration
from slf_app.formats.objects.paths import FieldChoice
from slf_app.formats.source import Source, Where
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import TokenRange

KEPT = "kept:"
"""Before the name of a column that no tagger reads, and that is only written back."""
NO_TEXT = "\0"
"""The text field of a record that has no usual text. It is never written."""
SHEET = "slf_sheet"
"""The field that names a row's sheet, in a workbook that has several."""
CURATION = "CURATION_USER"
"""INCEpTION's name for the version that settles the annotators' differences."""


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
