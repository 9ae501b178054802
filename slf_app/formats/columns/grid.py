"""Rows of cells, a token a row: finding out which column is which."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from slf_app.errors import quote
from slf_app.formats.building.decoding import BLANK_TAGS, looks_like_spans
from slf_app.formats.columns.rows import Layout, Row, rows_to_documents, sample_size
from slf_app.formats.records import KEPT, Reading, Tagged
from slf_app.tokens.schemes import parse_tag, tags_to_spans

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
_CHUNKS = {"NP", "VP", "NC", "VC"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


def documents_of(
    reading: Reading, rows: Iterable[Row], header: Sequence[str] = (), kept: Sequence[str] = ()
) -> Iterator[Tagged]:
    """`kept` names the columns, if their cells are to be written back."""
    rest = iter(rows)
    if first := list(islice(rest, sample_size(reading))):
        grid = Grid(reading, first, header)
        yield from rows_to_documents(reading, grid.layout(kept), chain(grid.rows, rest))


class Grid:
    """The first rows of a file, or all of them."""

    def __init__(self, reading: Reading, rows: list[Row], header: Sequence[str] = ()) -> None:
        self.reading, self.rows = reading, rows
        self._counted: dict[int, Counter[str]] = {}
        self.width = len(header) or len(rows[0].cells)
        if not header and self._first_row_is_a_header():
            header, self.rows, self._counted = rows[0].cells, rows[1:], {}
            reading.note("First row read as a header", rows[0].line, quote(" ".join(header)))
        self.header = [plain(name) for name in header]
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
        if plain(choice) in (names := [plain(name) for name in self.names]):
            return names.index(plain(choice))
        valid = ", ".join(self.names[:30]) if self.header else f"1 to {self.width}"
        raise self.reading.source.error(
            None, f"there is no column {quote(choice)}. Choose {valid}."
        )

    def _counts_up(self, column: int) -> bool:
        """Whether the column numbers the rows."""
        cells = [row.cells[column] for row in self.rows[:2000]]
        if not all(cell.isdecimal() and len(cell) < 12 for cell in cells):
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

    def _tag_columns(self, others: list[int], numbered: bool) -> list[int]:
        """The tag column, and after it any that hold a second layer of spans."""
        if choice := self.reading.options.tag_column:
            return [self.chosen(choice)]
        spans = [column for column in others if self._holds_spans(column)]
        named = self.named(TAG_NAMES)
        if named is not None and (named in spans or not spans):
            return [named]
        if not spans:
            filled = [each for each in others if set(self._values(each)) - set(BLANK_TAGS)]
            if len(filled) > 1:
                detail = f"{self.names[filled[-1]]}; choose another with --tag-column"
                self.reading.note("Several columns could be the tags; one was read", None, detail)
            return (filled or others)[-1:]
        labels = [{parse_tag(tag).label for tag in self._values(column)} for column in spans]
        if numbered and not labels[0] & _CHUNKS:  # GermEval: the outer spans come first
            return spans
        if len(spans) > 1 and not labels[0] & _CHUNKS:
            detail = f"{self.names[spans[-1]]}; choose another with --tag-column"
            self.reading.note("Several columns could be the tags; one was read", None, detail)
        return spans[-1:]

    def layout(self, kept: Sequence[str]) -> Layout:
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
        for inner in tags[1:]:
            self._note_inner_spans(token, inner)
        wanted = [self.chosen(choice) for choice in self.reading.options.attribute_columns]
        if token in tags[:1] or set(tags[:1]) & set(wanted):
            message = "the tag column is also chosen as the tokens or as an attribute."
            raise self.reading.source.error(None, f"{message} Choose another for one of them.")
        return Layout(
            token,
            tags[0] if tags else None,
            sentence,
            document,
            counter,
            {self.names[each]: each for each in wanted},
            {KEPT + name: column for column, name in enumerate(kept)},
            bool(self.header),
        )

    def _note_inner_spans(self, token: int, column: int) -> None:
        cells = ["O" if row.cells[column] in BLANK_TAGS else row.cells[column] for row in self.rows]
        for span in tags_to_spans([parse_tag(cell) for cell in cells]):
            words = " ".join(row.cells[token] for row in self.rows[span.start : span.end])
            kind = f"Nested span in {self.names[column]}, dropped"
            self.reading.note(kind, self.rows[span.start].line, f"{quote(words)} {span.label}", 1)
