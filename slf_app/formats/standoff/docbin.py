"""spaCy's DocBin: the .spacy files that `spacy train` reads."""

import json
import zlib
from collections.abc import Iterator
from itertools import groupby
from types import ModuleType
from typing import IO, Any

from slf_app.documents.corpus import Document, Task
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, Stretch, outside
from slf_app.errors import require_library
from slf_app.formats.building.marked import ALL_SPANS
from slf_app.formats.format import Documents, Format, Output, ending_in
from slf_app.formats.objects.json_files import to_json
from slf_app.formats.objects.span_json import write_back_as_lines
from slf_app.formats.records import FileSpan, Marked, Reading
from slf_app.formats.source import Source, Where

_ATTRIBUTES = ("ORTH", "SENT_START", "ENT_IOB", "ENT_TYPE", "TAG")


def _docs(spacy: ModuleType, source: Source) -> Iterator[Any]:
    data = source.all_bytes()
    try:
        fits = len(zlib.decompressobj().decompress(data, source.limit + 1)) <= source.limit
        if fits:
            docs = spacy.tokens.DocBin(store_user_data=True).from_bytes(data)
            for number, doc in enumerate(docs.get_docs(spacy.Vocab())):
                source.share_read = number / len(docs)
                yield doc
    except Exception:  # spaCy passes on whatever zlib, msgpack and NumPy raise
        raise source.error(None, "this DocBin is damaged. Write it again.") from None
    if not fits:
        raise source.too_large()


def _marks(doc: Any, where: Where) -> list[FileSpan] | None:
    """None where spaCy holds the entities to be unknown, and has no other labels."""
    layers = {"ents": doc.ents} | {name.replace(".", "_"): doc.spans[name] for name in doc.spans}
    marks = [
        FileSpan(CharacterSpan(span.start_char, span.end_char, span.label_), where, layer=name)
        for name, spans in layers.items()
        for span in spans
    ]
    for name in ("tag", "pos"):
        tags = ((token, getattr(token, f"{name}_")) for token in doc if not token.is_space)
        marks += [
            FileSpan(CharacterSpan(t.idx, t.idx + len(t), tag), where, layer=name)
            for t, tag in tags
            if tag
        ]
    return marks if marks or doc.spans or doc.has_annotation("ENT_IOB") else None


def _annotated(doc: Any) -> tuple[Stretch, ...]:
    """Where the entities are known."""
    runs = (
        list(run) for known, run in groupby(doc, lambda token: bool(token.ent_iob)) if not known
    )
    return outside(EVERYWHERE, ((run[0].idx, run[-1].idx + len(run[-1])) for run in runs))


def read(reading: Reading) -> Iterator[Marked]:
    source = reading.source
    require_library("spacy", f"{source.name}: reading a DocBin")
    import spacy

    for number, doc in enumerate(_docs(spacy, source), 1):
        where = f"document {number}"
        named = {key: value for key, value in doc.user_data.items() if isinstance(key, str)}
        fields = json.loads(to_json(named))
        name = fields.get(reading.options.id_column or "id")
        marks = _marks(doc, where) if reading.wants_labels else None
        document = Marked(source, name and str(name), doc.text, marks, where, fields, exact=True)
        known = ["ents"] * doc.has_annotation("ENT_IOB") + [x.replace(".", "_") for x in doc.spans]
        document.layers = frozenset([*known, *(mark.layer for mark in marks or ())])
        is_of_entities = (reading.options.layer or "ents").lower() in ("ents", ALL_SPANS)
        if reading.wants_labels and is_of_entities and "ents" in known:
            document.annotated = _annotated(doc)
        if reading.wants_labels and doc.has_annotation("SENT_START", require_complete=True):
            document.cut = [
                [(token.idx, token.idx + len(token)) for token in each if not token.is_space]
                for each in doc.sents
            ]
        yield document


def _missing(doc: Any, document: Document, entities: list[Any]) -> list[Any]:
    """The tokens that may be in a span, though none is known."""
    parts = (doc.char_span(*each, alignment_mode="expand") for each in document.unknown())
    unknown = {token.i for part in parts for token in part or ()}
    unknown -= {token.i for span in entities for token in span}
    return [doc[at : at + 1] for at in sorted(unknown)]


def _doc(spacy: ModuleType, vocabulary: Any, document: Document, task: Task) -> Any:
    """White space other than one space after a token is a token itself, so the text stays whole."""
    words, spaces, openers, position = list[str](), list[bool](), list[bool](), 0

    def add_gap(gap: str) -> None:
        if words and gap.startswith(" "):
            spaces[-1], gap = True, gap[1:]
        if gap:
            add(gap, False)

    def add(word: str, opens: bool) -> None:
        openers.append(opens or not words)
        words.append(word)
        spaces.append(False)

    for number, sentence in enumerate(document.cut or ()):
        for start, token in zip(sentence.starts, sentence.tokens, strict=True):
            add_gap(document.text[position:start])
            add(token, number > 0 and start == sentence.start)
            position = start + len(token)
    add_gap(document.text[position:])
    doc = spacy.tokens.Doc(vocabulary, words, spaces, sent_starts=openers)
    spans = [doc.char_span(*span[:3]) for span in document.spans]
    if task == "spans":
        flat = [doc.char_span(*span[:3]) for span in document.flattened()[0].spans]
        missing = _missing(doc, document, flat)
        doc.set_ents(flat, missing=missing)
        if len(flat) < len(spans) or not missing:  # a group cannot say what is unknown
            doc.spans[ALL_SPANS] = spans
    for span in spans if task == "tokens" else ():
        span[0].tag_ = span.label_
    fields = {key: each for key, each in document.fields.items() if key != document.text_field}
    doc.user_data.update(json.loads(to_json({"id": document.id} | fields)))
    return doc


def _write(stream: IO[bytes], documents: Documents, output: Output) -> None:
    require_library("spacy", "Writing a DocBin")
    import spacy

    vocabulary, docs = spacy.Vocab(), spacy.tokens.DocBin(_ATTRIBUTES, store_user_data=True)
    for document in documents:
        docs.add(_doc(spacy, vocabulary, document, output.task))
    stream.write(docs.to_bytes())


FORMAT = Format(
    name="docbin",
    title="spaCy DocBin",
    aliases=("spacy",),
    claims=lambda source: source.suffix == ".spacy",
    read=read,
    write=_write,
    suffixes=(".spacy",),
    nests=True,
    holds_unknown=True,
    holds_fields=True,
    needs_tokens=True,
    write_back=write_back_as_lines,
    name_back=ending_in(".jsonl"),
)
