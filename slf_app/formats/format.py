"""What a format is: one object that recognises, reads, writes and writes back its own files.

Nothing outside a format's module asks for its name. To add one, make a `Format` and list it in
`registry.py`.
"""

import pickle
import re
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from types import MappingProxyType
from typing import IO, Any, Literal, NamedTuple

from slf_app.documents.corpus import Document, Sentence, Task, spaced_sentence
from slf_app.documents.spans import CharacterSpan, Edit, spliced
from slf_app.formats.objects.fields import as_list, holds_spans
from slf_app.formats.objects.paths import Key, with_leaves
from slf_app.formats.records import Marked, Reading, Tagged
from slf_app.formats.source import Source

Documents = Iterable[Document]
Records = Iterable[dict[str, Any]]

_SPOOLED_AT_ONCE = 2000


@dataclass(frozen=True)
class Output:
    format: str = "conll"
    scheme: str = "iob2"
    mark_documents: bool = False
    tokenised: bool = False
    """Whether the tokens were given. Parquet then has tokens and tags, and else text and spans."""
    separator: str | None = ","
    """Between the cells of a table. None makes it a workbook."""
    keep_partial: bool = False
    """Whether to write a document whose unannotated parts will then pass for having no spans."""
    task: Task = "spans"
    layers: int = 1
    """How many columns or lists of tags to write, so that spans may nest."""
    labelled_by: Literal["people", "a model", "nobody"] = "people"
    """For a tool that keeps guesses apart from annotations."""


def kept_fields(document: Document) -> list[dict[str, Any]]:
    """What is written back beside its text: of its record, or of each sentence's if it came in
    tokens. Lists of spans or tokens would still quote the old text, so they are not among it."""
    if document.cut is not None:
        return [
            {
                key: value
                for key, value in (each.fields or {}).items()
                if not isinstance(value, list) and key.lower() not in ("text", "sentence")
            }
            for each in document.cut
        ]
    return [
        {
            key: value
            for key, value in document.fields.items()
            if key.lower() != "tokens" and not (as_list(value) and holds_spans(value))
        }
    ]


class Edited(NamedTuple):
    document: Document
    """As it was read."""
    edits: Sequence[Edit]
    """In order, and not overlapping."""
    values: Mapping[Key, str] = MappingProxyType({})
    """New ones, by their keys in its `kept_fields`."""

    def applied(self) -> Document:
        """For a format that is written anew."""
        old, fields = self.document, with_leaves(kept_fields(self.document), self.values)
        if old.cut is not None:
            return self._with_new_tokens(old.cut, fields)
        return replace(old, text=spliced(old.text, self.edits), spans=(), fields=fields[0])

    def _with_new_tokens(self, cut: Sequence[Sentence], kept: list[dict[str, Any]]) -> Document:
        """Each token keeps its row, so an edit over several is repeated in each."""
        starts, ends = [each.start for each in self.edits], [each.end for each in self.edits]

        def edited(start: int, token: str) -> str:
            touching = self.edits[
                bisect_right(ends, start) : bisect_left(starts, start + len(token))
            ]
            inside = (
                Edit(max(first - start, 0), last - start, "_".join(new.split()))
                for first, last, new in touching
            )
            return spliced(token, inside) or "_"

        sentences = list[Sentence]()
        for each, fields in zip(cut, kept, strict=True):
            tokens = list(map(edited, each.starts, each.tokens))
            start = sentences[-1].end + 1 if sentences else 0
            sentences.append(replace(spaced_sentence(tokens, start), fields=fields))
        text = "\n".join(" ".join(each.tokens) for each in sentences)
        return Document(self.document.id, text, cut=tuple(sentences))


