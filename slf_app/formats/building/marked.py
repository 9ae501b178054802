"""From text with character spans to documents: every span's edge becomes a token's edge, and no
sentence ends inside a span."""

from collections.abc import Sequence
from dataclasses import replace

import regex

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import CharacterSpan, longest_wins, trimmed
from slf_app.errors import quote
from slf_app.formats.building.offsets import verified_marks
from slf_app.formats.records import Change, Mark, Marked
from slf_app.options.reading import ReadOptions
from slf_app.tokens.cutting import fitted_to_spans
from slf_app.tokens.style import lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser

_SMALL_PAIR = regex.compile(r"[\p{Lu}\p{Ll}]\p{Ll}")


def _flat_spans(document: Marked, marks: list[Mark], changes: list[Change]) -> list[CharacterSpan]:
    """Trim white space from the edges. Of spans that overlap, the longest stays."""
    text, spans = document.text, dict[CharacterSpan, Mark]()

    def note(kind: str, mark: Mark, lost: int) -> None:
        detail = f"{quote(text[mark.start : mark.end])} {mark.label}"
        changes.append(Change(kind, document.source.place(mark.where), detail, lost))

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
    documents: Sequence[Marked], options: ReadOptions, changes: list[Change]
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
        )
        for each, cut, found in zip(documents, cuts, spans, strict=True)
    ]
    kept = tuple(document for document in fitted if document.sentences)
    return Corpus(kept, "tokens" if whole else "spans", tokenised=whole)
