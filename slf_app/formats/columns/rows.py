"""From rows with a token each to sentences and documents, once the columns are known."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from slf_app.documents import limits
from slf_app.formats.records import Reading, Tagged, TaggedSentence
from slf_app.tokens.schemes import parse_tag
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]
    opens_sentence: bool = False
    document: str | None = None
    """The id of the document that this row opens; empty for one without an id."""
    text: str | None = None


@dataclass(frozen=True)
class Layout:
    """The number of each column that matters."""

    token: int
    tag: int | None
    sentence: int | None
    document: int | None
    counter: int | None
    attributes: dict[str, int]
    kept: dict[str, int]
    has_header: bool


def sample_size(reading: Reading) -> int | None:
    """How many rows to judge a file by. Labels are held in memory, and text alone streams."""
    return None if reading.wants_labels else limits.PART_TOKENS


def _with_breaks(layout: Layout, rows: Iterable[Row]) -> Iterator[Row]:
    """An empty id repeats the one above it."""
    current = {column: "" for column in (layout.sentence, layout.document) if column is not None}
    count = "0"
    for row in rows:
        if layout.sentence is not None:
            row.opens_sentence = False
        elif layout.counter is not None:
            before, count = count, row.cells[layout.counter]
            row.opens_sentence |= count in ("0", "1") and before != "0"
        for column, name in current.items():
            if row.cells[column] not in ("", name):
                current[column], row.opens_sentence = row.cells[column], True
                row.document = row.cells[column] if column == layout.document else row.document
        yield row


def _sentences(layout: Layout, rows: Iterable[Row], longest: int | None) -> Iterator[list[Row]]:
    """One that never ends is cut, at a full stop if one comes."""
    sentence: list[Row] = []
    for row in rows:
        is_over = longest and len(sentence) >= longest
        if is_over and longest and sentence[-1].cells[layout.token] != ".":
            is_over = len(sentence) >= longest + LONGEST_SENTENCE
        if sentence and (row.opens_sentence or is_over):
            yield sentence
            sentence = []
        sentence.append(row)
    yield sentence


def _sentence(layout: Layout, rows: list[Row]) -> TaggedSentence:
    attributes = layout.attributes.items()
    return TaggedSentence(
        [row.cells[layout.token] for row in rows],
        None if layout.tag is None else [row.cells[layout.tag] for row in rows],
        [row.line for row in rows],
        {name: [row.cells[column] or "_" for row in rows] for name, column in attributes}
        | {name: [row.cells[column] for row in rows] for name, column in layout.kept.items()},
        rows[0].text,
    )


def _refuse_double_spacing(reading: Reading, rows: list[Row], tag: int) -> None:
    for before, row in pairwise(rows):
        opened, goes_on = parse_tag(before.cells[tag]), parse_tag(row.cells[tag])
        if (opened.role, goes_on.role) == ("B", "I") and opened.label == goes_on.label:
            raise reading.source.error(
                row.line,
                "every token is a sentence of its own, even inside this span. "
                "Remove the blank lines between the tokens of a sentence.",
            )


def rows_to_documents(reading: Reading, layout: Layout, rows: Iterable[Row]) -> Iterator[Tagged]:
    rest, longest = _with_breaks(layout, rows), sample_size(reading)
    first = list(islice(rest, longest))
    breaks = sum(row.opens_sentence for row in first[1:])
    if breaks + 1 == len(first) > 20 and layout.tag is not None:
        _refuse_double_spacing(reading, first, layout.tag)
    unsplit = not breaks and layout.sentence is None
    unsplit &= layout.has_header or len(first) > LONGEST_SENTENCE
    name = "" if any(row.document is not None for row in first) else None
    document, size = Tagged(reading.source, name, [], unsplit), 0
    for sentence in _sentences(layout, chain(first, rest), longest):
        opened = sentence[0].document
        if opened is not None or (longest and size >= longest):
            yield document
            name = document.id if opened is None else opened
            document, size = Tagged(reading.source, name, [], unsplit), 0
        document.sentences.append(_sentence(layout, sentence))
        size += len(sentence)
    yield document
