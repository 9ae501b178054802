"""brat standoff: each text in a .txt file, and its spans in the .ann file beside it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from slf_app.documents.corpus import Document
from slf_app.errors import quote
from slf_app.formats.records import Format, Mark, Marked, Reading
from slf_app.formats.source import Source

_SPAN = re.compile(r"T\S*\s+(\S+) (\d{1,12} \d{1,12}(?: ?; ?\d{1,12} \d{1,12})*)(?:\s(.*))?")
_SPACE_IN_LABEL = "␣"  # brat has no way to write a space in a label


def _partner(source: Source, suffix: str) -> Source | None:
    names = (str(source.path.with_suffix(each)) for each in (suffix, suffix.upper()))
    return next((source.siblings[name] for name in names if name in source.siblings), None)


def has_spans(source: Source) -> bool:
    return source.suffix == ".txt" and bool(_partner(source, ".ann"))


def recognises(reading: Reading) -> bool:
    return reading.source.suffix == ".ann" or has_spans(reading.source)


def _marks(reading: Reading, text: str, shifts: range) -> Iterator[Mark]:
    for number, line in reading.source.lines():
        if not line.startswith("T"):
            if line.strip():
                reading.note("Relation, event, attribute or note, not read", number, quote(line))
            continue
        match = _SPAN.fullmatch(line.rstrip("\r\n"))
        if not match:
            raise reading.source.error(
                number, f"{quote(line)} is not a span. Write it as T1<tab>LABEL 0 4<tab>text."
            )
        fragments = sorted(tuple(map(int, each.split())) for each in match[2].split(";"))
        label = match[1].replace(_SPACE_IN_LABEL, " ")
        gaps = [(before[1], after[0]) for before, after in pairwise(fragments)]
        if all(any(text[a - shift : b - shift].strip() for a, b in gaps) for shift in shifts):
            reading.note("Discontinuous span, dropped", number, f"{quote(match[3])} {label}", 1)
        else:
            yield Mark(fragments[0][0], fragments[-1][1], label, number, match[3] or None)


def read(reading: Reading) -> Iterator[Marked]:
    source = reading.source
    if source.suffix != ".ann":
        return  # the text is read together with its .ann file
    partner = _partner(source, ".txt")
    if partner is None:
        name = source.path.with_suffix(".txt").name
        raise source.error(None, f"its text, {name}, is missing. Give both, in a folder or a zip.")
    text = partner.text()
    shifts = range(1 + partner.has_bom)  # the offsets may count the mark
    marks = list(_marks(reading, text, shifts)) if reading.wants_labels else None
    yield Marked(source, str(source.path.with_suffix("")), text, marks, lost_bom=partner.has_bom)


def files(documents: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """File names and contents. Names keep the documents' order, and cannot leave their folder."""
    for number, document in enumerate(documents, 1):
        stem = f"{number:06}-" + re.sub(r"[^\w\-]+", "_", document.id, flags=re.ASCII)[:60]
        lines = []
        for index, (start, end, label, _) in enumerate(document.character_spans(), 1):
            parts = list(re.finditer(r"[^\r\n]+", document.text[start:end]))
            offsets = ";".join(f"{start + part.start()} {start + part.end()}" for part in parts)
            name, words = label.replace(" ", _SPACE_IN_LABEL), " ".join(part[0] for part in parts)
            lines.append(f"T{index}\t{name} {offsets}\t{words}\n")
        yield f"{stem}.txt", "\ufeff" * document.text.startswith("\ufeff") + document.text
        yield f"{stem}.ann", "".join(lines)


FORMAT = Format("brat standoff", recognises, read)
