"""Labelled data, however it is given."""

import json
import operator
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slf_app.errors import InputError, quote, saying_what_to_install
from slf_app.library.spans import TaggedText, spans_to_frame, tagged_text, texts_to_html

if TYPE_CHECKING:
    import pandas as pd

    from slf_app.documents import corpus as engine

Example = tuple[str, Iterable[tuple[int, int, str]]]


class Corpus:
    """Labelled documents, each as `(text, [(start, end, label), ...])`. Get one from `read`.

    A slice is a corpus too.
    """

    def __init__(self, content: "engine.Corpus", name: str, nested: bool = False) -> None:
        self._whole, self._name, self._nested = content, name, nested
        self._content = content if nested else content.flattened()[0]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._content.labels)

    def __len__(self) -> int:
        return len(self._content.documents)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            some = replace(self._whole, documents=self._whole.documents[at])
            return Corpus(some, self._name, self._nested)
        chosen = self._content.documents[at]
        return chosen.text, [span[:3] for span in chosen.spans]

    def __iter__(self) -> Iterator[Example]:
        return map(self.__getitem__, range(len(self)))

    def _tagged(self) -> Iterator[TaggedText]:
        return map(tagged_text, self._content.documents)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each span, with its document's id."""
        ids = [each.id for each in self._content.documents]
        return spans_to_frame(self._tagged(), ids).drop(columns="confidence")

    def __repr__(self) -> str:
        spans = self._content.label_counts.total()
        return f"<Corpus of {len(self):,} documents and {spans:,} spans: {', '.join(self.labels)}>"

    def _repr_html_(self) -> str:
        return texts_to_html(self._tagged(), len(self))


LabelledData = str | PathLike[str] | Corpus | Iterable[Example]


def read(data: LabelledData, **options: Any) -> Corpus:
    """Read a file, a folder or a zip, or a list of `(text, [(start, end, label), ...])`.

    The options are those of `slf convert` on reading, such as `tag_column="2"`. Of spans that
    overlap the longest stays, unless `nested=True`. Whatever had to be changed is listed on
    standard error. Raises `InputError` for what cannot be read.
    """
    return corpus_of(data, options, bool(options.get("nested")))


def each_corpus(data: LabelledData | Iterable[LabelledData]) -> list[LabelledData]:
    """A list of examples is one corpus. A list of paths, corpora or such lists is several."""
    if isinstance(data, str | PathLike | Corpus):
        return [data]

    def is_corpus(item: Any) -> bool:
        if isinstance(item, list | tuple):  # an example begins with its text
            return bool(item) and isinstance(item[0], list | tuple)
        return isinstance(item, str | PathLike | Corpus)

    items: list[Any] = list(data)
    return items if items and all(map(is_corpus, items)) else [items]


def corpus_of(data: LabelledData, options: dict[str, Any], nested: bool) -> Corpus:
    if isinstance(data, Corpus):
        return Corpus(data._whole, data._name, nested) if nested > data._nested else data
    if isinstance(data, str | PathLike):
        return _read_file(Path(data), options, nested)
    # As a file, so that a list is checked just as the command line's input is.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "examples"
        path.write_text("".join(map(_json_line, count(1), data)))
        return _read_file(path, options | {"format": "spans", "encoding": "utf-8"}, nested)


@saying_what_to_install()
def _read_file(path: Path, options: dict[str, Any], nested: bool) -> Corpus:
    from slf_app.formats.reader import read_corpus
    from slf_app.options.reading import ReadOptions
    from slf_app.terminal import say

    found = read_corpus(path, ReadOptions.checked(**ReadOptions.from_python(options)))
    for line in (found if nested else found.flattened()).warnings():
        say(line)
    return Corpus(found.corpus, path.name, nested)


def _json_line(number: int, example: Example) -> str:
    try:
        text, marks = example
        spans = [_span(text, *mark) for mark in marks]
        is_sound = isinstance(text, str)
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise InputError(
            f"Example {number}: {quote(example)} is not (text, [(start, end, label), ...])."
        )
    return json.dumps({"text": text, "spans": spans}) + "\n"


def _span(text: str, start: int, end: int, label: str) -> dict[str, object]:
    """With its text, so that the offsets are known to count as Python does."""
    start, end = operator.index(start), operator.index(end)
    quoted = text[start:end] if 0 <= start <= end <= len(text) else None
    return {"start": start, "end": end, "label": str(label), "text": quoted}
