"""From tokens and tags to documents: find the task and the scheme, decode, and make a text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document, Sentence, Task, TokenSpan, spaced_sentence
from slf_app.errors import quote
from slf_app.formats.records import Alteration, Reading, Tagged, TaggedSentence, Where
from slf_app.formats.source import Source
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import (
    OUTSIDE,
    Tag,
    ill_formed_edges,
    parse_tag,
    spans_to_tags,
    tags_to_spans,
)
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE

BLANK_TAGS = ("", "_", "-", "0")
_NO_TAG = Tag(OUTSIDE, "")


def looks_like_spans(tags: Counter[str]) -> bool:
    """Whether these are tags such as O and B-PER, not parts of speech."""
    roles = Counter[str]()
    for tag, count in tags.items():
        roles["blank" if tag in BLANK_TAGS else parse_tag(tag).role] += count
    lettered = sum(roles[role] for role in "BIES")
    return lettered > roles[""] or roles[OUTSIDE] > 0.4 * roles.total()


def flat_tags(
    reading: Reading, spans: Sequence[TokenSpan], tokens: Sequence[str], places: Sequence[Where]
) -> list[str]:
    """IOB2 for spans that may nest. Of those that overlap, the longest stays."""
    taken, kept = bytearray(len(tokens)), []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        if taken[span.start] or taken[span.end - 1]:  # longer spans came first
            detail = f"{quote(' '.join(tokens[span.start : span.end][:60]))} {span.label}"
            kind = "Nested or overlapping span, dropped in favour of the longer"
            reading.note(kind, places[span.start], detail, 1)
        else:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return spans_to_tags(sorted(each[:3] for each in kept), len(tokens))


def name_tags(document: Tagged, names: Sequence[str]) -> None:
    for sentence in document.sentences:
        for position, tag in enumerate(sentence.tags or []):
            if not names:
                raise document.source.error(
                    sentence.places[position],
                    "the tags are integers, and the file has no list of their names. Give the "
                    "names in order from 0 with --tag-names, as in --tag-names O,B-PER,I-PER.",
                )
            if not (tag.isdecimal() and len(tag) < 9 and int(tag) < len(names)):
                raise document.source.error(
                    sentence.places[position],
                    f"tag {quote(tag)} has no name: --tag-names lists {len(names)}, numbered "
                    "from 0. Give the whole list.",
                )
        sentence.tags = sentence.tags and [names[int(tag)] for tag in sentence.tags]


def count_tags(documents: Sequence[Tagged]) -> Counter[str]:
    return Counter(
        tag for document in documents for each in document.sentences for tag in each.tags or []
    )


class Decoder:
    """Decodes the tags of one corpus, by the scheme that most of them follow."""

    def __init__(self, documents: Sequence[Tagged], task: str | None, changes: list[Alteration]):
        written = count_tags(documents)
        spans = task == "spans" or (task is None and looks_like_spans(written))
        self.task: Task = "spans" if spans else "tokens"
        self.changes = changes
        self.parsed = {tag: _NO_TAG if tag in BLANK_TAGS else parse_tag(tag) for tag in written}
        roles = Counter[str]()
        for tag, count in written.items():
            roles[self.parsed[tag].role] += count
        self.lettered = sum(roles[role] for role in "BIES") > roles[""]
        self.known = {tag.label for tag in self.parsed.values() if tag.role}
        self.scheme = "iob2"
        if spans and roles["E"] + roles["S"] > roles["B"] / 2:
            self.scheme = "iobes" if roles["B"] or roles["S"] else "ioe"
        elif spans:
            openers = Counter(
                tags[span.start].role
                for document in documents
                for each in document.sentences
                for tags in [[self.parsed[tag] for tag in each.tags or []]]
                for span in tags_to_spans(tags)
            )
            self.scheme = "iob1" if openers["I"] >= openers["B"] else "iob2"

    def spans(self, source: Source, sentence: TaggedSentence) -> list[TokenSpan]:
        written = sentence.tags or []

        def note(kind: str, position: int, lost: int = 0) -> None:
            detail = quote(f"{sentence.tokens[position]} {written[position]}")
            self.changes.append(
                Alteration(kind, source.place(sentence.places[position]), detail, lost)
            )

        if self.task == "tokens":
            if "" in written:
                position = written.index("")
                message = f"{quote(sentence.tokens[position])} has no tag. Give every token one."
                raise source.error(sentence.places[position], message)
            return [TokenSpan(position, position + 1, tag) for position, tag in enumerate(written)]
        tags = [self.parsed[tag] for tag in written]
        for position, tag in enumerate(tags):
            if written[position] in BLANK_TAGS:
                note("Blank tag, read as outside", position)
            elif self.lettered and not tag.role and tag.label not in self.known:
                note("Ill-formed tag, read as outside", position, lost=1)
                tags[position] = _NO_TAG
        spans = tags_to_spans(tags)
        if self.lettered:
            for position in ill_formed_edges(tags, spans, self.scheme):
                note("Ill-formed tag sequence, read as a span's edge", position)
        return spans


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
            note(Alteration("Empty token, dropped", place, "", int(position in emptied)))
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
    documents: Sequence[Tagged], options: ReadOptions, changes: list[Alteration], first_id: int = 1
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
                    changes.append(
                        Alteration(kind, source.place(None), f"{len(parts):,} sentences", 0)
                    )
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
