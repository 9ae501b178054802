"""What readers yield, whatever the format, and the log of what they had to change."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions

Where = int | str | None


@dataclass
class TaggedSentence:
    tokens: list[str]
    tags: list[str] | None
    places: Sequence[Where]
    """Each token's line."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    text: str | None = None
    """The sentence as first written, where the file has it."""


@dataclass
class Tagged:
    """A document that comes as tokens, each with its tag."""

    source: Source
    id: str | None
    sentences: list[TaggedSentence]
    unsplit: bool = False
    """Whether the file says nothing of where sentences end."""


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    where: Where
    quoted: str | None = None
    """The span's text, where the file repeats it."""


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

    def note(self, kind: str, where: Where, detail: str = "", lost: int = 0) -> None:
        if self.wants_labels:
            self.changes.append(Change(kind, self.source.place(where), detail, lost))


@dataclass(frozen=True)
class Format:
    title: str
    recognises: Callable[[Source, ReadOptions], bool]
    read: Callable[[Reading], Iterable[Tagged | Marked]]


def count_changes(changes: Iterable[Change]) -> list[tuple[str, int, int]]:
    """Each kind of change, with how often it was made and the spans that it dropped."""
    made: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for change in changes:
        made[change.kind] += 1
        lost[change.kind] += change.lost
    return [(kind, count, lost[kind]) for kind, count in made.items()]
