"""Rows of cells, a token a row: finding out which column is which, and where sentences end."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from slf_app.documents import limits
from slf_app.errors import quote
from slf_app.formats.building.tagged import (
    BLANK_TAGS,
    FURTHER_LAYER,
    layer_spans,
    looks_like_spans,
)
from slf_app.formats.cells import column_key
from slf_app.formats.records import KEPT, Reading, Tagged, TaggedSentence
from slf_app.tokens.schemes import OUTSIDE, TokenRange, parse_tag
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE

DOCUMENT_MARK = "-DOCSTART-"
TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "wort", "palabra", "mot", "text")
TAG_NAMES = (
    *("ner", "nertag", "nertags", "tag", "tags", "label", "labels", "entity", "ne", "bio", "iob"),
    *("biotag", "iobtag", "entitytag", "class", "chunk", "upos", "pos", "postag", "postags"),
)
SENTENCE_NAMES = (
    *("sentence", "sentenceid", "sentenceidx", "sentenceno", "sentencenumber", "sentencenum"),
    *("sentenceindex", "sent", "sentid", "sentno", "sentidx", "sid"),
)
DOCUMENT_NAMES = ("document", "documentid", "doc", "docid", "file", "filename")
CHUNKS = {"NP", "VP", "NC", "VC"}
_SEVERAL_COLUMNS = "Several columns could be the tags; one was read"


@dataclass(slots=True)
class TokenRow:
    line: int
    cells: list[str]
    opens_sentence: bool = False
    document: str | None = None
    """The id of the document that this row opens; empty for one without an id."""
    text: str | None = None
    opens_spans: tuple[tuple[int, str], ...] = ()
    """The length and the label of each that starts here, apart from those of the tags."""


@dataclass(frozen=True)
class ColumnRoles:
    """The number of each column that matters."""

    token: int
    tag: int | None
    layers: dict[int, str]
    """Further columns of tags, with their names."""
    sentence: int | None
    document: int | None
    counter: int | None
    attributes: dict[str, int]
    kept: dict[str, int]
    has_header: bool


def sample_size(reading: Reading) -> int | None:
    """How many rows to judge a file by. Labels are held in memory, and text alone streams."""
    return None if reading.wants_labels else limits.PART_TOKENS


def _with_breaks(roles: ColumnRoles, rows: Iterable[TokenRow]) -> Iterator[TokenRow]:
    """An empty id repeats the one above it."""
    current = {column: "" for column in (roles.sentence, roles.document) if column is not None}
    count = "0"
    for row in rows:
        if roles.sentence is not None:
            row.opens_sentence = False
        elif roles.counter is not None:
            before, count = count, row.cells[roles.counter]
            row.opens_sentence |= count in ("0", "1") and before != "0"
        for column, name in current.items():
            if row.cells[column] not in ("", name):
                current[column], row.opens_sentence = row.cells[column], True
                row.document = row.cells[column] if column == roles.document else row.document
        yield row


def _sentences(
    roles: ColumnRoles, rows: Iterable[TokenRow], longest: int | None
) -> Iterator[list[TokenRow]]:
    """One that never ends is cut, at a full stop if one comes."""
    sentence: list[TokenRow] = []
    for row in rows:
        is_over = longest and len(sentence) >= longest
        if is_over and longest and sentence[-1].cells[roles.token] != ".":
            is_over = len(sentence) >= longest + LONGEST_SENTENCE
        if sentence and (row.opens_sentence or is_over):
            yield sentence
            sentence = []
        sentence.append(row)
    yield sentence


def _other_spans(roles: ColumnRoles, rows: list[TokenRow]) -> list[TokenRange]:
    spans = [
        (first, min(first + length, len(rows)), label)
        for first, row in enumerate(rows)
        for length, label in row.opens_spans
    ]
    for column, name in roles.layers.items():
        spans += layer_spans(name, [row.cells[column] for row in rows])
    return spans


def _sentence(roles: ColumnRoles, rows: list[TokenRow]) -> TaggedSentence:
    attributes = roles.attributes.items()
    tags = None if roles.tag is None else [row.cells[roles.tag] for row in rows]
    return TaggedSentence(
        [row.cells[roles.token] for row in rows],
        [OUTSIDE] * len(rows) if roles.tag in roles.layers else tags,
        [row.line for row in rows],
        {name: [row.cells[column] or "_" for row in rows] for name, column in attributes}
        | {name: [row.cells[column] for row in rows] for name, column in roles.kept.items()},
        rows[0].text,
        spans=[] if roles.tag is None else _other_spans(roles, rows),
    )


def _refuse_double_spacing(reading: Reading, rows: list[TokenRow], tag: int) -> None:
    for before, row in pairwise(rows):
        opened, goes_on = parse_tag(before.cells[tag]), parse_tag(row.cells[tag])
        if (opened.role, goes_on.role) == ("B", "I") and opened.label == goes_on.label:
            raise reading.source.error(
                row.line,
                "every token is a sentence of its own, even inside this span. "
                "Remove the blank lines between the tokens of a sentence.",
            )


def rows_to_documents(
    reading: Reading, roles: ColumnRoles, rows: Iterable[TokenRow]
) -> Iterator[Tagged]:
    rest, longest = _with_breaks(roles, rows), sample_size(reading)
    first = list(islice(rest, longest))
    breaks = sum(row.opens_sentence for row in first[1:])
    if breaks + 1 == len(first) > 20 and roles.tag is not None:
        _refuse_double_spacing(reading, first, roles.tag)
    unsplit = not breaks and roles.sentence is None
    unsplit &= roles.has_header or len(first) > LONGEST_SENTENCE
    name = "" if any(row.document is not None for row in first) else None
    document, size = Tagged(reading.source, name, [], unsplit), 0
    for sentence in _sentences(roles, chain(first, rest), longest):
        opened = sentence[0].document
        if opened is not None or (longest and size >= longest):
            yield document
            name = document.id if opened is None else opened
            document, size = Tagged(reading.source, name, [], unsplit), 0
        document.sentences.append(_sentence(roles, sentence))
        size += len(sentence)
    yield document


def _is_number(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 12


def _is_a_range(start: str, end: str) -> bool:
    return _is_number(start) and _is_number(end) and int(start) < int(end)


def documents_of(
    reading: Reading, rows: Iterable[TokenRow], header: Sequence[str] = (), kept: Sequence[str] = ()
) -> Iterator[Tagged]:
    """`kept` names the columns, if their cells are to be written back."""
    rest = iter(rows)
    if first := list(islice(rest, sample_size(reading))):
        grid = Grid(reading, first, header)
        yield from rows_to_documents(reading, grid.roles(kept), chain(grid.rows, rest))


class Grid:
    """The first rows of a file, or all of them."""

    def __init__(self, reading: Reading, rows: list[TokenRow], header: Sequence[str] = ()) -> None:
        self.reading, self.rows = reading, rows
        self._counted: dict[int, Counter[str]] = {}
        self.width = len(header) or len(rows[0].cells)
        if not header and self._first_row_is_a_header():
            header, self.rows, self._counted = rows[0].cells, rows[1:], {}
            reading.note("First row read as a header", rows[0].line, quote(" ".join(header)))
        self.header = [column_key(name) for name in header]
        self.names = [
            (header[column].strip().lower() if header else "") or f"column {column + 1}"
            for column in range(self.width)
        ]

    def _values(self, column: int) -> Counter[str]:
        if column not in self._counted:
            self._counted[column] = Counter(row.cells[column] for row in self.rows)
        return self._counted[column]

    def _first_row_is_a_header(self) -> bool:
        name, tags = self.rows[0].cells[-1], self._values(self.width - 1).copy()
        if self.width == 1 or len(self.rows) == 1 or tags.pop(name) > 1 or name in BLANK_TAGS:
            return False
        return not parse_tag(name).role and all(parse_tag(tag).role for tag in tags)

    def named(self, names: Sequence[str]) -> int | None:
        return next((self.header.index(name) for name in names if name in self.header), None)

    def chosen(self, choice: str) -> int:
        if choice.isdecimal() and len(choice) < 6 and 1 <= int(choice) <= self.width:
            return int(choice) - 1
        if column_key(choice) in (names := [column_key(name) for name in self.names]):
            return names.index(column_key(choice))
        valid = ", ".join(self.names[:30]) if self.header else f"1 to {self.width}"
        raise self.reading.source.error(
            None, f"there is no column {quote(choice)}. Choose {valid}."
        )

    def _counts_up(self, column: int) -> bool:
        """Whether the column numbers the rows."""
        cells = [row.cells[column] for row in self.rows[:2000]]
        if not all(map(_is_number, cells)):
            return False
        steps = [(int(before), int(number)) for before, number in pairwise(cells)]
        counting = sum(
            number in (before + 1, 0, 1) and number != before for before, number in steps
        )
        return int(cells[0]) <= 1 and counting >= 0.9 * len(steps)

    def _names_sentences(self, column: int) -> bool:
        cells = [row.cells[column] for row in self.rows[:2000]]
        return all(re.fullmatch(r"((?i:sent\w*)\W*)?\d+|", cell) for cell in cells)

    def _token_column(self) -> int:
        if choice := self.reading.options.token_column:
            return self.chosen(choice)
        if (named := self.named(TOKEN_NAMES)) is not None:
            return named
        column = 0
        while column < self.width - 2 and self._names_sentences(column):
            column += 1
        if self.width == 2 and self._holds_spans(0) and not self._holds_spans(1):
            return 1
        if column == self.named(SENTENCE_NAMES) and self._names_sentences(column):
            message = "no column holds the words. Add one, or name it with --token-column."
            raise self.reading.source.error(self.rows[0].line, message)
        return column

    def _holds_spans(self, column: int) -> bool:
        return looks_like_spans(self._values(column))

    def _is_a_layer(self, column: int) -> bool:
        """Neither chunks, nor what the input had before we tagged it."""
        labels = {parse_tag(tag).label for tag in self._values(column)} - {"", *BLANK_TAGS}
        return bool(labels) and not labels & CHUNKS and not self.names[column].endswith("(input)")

    def _tag_columns(self, others: list[int], numbered: bool) -> list[int]:
        """The tag column, and after it any that hold a second layer of spans."""
        options = self.reading.options
        if choice := options.tag_column:
            return [self.chosen(choice)]
        spans = [column for column in others if self._holds_spans(column)]
        named = self.named(TAG_NAMES)
        attributes = [self.chosen(choice) for choice in options.attribute_columns]
        layers = [each for each in spans if self._is_a_layer(each) and each not in attributes]
        if options.nested and len(layers) > 1:
            return sorted(layers, key=lambda each: (each != named, -each))
        if named is not None and (named in spans or not spans):
            for column in (each for each in layers if each != named and named in layers):
                name, cells = self.names[column], [row.cells[column] for row in self.rows]
                self.reading.note(FURTHER_LAYER, None, quote(name), len(layer_spans(name, cells)))
            return [named]
        if not spans:
            filled = [each for each in others if set(self._values(each)) - set(BLANK_TAGS)]
            if len(filled) > 1:
                detail = f"{self.names[filled[-1]]}; choose another with --tag-column"
                self.reading.note(_SEVERAL_COLUMNS, None, detail)
            return (filled or others)[-1:]
        labels = [{parse_tag(tag).label for tag in self._values(column)} for column in spans]
        if numbered and not labels[0] & CHUNKS:  # GermEval: the outer spans come first
            return spans
        if len(spans) > 1 and not labels[0] & CHUNKS:
            detail = (
                f"{self.names[spans[-1]]}; choose another with --tag-column, or all with --nested"
            )
            self.reading.note(_SEVERAL_COLUMNS, None, detail)
        return spans[-1:]

    def _refuse_offsets(self, tag: int) -> None:
        """Rows with a start and an end, and no tags in a scheme, are spans and not tokens."""
        options, rows = self.reading.options, [row.cells for row in self.rows[:2000]]
        if self.header or options.tag_column or options.token_column or self._holds_spans(tag):
            return
        is_headed = {"start", "end"} <= {
            word for cell in rows[0] for word in re.split(r"[\W_]", cell.lower())
        }
        before_the_tag = [tag - 1] if self.width > 2 and tag > 0 else []
        for start in range(self.width - 1) if is_headed else before_the_tag:
            pairs = [row[start : start + 2] for row in rows[is_headed:]]
            if pairs and all(_is_a_range(*pair) for pair in pairs):
                raise self.reading.source.error(
                    self.rows[0].line,
                    "this looks like a table of spans. It needs a header with the columns id, "
                    "start, end and label, and its texts beside it in a folder, zip or workbook.",
                )

    def roles(self, kept: Sequence[str]) -> ColumnRoles:
        token = self._token_column()
        leading = [] if self.header else list(range(token))
        counter = next((column for column in leading if self._counts_up(column)), None)
        sentence, document = self.named(SENTENCE_NAMES), self.named(DOCUMENT_NAMES)
        if choice := self.reading.options.id_column:
            document = self.chosen(choice)
        if sentence is None:
            ids = [*leading, *(each for each in [self.named(["id"])] if each is not None)]
            grouping = (each for each in ids if self._names_sentences(each))
            sentence = next((each for each in grouping if not self._counts_up(each)), None)
        others = [each for each in range(self.width) if each not in (token, sentence, document)]
        tags = self._tag_columns(others, counter is not None) if self.reading.wants_labels else []
        if tags:
            self._refuse_offsets(tags[0])
        wanted = [self.chosen(choice) for choice in self.reading.options.attribute_columns]
        layers = tags[1:]
        if layers and all(len(tag) == 1 for tag in self._values(tags[0]) if parse_tag(tag).role):
            layers = tags  # it has no labels, and goes by its name as the others do
        if token in tags[:1] or set(tags[:1]) & set(wanted):
            message = "the tag column is also chosen as the tokens or as an attribute."
            raise self.reading.source.error(None, f"{message} Choose another for one of them.")
        return ColumnRoles(
            token,
            tags[0] if tags else None,
            {each: self.names[each] for each in layers},
            sentence,
            document,
            counter,
            {self.names[each]: each for each in wanted},
            {KEPT + name: column for column, name in enumerate(kept)},
            bool(self.header),
        )
