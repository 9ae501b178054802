"""From text with character spans to documents: joining a table of spans to its texts, choosing one
layer, and checking each span. A layer is named "Layer" or, with its feature, "Layer.feature"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import PurePosixPath

import regex

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import CharacterSpan, solid, trimmed
from slf_app.errors import quote
from slf_app.formats.alterations import Alteration, SpanOrigins
from slf_app.formats.building.offsets import verified_marks
from slf_app.formats.records import FileSpan, Marked, SpanRow
from slf_app.formats.source import Where
from slf_app.options.reading import ReadOptions
from slf_app.tokens.cutting import fitted_to_spans, with_sentences

_SMALL_PAIR = regex.compile(r"[\p{Lu}\p{Ll}]\p{Ll}")
ALL_SPANS = "sc"
"""spaCy's usual span group. Our DocBins have every span there, and the flat ones as entities."""
_ENTITIES = {"namedentity", "ents", "ner", "entity", "entities"}
_GRAMMAR = re.compile(
    r"pos(_\w+)?|tag|lemma|stem|morphologicalfeatures|chunk|coreferencelink|surfaceform|tokenform"
)
_LABEL_FEATURES = ("value", "posvalue", "label", "entity", "type", "kind", "class", "category")


def _whole_number(name: str) -> str:
    """A column of numbers with one gap in it is saved as 1.0, 2.0 and so on."""
    return re.sub(r"^(\d+)\.0$", r"\1", name.strip())


def _by_id(texts: Sequence[Marked]) -> dict[str, list[Marked]]:
    """A text file goes by its name, with or without its folder and its ending."""
    found: dict[str, list[Marked]] = {}
    for each in texts:
        names = {each.id or ""}
        if each.id == each.source.name:
            path = PurePosixPath(each.source.name)
            names |= {path.name, path.stem, str(path.with_suffix(""))}
        for name in names:
            found.setdefault(_whole_number(name), []).append(each)
    return found


def join_spans(texts: Sequence[Marked], rows: Sequence[SpanRow]) -> None:
    """A text that no row names then has no entities."""
    bare = [each for each in texts if each.marks is None]
    by_id = _by_id(bare)
    for each in bare:
        each.marks = []
    for row in rows:
        named = by_id.get(_whole_number(row.id), [])
        if not bare:
            advice = "Give it together with its texts, in one folder, zip or workbook."
            raise row.source.error(row.where, f"this is a table of spans with no texts. {advice}")
        if len(named) != 1:
            count = f"{len(named)} texts have" if named else "no text has"
            advice = "Name the column of ids that both tables have with --id-column."
            raise row.source.error(row.where, f"{count} the id {quote(row.id)}. {advice}")
        text = named[0]
        text.marks = (text.marks or []) + [mark._replace(where=text.where) for mark in row.marks]


def _layer(name: str) -> str:
    return name.partition(".")[0].lower()


def _evident_layer(names: Counter[str]) -> str | None:
    sizes = {_layer(name): count for name, count in reversed(names.most_common())}
    layers = [each for each in sizes if not _GRAMMAR.fullmatch(each)] or list(sizes)
    largest = max(layers, key=lambda each: (sizes[each], each in (*_ENTITIES, "pos")))
    return largest if len(layers) == 1 or largest in (*_ENTITIES, "pos") else None


def _evident_feature(names: list[str]) -> str | None:
    by_feature = {name.partition(".")[2].lower(): name for name in names}
    labelling = [name for feature, name in by_feature.items() if feature] or names
    if len(labelling) == 1:
        return labelling[0]
    return next((by_feature[each] for each in _LABEL_FEATURES if each in by_feature), None)


def _chosen(names: Counter[str], asked: str | None) -> str | None:
    if asked:
        # A type's full name, as in webanno.custom.PHI, ends in the layer's.
        wanted = f".{asked.lower()}"
        if exact := [name for name in names if "." in name and wanted.endswith(f".{name.lower()}")]:
            return exact[0]
        return _evident_feature([name for name in names if wanted.endswith(f".{_layer(name)}")])
    layer = _evident_layer(names)
    return _evident_feature([name for name in names if _layer(name) == layer])


def _holds_all(documents: Sequence[Marked], wider: str, other: str) -> bool:
    return all(
        {mark.span for mark in marks if mark.layer == other}
        <= {mark.span for mark in marks if mark.layer == wider}
        for marks in (each.marks or () for each in documents if wider in (each.layers or ()))
    )


def _layers_to_read(
    documents: Sequence[Marked], names: Counter[str], options: ReadOptions
) -> list[str | None]:
    """None stands for one that is not clear."""
    if options.layer:
        return [_chosen(names, each.strip()) for each in options.layer.split(",")]
    layers = [each for each in dict.fromkeys(map(_layer, names)) if not _GRAMMAR.fullmatch(each)]
    if options.nested and layers:
        return [_chosen(names, each) for each in layers]
    if set(layers) == {"ents", ALL_SPANS} and _holds_all(documents, ALL_SPANS, "ents"):
        return ["ents", ALL_SPANS]
    return [_chosen(names, None)]


def _kept_marks(marks: Sequence[FileSpan], chosen: str) -> list[FileSpan]:
    """A span whose feature is not filled in has no label."""
    kept = [mark for mark in marks if mark.layer == chosen]
    labelled = {mark.span[:2] for mark in kept}
    return kept + [
        mark._replace(span=mark.span._replace(label=""))
        for mark in marks
        if mark.layer == chosen.partition(".")[0] and mark.span[:2] not in labelled
    ]