Write = Callable[[IO[bytes], Documents, Output], None]
WriteBack = Callable[[IO[bytes], Iterable[Edited], Reading, Output], None]
"""Gets every text that `read` gave for one file, in the same order, each with its edits. It may
open the reading's source again and apply them there. The output is the one most like the file."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Format:
    name: str
    title: str
    aliases: tuple[str, ...] = ()

    # Recognising. Each of the three is asked of every format before the next is asked of any.
    claims: Callable[[Source], bool] = lambda source: False
    """By the file's name or first bytes, since it may not be text."""
    opening: re.Pattern[str] | None = None
    """How its text starts, where that leaves no doubt."""
    resembles: Callable[[Reading], bool] = lambda reading: False

    read: Callable[[Reading], Iterable[Tagged | Marked]] = lambda reading: ()
    has_labels: bool = True
    has_layout: bool = False
    """Whether its text is extracted from it, as from a PDF, and some of it may be left out."""
    contains: tuple["Format", ...] = ()
    """The formats that its records may be in. The first is the one for given tokens."""

    write: Write | None = None
    files: Callable[[Documents], Iterable[tuple[str, str]]] | None = None
    """Names and contents, if it can be written as a folder."""
    written_title: str = ""
    suffixes: tuple[str, ...] = ()
    """Those that it is written with, the usual one first."""
    only_for_tokens: tuple[str, ...] = ()
    """Those of them that it leaves to another format unless the tokens were given."""
    alike: Callable[[Source, bool], Output] | None = None
    """The output most like one of its files, with given tokens or without, if that varies."""

    # What it can hold.
    nests: bool = False
    holds_unknown: bool = False
    """Whether it can say that a part of a text has not been annotated."""
    holds_fields: bool = False
    needs_tokens: bool = False
    has_tags: bool = False
    """Whether it is written in a tag scheme."""
    marks_documents: bool = False
    """Whether documents run together unless the output asks to mark them."""
    reads_back: bool = True

    write_back: WriteBack | None = None
    name_back: Callable[[str], str] = lambda name: name
    """What a file is called once it has been written back."""
    write_records: Mapping[str, Callable[[IO[bytes], Records], None]] = field(default_factory=dict)
    """By suffix, how it writes back the records of files in other formats."""

    @property
    def suffix(self) -> str:
        return self.suffixes[0]

    @property
    def title_to_write(self) -> str:
        return self.written_title or self.title

    def answers_to(self, name: str) -> bool:
        return name == self.name or name in self.aliases


def ending_in(suffix: str) -> Callable[[str], str]:
    """The `name_back` of a format that comes back as another."""
    return lambda name: name if name.endswith(suffix) else name + suffix


def written_anew(write: Write) -> WriteBack:
    return lambda stream, edited, _, like: write(stream, map(Edited.applied, edited), like)


def write_lines(stream: IO[bytes], lines: Iterable[str]) -> None:
    for line in lines:
        stream.write(line.encode())


def in_layers(document: Document, most: int) -> tuple[list[Document], list[CharacterSpan]]:
    """Flat copies, the first with the outermost spans; and the spans that fit in none of them."""
    flat, rest = document.flattened()
    layers = [flat]
    while rest and len(layers) < most:
        flat, rest = replace(document, spans=tuple(rest)).flattened()
        layers.append(flat)
    return layers, rest


def token_ranges(document: Document) -> Iterator[tuple[Sentence, list[tuple[int, int, str]]]]:
    """Each sentence with its spans by the numbers of their tokens. The cut must fit the spans."""
    for sentence, spans in zip(document.cut or (), document.by_sentence(), strict=True):
        yield sentence, [(*sentence.token_range(*span[:2]), span.label) for span in spans]


class Spool:
    """Records set aside on disk, for a format that must know all their columns first. Its file
    has no name, and holds only what this process wrote."""

    def __init__(self, records: Iterable[dict[str, Any]]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches, self.columns = 0, dict[str, None]()
        remaining = iter(records)
        while batch := list(islice(remaining, _SPOOLED_AT_ONCE)):
            self.columns.update(dict.fromkeys(key for record in batch for key in record))
            pickle.dump(batch, self._file)
            self._batches += 1

    def batches(self) -> Iterator[list[dict[str, Any]]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._batches))

    def close(self) -> None:
        self._file.close()
