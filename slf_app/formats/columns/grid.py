"""Rows of cells, a token a row: which column is which, and where sentences and documents end."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from slf_app.errors import quote
from slf_app.formats.building.tagged import BLANK_TAGS, looks_like_spans
from slf_app.formats.records import Reading, Tagged, TaggedSentence
from slf_app.tokens.schemes import parse_tag, tags_to_spans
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
_CHUNKS = {"NP", "VP", "NC", "VC"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]
    opens_sentence: bool = False
    document: str | None = None
    """The id of the document that this row opens; empty for one without an id."""
    text: str | None = None


class Grid:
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

    def _mark_breaks(self, sentence: int | None, document: int | None, counter: int | None) -> None:
        """An empty id repeats the one above it."""
        if sentence is not None:
            for row in self.rows:
                row.opens_sentence = False
        elif counter is not None:
            for before, row in pairwise(self.rows):
                restarts = row.cells[counter] in ("0", "1") and before.cells[counter] != "0"
                row.opens_sentence |= restarts
        for column in (column for column in (sentence, document) if column is not None):
            current = ""
            for row in self.rows:
                if row.cells[column] and row.cells[column] != current:
                    current, row.opens_sentence = row.cells[column], True
                    row.document = current if column == document else row.document

    def documents(self) -> Iterator[Tagged]:
        token = self._token_column()
        leading = [] if self.header else list(range(token))
        counter = next((column for column in leading if self._counts_up(column)), None)
        sentence, document = self.named(SENTENCE_NAMES), self.named(DOCUMENT_NAMES)
        if sentence is None:
            ids = [*leading, *(each for each in [self.named(["id"])] if each is not None)]
            grouping = (each for each in ids if self._names_sentences(each))
            sentence = next((each for each in grouping if not self._counts_up(each)), None)
        self._mark_breaks(sentence, document, counter)
        others = [each for each in range(self.width) if each not in (token, sentence, document)]
        tags = self._tag_columns(others, counter is not None) if self.reading.wants_labels else []
        for inner in tags[1:]:
            self._note_inner_spans(token, inner)
        wanted = [self.chosen(choice) for choice in self.reading.options.attribute_columns]
        if token in tags[:1] or set(tags[:1]) & set(wanted):
            message = "the tag column is also chosen as the tokens or as an attribute."
            raise self.reading.source.error(None, f"{message} Choose another for one of them.")
        yield from self._group(token, tags[0] if tags else None, wanted, sentence is not None)

    def _note_inner_spans(self, token: int, column: int) -> None:
        cells = ["O" if row.cells[column] in BLANK_TAGS else row.cells[column] for row in self.rows]
        for span in tags_to_spans([parse_tag(cell) for cell in cells]):
            words = " ".join(row.cells[token] for row in self.rows[span.start : span.end])
            kind = f"Nested span in {self.names[column]}, dropped"
            self.reading.note(kind, self.rows[span.start].line, f"{quote(words)} {span.label}", 1)

    def _group(
        self, token: int, tag: int | None, attributes: list[int], has_ids: bool
    ) -> Iterator[Tagged]:
        marked = any(row.document is not None for row in self.rows)
        starts = [0, *(at for at, row in enumerate(self.rows) if at and row.opens_sentence)]
        if len(starts) == len(self.rows) > 20 and tag is not None:
            self._refuse_double_spacing(tag)
        unsplit = len(starts) == 1 and not has_ids
        unsplit &= bool(self.header) or len(self.rows) > LONGEST_SENTENCE
        document = Tagged(self.reading.source, "" if marked else None, [], unsplit)
        for first, last in pairwise([*starts, len(self.rows)]):
            rows = self.rows[first:last]
            if rows[0].document is not None:
                yield document
                document = Tagged(self.reading.source, rows[0].document, [], unsplit)
            sentence = TaggedSentence(
                [row.cells[token] for row in rows],
                None if tag is None else [row.cells[tag] for row in rows],
                [row.line for row in rows],
                {self.names[each]: [row.cells[each] for row in rows] for each in attributes},
                rows[0].text,
            )
            document.sentences.append(sentence)
        yield document

    def _refuse_double_spacing(self, tag: int) -> None:
        for before, row in pairwise(self.rows):
            opened, goes_on = parse_tag(before.cells[tag]), parse_tag(row.cells[tag])
            if (opened.role, goes_on.role) == ("B", "I") and opened.label == goes_on.label:
                raise self.reading.source.error(
                    row.line,
                    "every token is a sentence of its own, even inside this span. "
                    "Remove the blank lines between the tokens of a sentence.",
                )
