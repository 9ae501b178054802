"""WebAnno TSV 3: a token a line, with its offsets and a column for each feature of each layer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from slf_app.documents import limits
from slf_app.documents.spans import CharacterSpan, Range
from slf_app.errors import quote
from slf_app.formats.alterations import RELATIONS
from slf_app.formats.building.offsets import recounted
from slf_app.formats.format import Format, ending_in
from slf_app.formats.records import FileSpan, Marked, Reading
from slf_app.formats.standoff.inception import layer_marks
from slf_app.formats.text import write_back_bare

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)(?:\t(.*))?")
_ESCAPE = re.compile(r"\\(->|.)")
_STACKED = re.compile(r"((?:\\.|[^|\\\[])+)(?:\[(\d+)\])?")
_SPACES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


@dataclass
class _Annotation:
    layer: str
    start: int
    end: int
    line: int
    features: dict[str, str] = field(default_factory=dict)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _SPACES.get(match[1], match[1]), text)


def _columns(line: str) -> list[tuple[str, str] | None]:
    """The layer and the feature of each column that the line declares; None if not a span's."""
    kind, _, declared = line.partition("=")
    layer, *features = declared.strip().split("|")
    features = features or [""]
    if kind != "#T_SP":
        return [None] * len(features)
    # A slot feature takes two columns: its role, and then its target.
    targets = {at + 1 for at, name in enumerate(features) if name.startswith("ROLE_")}
    return [
        None if at in targets or at + 1 in targets else (layer, name)
        for at, name in enumerate(features)
    ]


class _TsvFile:
    """Offsets count UTF-16 units, so the text is laid out in them."""

    def __init__(self) -> None:
        self.columns: list[tuple[str, str] | None] = []
        self.units = bytearray()
        self.cut: list[list[Range]] = []
        self.annotations: dict[tuple, _Annotation] = {}
        self.lines: list[str] = []

    def _put(self, start: int, text: str, filler: str) -> None:
        gap = start - len(self.units) // 2
        if gap >= 0:
            self.units += (filler * gap + text).encode("utf-16-le")

    def add_token(self, span: Range, token: str) -> None:
        if self.lines or not self.cut:
            self._put(span[0], "\n".join(self.lines), "\n")
            self.lines = []
            self.cut.append([])
        self._put(span[0], token, " ")
        self.cut[-1].append(span)

    def add_cells(self, span: Range, cells: list[str], line: int) -> None:
        for column, cell in zip(self.columns, cells, strict=False):
            for position, (value, number) in enumerate(_STACKED.findall(cell)):
                if column is None or value == "_":
                    continue
                layer, feature = column
                key = (layer, number) if number else (layer, line, position)
                found = self.annotations.setdefault(key, _Annotation(layer, *span, line))
                found.start, found.end = min(found.start, span[0]), max(found.end, span[1])
                found.features[feature] = "" if value == "*" else _unescaped(value)


def _parsed(reading: Reading) -> _TsvFile:
    source, document = reading.source, _TsvFile()
    for number, whole in source.lines():
        line = whole.rstrip("\r\n")
        if line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            document.columns += _columns(line)
            if not line.startswith("#T_SP="):
                reading.note(RELATIONS, number, quote(line))
        elif line.startswith("#Text="):
            document.lines.append(_unescaped(line.removeprefix("#Text=")))
        elif row := _ROW.fullmatch(line):
            span, cells = (int(row[2]), int(row[3])), (row[5] or "").rstrip("\t").split("\t")
            if len(cells) < len(document.columns) or span[0] > limits.RECORD_CHARS:
                raise source.error(number, f"{quote(line)} is damaged. Export the file again.")
            if not row[1]:  # else a part of the token above
                document.add_token(span, _unescaped(row[4]))
            document.add_cells(span, cells, number)
        elif line.strip() and not line.startswith("#"):
            message = "is not a token's line, which starts as 1-1<tab>0-4<tab>word."
            raise source.error(number, f"{quote(line)} {message} Export the file again.")
    return document


def read(reading: Reading) -> Iterator[Marked]:
    source, document = reading.source, _parsed(reading)
    text = document.units.decode("utf-16-le")
    marks = [
        mark
        for each in document.annotations.values()
        for mark in layer_marks(
            (each.start, each.end), each.layer, each.features, each.line, reading.options.layer
        )
    ]
    tokens = [
        FileSpan(CharacterSpan(*span, ""), None) for sentence in document.cut for span in sentence
    ]
    moved = recounted(text, [*tokens, *marks], ("utf-16",))
    if moved is None:
        raise source.error(None, "its offsets do not fit its sentences. Export the file again.")
    rest = iter(moved)
    cut = [[next(rest).span[:2] for _ in sentence] for sentence in document.cut]
    yield Marked(source, str(source.path.with_suffix("")), text, list(rest), exact=True, cut=cut)


FORMAT = Format(
    name="webanno",
    title="WebAnno TSV 3",
    opening=re.compile(r"\s*#FORMAT=WebAnno TSV 3"),
    read=read,
    write_back=write_back_bare,
    name_back=ending_in(".txt"),
)
