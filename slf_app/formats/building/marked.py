"""From text with character spans to documents: every span's edge becomes a token's edge, and no
sentence ends inside a span."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from slf_app.documents.corpus import CharacterSpan, Corpus, Document, Sentence, TokenSpan
from slf_app.errors import quote
from slf_app.formats.building.offsets import verified_marks
from slf_app.formats.records import Change, Mark, Marked
from slf_app.options.reading import ReadOptions
from slf_app.tokens.style import lines_end_sentences
from slf_app.tokens.tokeniser import Tokeniser

_SMALL_PAIR = regex.compile(r"[\p{Lu}\p{Ll}]\p{Ll}")
_INVISIBLE = "\0\u200b\ufeff"


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    def is_blank(position: int) -> bool:
        return text[position].isspace() or text[position] in _INVISIBLE

    while start < end and is_blank(start):
        start += 1
    while start < end and is_blank(end - 1):
        end -= 1
    return start, end


def _flat_spans(document: Marked, marks: list[Mark], changes: list[Change]) -> list[CharacterSpan]:
    """Trim white space from the edges. Of spans that overlap, the longest stays."""
    text, trimmed = document.text, []

    def note(kind: str, mark: Mark, lost: int) -> None:
        detail = f"{quote(text[mark.start : mark.end])} {mark.label}"
        changes.append(Change(kind, document.source.place(mark.where), detail, lost))

    for mark in marks:
        start, end = _trimmed(text, mark.start, mark.end)
        if start == end or not mark.label.strip():
            note("Span with no text or no label, dropped", mark, 1)
            continue
        if (start, end) != (mark.start, mark.end):
            note("White space at a span's edge, trimmed", mark, 0)
        if any(edge and _SMALL_PAIR.match(text, edge - 1) for edge in (start, end)):
            note("Span's edge inside a word, which was cut there; are the offsets right?", mark, 0)
        trimmed.append(Mark(start, end, " ".join(mark.label.split()), mark.where))
    taken, kept = bytearray(len(text)), set[CharacterSpan]()
    for mark in sorted(trimmed, key=lambda mark: (mark.start - mark.end, mark.start)):
        span = CharacterSpan(mark.start, mark.end, mark.label)
        if span in kept:
            note("Repeated span, dropped", mark, 1)
        elif taken[mark.start] or taken[mark.end - 1]:  # longer spans came first
            note("Nested or overlapping span, dropped in favour of the longer", mark, 1)
        else:
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            kept.add(span)
    return sorted(kept)


def _token_ranges(document: Document) -> list[tuple[int, int]]:
    return [
        (start, start + len(token))
        for sentence in document.sentences
        for start, token in zip(sentence.starts, sentence.tokens, strict=True)
    ]


def fit_to_spans(
    document: Document, spans: Sequence[CharacterSpan], whole: bool = False
) -> Document:
    """Cut tokens and join sentences so that they fit character spans that do not overlap.

    With `whole`, each span is one token.
    """
    edges = sorted({edge for span in spans for edge in span[:2]})
    ranges = [
        piece
        for start, end in _token_ranges(document)
        for piece in pairwise(
            [start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end]
        )
    ]
    if whole:
        ranges = [(span.start, span.end) for span in spans]
    starts = [start for start, _ in ranges]
    placed = [
        TokenSpan(bisect_left(starts, span.start), bisect_left(starts, span.end), *span[2:])
        for span in spans
    ]
    inside = {position for span in placed for position in range(span.start + 1, span.end)}
    cuts = {bisect_left(starts, sentence.start) for sentence in document.sentences} - inside
    span_starts = [span.start for span in placed]
    sentences = [
        Sentence(
            tuple(document.text[start:end] for start, end in ranges[first:last]),
            tuple(starts[first:last]),
            tuple(
                TokenSpan(span.start - first, span.end - first, *span[2:])
                for span in placed[bisect_left(span_starts, first) : bisect_left(span_starts, last)]
            ),
        )
        for first, last in pairwise(sorted({0, *cuts, len(ranges)}))
    ]
    return replace(document, sentences=tuple(sentences))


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
        trimmed = (_trimmed(text, start, min(end, len(text))) for start, end in bounds)
        if kept := [(start, end) for start, end in trimmed if 0 <= start < end]:
            tokens = tuple(text[start:end] for start, end in kept)
            sentences.append(Sentence(tokens, tuple(start for start, _ in kept)))
    given = replace(ours, sentences=tuple(sentences))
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
        replace(fit_to_spans(cut, found, whole), fields=each.fields, text_field=each.text_field)
        for each, cut, found in zip(documents, cuts, spans, strict=True)
    ]
    kept = tuple(document for document in fitted if document.sentences)
    return Corpus(kept, "tokens" if whole else "spans", tokenised=whole)
