"""What reading or writing had to change or leave out, and how that is told."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import NamedTuple

from slf_app.documents.corpus import Corpus, Document
from slf_app.documents.spans import CharacterSpan, any_overlap
from slf_app.errors import quote
from slf_app.formats.source import Source, Where

RELATIONS = "Relations, not read"
NOT_ANNOTATED = "Text that nobody annotated, left out"

# The kinds of omission: what a file holds, and neither its text nor its redacted copy does.
SKIPPED = "File that cannot be read, skipped"
UNREAD = "Not read, and left out"
"""What a person would see: a picture, a scanned page, an attachment."""
STRIPPED = "Hidden data removed"
"""What a person would not miss: authors' names, routing headers, scripts."""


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


def noting_hidden(log: list[Alteration]) -> Callable[[str], None]:
    return lambda name: log.append(Alteration("Hidden file or folder, skipped", name, "", 0))


def count_changes(changes: Iterable[Alteration]) -> list[tuple[str, int, int]]:
    """Each kind of change, with how often it was made and the spans that it dropped."""
    made: Counter[str] = Counter()
    lost: Counter[str] = Counter()
    for change in changes:
        made[change.kind] += 1
        lost[change.kind] += change.lost
    return [(kind, count, lost[kind]) for kind, count in made.items()]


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


class SpanOrigins:
    """Where spans came from, so as to report one that is dropped for an overlap."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, int, int], dict[str, str]] = {}

    def attach(
        self, document: Document, source: Source, found: dict[CharacterSpan, Where]
    ) -> Document:
        """Spans of the same characters keep the file's order, since the first of them wins."""
        spans = tuple(sorted(found, key=lambda span: (span.start, -span.end)))
        if any_overlap(spans):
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
