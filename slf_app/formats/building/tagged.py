"""From tokens and tags to documents, with a text and offsets."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document, Sentence, TokenSpan, spaced_sentence
from slf_app.formats.building.decoding import Decoder, count_tags, name_tags
from slf_app.formats.records import Change, Tagged, TaggedSentence
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import (
    parse_tag,
)
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE

_BREAKS = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")
_SOFT_HYPHEN = "\u00ad"


def _sentence(
    source: Source, row: TaggedSentence, spans: list[TokenSpan], note: Callable
) -> Sentence:
    """A tab or a line break in a token becomes a space, and a blank token is dropped."""
    tokens = [token if token.isalnum() else _BREAKS.sub(" ", token.strip()) for token in row.tokens]
    for position, token in enumerate(tokens):
        if len(token) > limits.TOKEN_CHARS:
            limit = f"the limit of {limits.TOKEN_CHARS:,} characters"
            message = f"a token is longer than {limit}. If this is whole text, use --text-column."
            raise source.error(row.places[position], message)
    columns = {name: tuple(values) for name, values in row.columns.items()}
    if not all(tokens):
        moved = list(accumulate(map(bool, tokens), initial=0))
        emptied = {span.start for span in spans if moved[span.start] == moved[span.end]}
        for position in (position for position, token in enumerate(tokens) if not token):
            place = source.place(row.places[position])
            note(Change("Empty token, dropped", place, "", int(position in emptied)))
        spans = [
            TokenSpan(moved[s.start], moved[s.end], s.label)
            for s in spans
            if s.start not in emptied
        ]
        columns = {
            name: tuple(value for value, token in zip(values, tokens, strict=True) if token)
            for name, values in columns.items()
        }
        tokens = [token for token in tokens if token]
    return Sentence(tuple(tokens), (), tuple(spans), columns, fields=row.fields)


def _split_at_stops(whole: Sentence) -> Iterator[Sentence]:
    inside = {position for span in whole.spans for position in range(span.start + 1, span.end)}
    cuts = [0]
    for position in range(1, len(whole.tokens)):
        stopped = whole.tokens[position - 1] in (".", "!", "?", "。")
        if position not in inside and (stopped or position - cuts[-1] >= LONGEST_SENTENCE):
            cuts.append(position)
    remaining = list(reversed(whole.spans))
    for first, last in pairwise([*cuts, len(whole.tokens)]):
        spans = []
        while remaining and remaining[-1].start < last:
            span = remaining.pop()
            spans.append(TokenSpan(span.start - first, span.end - first, span.label))
        columns = {name: values[first:last] for name, values in whole.columns.items()}
        yield Sentence(whole.tokens[first:last], (), tuple(spans), columns)


def _starts_in(text: str, tokens: Sequence[str], shift: int) -> tuple[int, ...] | None:
    starts, position = [], 0
    for token in tokens:
        while text[position : position + 1].isspace():
            position += 1
        if not text.startswith(token, position):
            return None
        starts.append(shift + position)
        position += len(token)
    return None if text[position:].strip() else tuple(starts)


def _spaced(tokens: Sequence[str], shift: int) -> tuple[str, tuple[int, ...]]:
    """With a space between tokens, but none at a soft hyphen, which stands only within a word."""
    if _SOFT_HYPHEN not in tokens:
        return " ".join(tokens), spaced_sentence(tokens, shift).starts
    pieces = [left + " " * (_SOFT_HYPHEN not in (left, right)) for left, right in pairwise(tokens)]
    return "".join(pieces) + tokens[-1], tuple(accumulate(map(len, pieces), initial=shift))


def _document(name: str, sentences: Sequence[tuple[Sentence, str | None]]) -> Document:
    texts, placed, position = [], [], 0
    for sentence, text in sentences:
        starts = _starts_in(text, sentence.tokens, position) if text else None
        if not text or not starts:
            text, starts = _spaced(sentence.tokens, position)
        texts.append(text)
        placed.append(replace(sentence, starts=starts))
        position += len(text) + 1
    record = placed[0].fields if len(placed) == 1 else None
    fields = {key: each for key, each in (record or {}).items() if not isinstance(each, list)}
    return Document.of_sentences(name, "\n".join(texts), tuple(placed), fields=fields)


def tagged_to_corpus(
    documents: Sequence[Tagged], options: ReadOptions, changes: list[Change], first_id: int = 1
) -> Corpus:
    """A sentence that belongs to no named document is a document of its own."""
    written = count_tags(documents)
    numbered = sum(count for tag, count in written.items() if tag.lstrip("-").isdecimal())
    if numbered > written.total() / 2 and not any(parse_tag(tag).role for tag in written):
        for document in documents:
            name_tags(document, options.tag_names)
    decoder = Decoder(documents, options.task, changes)
    built: list[Document] = []
    for document in documents:
        source, sentences = document.source, list[tuple[Sentence, str | None]]()
        for row in document.sentences:
            sentence = _sentence(source, row, decoder.spans(source, row), changes.append)
            if document.unsplit and sentence.tokens:
                parts = [(part, None) for part in _split_at_stops(sentence)]
                if len(parts) > 1:
                    kind = "No sentence breaks in the file; cut after each full stop"
                    changes.append(Change(kind, source.place(None), f"{len(parts):,} sentences", 0))
                sentences += parts
            elif len(sentence.tokens) > limits.SENTENCE_TOKENS:
                limit = f"the limit of {limits.SENTENCE_TOKENS:,} tokens"
                raise source.error(row.places[0], f"the sentence is longer than {limit}. Split it.")
            elif sentence.tokens:
                sentences.append((sentence, row.text))
        groups = [[each] for each in sentences] if document.id is None else [sentences]
        for group in filter(None, groups):
            built.append(_document(document.id or str(first_id + len(built)), group))
    return Corpus(tuple(built), decoder.task)
