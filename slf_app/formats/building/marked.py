"""From text with character spans to documents: every span's edge becomes a token's edge, and no
sentence ends inside a span."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import regex

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import CharacterSpan, longest_wins, trimmed
from slf_app.errors import quote
from slf_app.formats.building.offsets import verified_marks
from slf_app.formats.records import Alteration, Mark, Marked, SpanRow
from slf_app.options.reading import ReadOptions
from slf_app.tokens.cutting import fitted_to_spans
from slf_app.tokens.style import lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser


def _plain(name: str) -> str:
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
            found.setdefault(_plain(name), []).append(each)
    return found


def join_spans(texts: Sequence[Marked], rows: Sequence[SpanRow]) -> None:
    """A text that no row names then has no entities."""
    bare = [each for each in texts if each.marks is None]
    by_id = _by_id(bare)
    for each in bare:
        each.marks = []
    for row in rows:
        named = by_id.get(_plain(row.id), [])
        if not bare:
            advice = "Give it together with its texts, in one folder, zip or workbook."
            raise row.source.error(row.where, f"this is a table of spans with no texts. {advice}")
        if len(named) != 1:
            count = f"{len(named)} texts have" if named else "no text has"
            advice = "Name the column of ids that both tables have with --id-column."
            raise row.source.error(row.where, f"{count} the id {quote(row.id)}. {advice}")
        text = named[0]
        text.marks = (text.marks or []) + [mark._replace(where=text.where) for mark in row.marks]


_ENTITIES = {"namedentity", "ents", "ner", "entity", "entities"}
_GRAMMAR = re.compile(
    r"pos(_\w+)?|tag|lemma|stem|morphologicalfeatures|chunk|coreferencelink|surfaceform|tokenform"
)
_LABEL_FEATURES = ("value", "posvalue", "label", "entity", "type", "kind", "class", "category")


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


def keep_one_layer(
    documents: Sequence[Marked], asked: str | None, changes: list[Alteration]
) -> None:
    layered = [each for each in documents if any(mark.layer for mark in each.marks or ())]
    names = Counter(mark.layer for each in layered for mark in each.marks or ())
    if not names:
        return
    source, chosen = layered[0].source, _chosen(names, asked)
    if chosen is None:
        listed = ", ".join(
            f"{name} ({count:,})"
            for name, count in names.most_common(20)
            if not any(other.startswith(f"{name}.") for other in names)
        )
        cause = f"{quote(asked)} does not name one layer" if asked else "it has several span layers"
        raise source.error(None, f"{cause}. Choose one with --layer: {listed}.")
    for name, count in names.items():
        if "." not in name and _layer(name) != _layer(chosen):
            kind = f"Layer other than {chosen}, not read; choose it with --layer"
            lost = 0 if asked or _GRAMMAR.fullmatch(_layer(name)) else count
            changes.append(Alteration(kind, source.name, name, lost))
    for each in layered:
        kept = [mark for mark in each.marks or () if mark.layer == chosen]
        labelled = {mark[:2] for mark in kept}
        bare = [mark for mark in each.marks or () if mark.layer == chosen.partition(".")[0]]
        each.marks = kept + [mark._replace(label="") for mark in bare if mark[:2] not in labelled]


_SMALL_PAIR = regex.compile(r"[\p{Lu}\p{Ll}]\p{Ll}")


def _flat_spans(
    document: Marked, marks: list[Mark], changes: list[Alteration]
) -> list[CharacterSpan]:
    """Trim white space from the edges. Of spans that overlap, the longest stays."""
    text, spans = document.text, dict[CharacterSpan, Mark]()

    def note(kind: str, mark: Mark, lost: int) -> None:
        detail = f"{quote(text[mark.start : mark.end])} {mark.label}"
        changes.append(Alteration(kind, document.source.place(mark.where), detail, lost))

    for mark in marks:
        start, end = trimmed(text, mark.start, mark.end)
        if start == end or not mark.label.strip():
            note("Span with no text or no label, dropped", mark, 1)
            continue
        if (start, end) != (mark.start, mark.end):
            note("White space at a span's edge, trimmed", mark, 0)
        if any(edge and _SMALL_PAIR.match(text, edge - 1) for edge in (start, end)):
            note("Span's edge inside a word, which was cut there; are the offsets right?", mark, 0)
        span = CharacterSpan(start, end, " ".join(mark.label.split()))
        if span in spans:
            note("Repeated span, dropped", mark, 1)
        spans.setdefault(span, mark)
    listed = list(spans)
    kept = [listed[at] for at in longest_wins([s.start for s in listed], [s.end for s in listed])]
    for span in sorted(spans.keys() - kept):
        note("Nested or overlapping span, dropped in favour of the longer", spans[span], 1)
    return kept


def _token_ranges(document: Document) -> list[tuple[int, int]]:
    return [
        (start, start + len(token))
        for sentence in document.sentences
        for start, token in zip(sentence.starts, sentence.tokens, strict=True)
    ]


def _best_cut(ids: list[str], texts: list[str], spans: list[list[CharacterSpan]]) -> list[Document]:
    """Cut as coarsely as lets nearly all spans be found again in text without labels."""
    tokeniser = Tokeniser(lines_end_sentences=lines_end_sentences(texts[:200]))
    tolerated = max(5, 0.03 * sum(map(len, spans)))
    best, fewest = list[Document](), float("inf")
    for splits in ("words", "hyphens", "punctuation"):
        documents = tokeniser.but(splits=splits).cut(texts).documents(ids, texts)
        missed = 0
        for document, found in zip(documents, spans, strict=True):
            edges = {edge for pair in _token_ranges(document) for edge in pair}
            missed += sum(span.start not in edges or span.end not in edges for span in found)
        if missed < fewest - tolerated:
            best, fewest = documents, missed
        if fewest <= tolerated:
            break
    return best


def _given_cut(document: Marked, ours: Document) -> Document:
    """The file's own tokens and sentences, if they cover its text as ours do."""
    if not document.cut:
        return ours
    text, sentences = document.text, []
    for bounds in document.cut:
        inner = (trimmed(text, start, min(end, len(text))) for start, end in bounds)
        if kept := [(start, end) for start, end in inner if 0 <= start < end]:
            tokens = tuple(text[start:end] for start, end in kept)
            sentences.append(Sentence(tokens, tuple(start for start, _ in kept)))
    given = replace(ours, cut=tuple(sentences))
    edges = [edge for pair in _token_ranges(given) for edge in pair]
    spelt = ["".join("".join(each.tokens) for each in cut.sentences) for cut in (given, ours)]
    return given if spelt[0] == spelt[1] and edges == sorted(edges) else ours


def _tags_every_word(texts: list[str], spans: list[list[CharacterSpan]]) -> bool:
    return sum(map(len, spans)) >= 20 and all(
        "".join(text.split()) == "".join(text[span.start : span.end] for span in found)
        for text, found in zip(texts, spans, strict=True)
    )


def marked_to_corpus(
    documents: Sequence[Marked], options: ReadOptions, changes: list[Alteration]
) -> Corpus:
    ids = [each.id or str(number) for number, each in enumerate(documents, 1)]
    texts = [each.text for each in documents]
    verified = verified_marks(documents, options.offsets, changes)
    spans = [_flat_spans(*each, changes) for each in zip(documents, verified, strict=True)]
    whole = options.task == "tokens" or (not options.task and _tags_every_word(texts, spans))
    cuts = map(_given_cut, documents, _best_cut(ids, texts, spans))
    fitted = [
        replace(
            fitted_to_spans(cut.with_spans(found), whole),
            fields=each.fields,
            text_field=each.text_field,
            annotated=each.annotated,
        )
        for each, cut, found in zip(documents, cuts, spans, strict=True)
    ]
    kept = tuple(document for document in fitted if document.sentences)
    return Corpus(kept, "tokens" if whole else "spans", tokenised=whole)