def keep_layers(
    documents: Sequence[Marked], options: ReadOptions, changes: list[Alteration]
) -> None:
    """The one that is asked for or evident, or with `nested` all that are not grammar."""
    layered = [each for each in documents if any(mark.layer for mark in each.marks or ())]
    names = Counter(mark.layer for each in layered for mark in each.marks or ())
    if not names:
        return
    source, asked = layered[0].source, options.layer
    found = _layers_to_read(layered, names, options)
    if len(chosen := [each for each in found if each is not None]) < len(found):
        listed = ", ".join(
            f"{name} ({count:,})"
            for name, count in names.most_common(20)
            if not any(other.startswith(f"{name}.") for other in names)
        )
        cause = f"{quote(asked)} does not name one layer" if asked else "it has several span layers"
        every = "Read all with --nested, or choose" if not (asked or options.nested) else "Choose"
        raise source.error(None, f"{cause}. {every} one with --layer: {listed}.")
    for name, count in names.items():
        if "." not in name and _layer(name) not in map(_layer, chosen):
            kind = f"Layer other than {', '.join(chosen)}, not read; choose it with --layer"
            lost = 0 if asked or _GRAMMAR.fullmatch(_layer(name)) else count
            changes.append(Alteration(kind, source.name, name, lost))
    for each in layered:
        kept = list[FileSpan]()
        for layer in chosen:
            earlier = {mark.span for mark in kept}
            kept += (x for x in _kept_marks(each.marks or (), layer) if x.span not in earlier)
        each.marks = kept
    for each in documents:
        if each.layers is not None and each.layers.isdisjoint(chosen):
            each.annotated = ()


def _checked(
    document: Marked, marks: list[FileSpan], changes: list[Alteration]
) -> dict[CharacterSpan, Where]:
    """Each span once, without white space at its edges."""
    text, spans = document.text, dict[CharacterSpan, Where]()

    def note(kind: str, mark: FileSpan, lost: int) -> None:
        detail = f"{quote(mark.words_in(text))} {mark.span.label}"
        changes.append(Alteration(kind, document.source.place(mark.where), detail, lost))

    for mark in marks:
        start, end = trimmed(text, *mark.span[:2])
        span = CharacterSpan(start, end, " ".join(mark.span.label.split()))
        if start == end or not span.label:
            note("Span with no text or no label, dropped", mark, 1)
            continue
        if span[:2] != mark.span[:2]:
            note("White space at a span's edge, trimmed", mark, 0)
        if any(edge and _SMALL_PAIR.match(text, edge - 1) for edge in (start, end)):
            note("Span's edge inside a word; are the offsets right?", mark, 0)
        if span in spans:
            note("Repeated span, dropped", mark, 1)
        spans.setdefault(span, mark.where)
    return spans


def _is_blank(text: str, start: int, end: int) -> bool:
    first, last = trimmed(text, start, end)
    return first == last


def _with_given_cut(document: Document, given: list[list[tuple[int, int]]]) -> Document:
    """The file's own tokens and sentences, if they are in order and leave out no word."""
    text, sentences, edges = document.text, [], [0]
    for bounds in given:
        inner = (trimmed(text, start, min(end, len(text))) for start, end in bounds)
        if kept := [(start, end) for start, end in inner if 0 <= start < end]:
            tokens = tuple(text[start:end] for start, end in kept)
            sentences.append(Sentence(tokens, tuple(start for start, _ in kept)))
            edges += chain.from_iterable(kept)
    gaps = zip(edges[::2], [*edges[1::2], len(text)], strict=True)
    if sentences and all(_is_blank(text, start, end) for start, end in gaps):
        return fitted_to_spans(replace(document, cut=tuple(sentences)))
    return document


def _tags_every_word(documents: Sequence[Document]) -> bool:
    return sum(len(each.spans) for each in documents) >= 20 and all(
        solid(each.text) == "".join(each.text[span.start : span.end] for span in each.spans)
        for each in documents
    )


def marked_to_corpus(
    documents: Sequence[Marked],
    options: ReadOptions,
    changes: list[Alteration],
    places: SpanOrigins,
) -> Corpus:
    built, labelled = [], [each for each in documents if each.marks]
    if labelled and not any(x.span.label.strip() for each in labelled for x in each.marks or ()):
        raise labelled[0].source.error(
            labelled[0].where,
            "no span has a label. Fill in the labels, or name their column with --tag-column.",
        )
    verified = verified_marks(documents, options.offsets, changes)
    for number, (each, marks) in enumerate(zip(documents, verified, strict=True), 1):
        bare = Document(
            each.id or str(number),
            each.text,
            annotated=each.annotated,
            fields=each.fields,
            text_field=each.text_field,
        )
        document = places.attach(bare, each.source, _checked(each, marks, changes))
        if not _is_blank(each.text, 0, len(each.text)):
            built.append(_with_given_cut(document, each.cut))
    corpus = Corpus(tuple(built), tokenised=False)
    if options.task == "spans" or not (options.task or _tags_every_word(built)):
        return corpus
    # With one tag a token, the spans are the tokens.
    flat, lost = places.flattened(corpus)
    changes += lost
    fitted = (fitted_to_spans(each, whole=True) for each in with_sentences(flat).documents)
    return Corpus(tuple(each for each in fitted if each.cut), "tokens")
