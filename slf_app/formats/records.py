"""What readers yield, whatever the format, and the log of what they had to change."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions

Where = int | str | None
KEPT = "kept:"
"""Before the name of a column that no tagger reads, and that is only written back."""
CURATION = "CURATION_USER"
"""INCEpTION's name for the version that settles the annotators' differences."""


class Answer(NamedTuple):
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


@dataclass
class Tagged:
    """A document that comes as tokens, each with its tag."""

    source: Source
    id: str | None
    sentences: list[TaggedSentence]
    unsplit: bool = False
    """Whether the file says nothing of where sentences end."""
    answer: ClassVar = Answer()

    @property
    def place(self) -> str:
        return self.source.name


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    where: Where
    quoted: str | None = None
    """The span's text, where the file repeats it."""
    layer: str = ""


@dataclass
class Marked:
    """A document that comes as text, with spans by character offsets."""

    source: Source
    id: str | None
    text: str
    marks: list[Mark] | None
    """None if nobody has annotated the text, which is not the same as having no spans."""
    where: Where = None
    fields: dict[str, Any] = field(default_factory=dict)
    text_field: str = "text"
    answer: Answer = field(default_factory=Answer)
    exact: bool = False
    """Whether the format leaves no doubt that its offsets count characters."""
    lost_bom: bool = False
    """Whether the text's file began with a byte-order mark, which the offsets may count."""
    cut: list[list[tuple[int, int]]] = field(default_factory=list)
    """The bounds of each sentence's tokens, where the file gives them."""

    @property
    def place(self) -> str:
        return self.source.place(self.where)


class SpanRow(NamedTuple):
    """A row of a table of spans, whose text is in another table or file."""

    source: Source
    where: Where
    id: str
    marks: list[Mark]


class Change(NamedTuple):
    kind: str
    place: str
    detail: str
    lost: int
    """The number of spans that this change drops."""


@dataclass
class Reading:
    """One file being read."""

    source: Source
    options: ReadOptions
    changes: list[Change]
    wants_labels: bool = True
    writes_back: bool = False
    """Whether every record and cell is wanted again in the output, an empty one too."""
    span_rows: list[SpanRow] = field(default_factory=list)

    def note(self, kind: str, where: Where, detail: str = "", lost: int = 0) -> None:
        if self.wants_labels:
            self.changes.append(Change(kind, self.source.place(where), detail, lost))


@dataclass(frozen=True)
class Format:
    title: str
    recognises: Callable[[Reading], bool]
    read: Callable[[Reading], Iterable[Tagged | Marked]]


def count_changes(changes: Iterable[Change]) -> list[tuple[str, int, int]]:
    """Each kind of change, with how often it was made and the spans that it dropped."""
    made: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for change in changes:
        made[change.kind] += 1
        lost[change.kind] += change.lost
    return [(kind, count, lost[kind]) for kind, count in made.items()]
