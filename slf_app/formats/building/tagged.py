"""From tokens and tags to documents: find the task and the scheme, decode, and make a text."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, compress, groupby, pairwise, takewhile

from slf_app.documents import limits
from slf_app.documents.corpus import Corpus, Document, Sentence, Task, spaced_sentence
from slf_app.documents.spans import EVERYWHERE, CharacterSpan, outside
from slf_app.errors import quote
from slf_app.formats.alterations import Alteration, SpanOrigins
from slf_app.formats.records import Tagged, TaggedSentence
from slf_app.formats.source import Source, Where
from slf_app.options.reading import ReadOptions
from slf_app.tokens.schemes import (
    OUTSIDE,
    UNNAMED,
    Tag,
    TokenRange,
    continues,
    ill_formed_edges,
    parse_tag,
    tags_to_spans,
)
from slf_app.tokens.sentence_ends import LONGEST_SENTENCE

BLANK_TAGS = ("", "_", "-", "0")
UNKNOWN_TAG = "-100"
"""What PyTorch's loss ignores, and so Hugging Face's tag for a token that nobody labelled."""
FURTHER_LAYER = "Further layer of spans, not read; add --nested"
_UNKNOWN = "\0"
"""The label with which such tokens travel among a sentence's spans."""
_NO_TAG = Tag(OUTSIDE, "")
_BREAKS = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")
_SOFT_HYPHEN = "\u00ad"


def looks_like_spans(tags: Counter[str]) -> bool:
    """Whether these are tags such as O and B-PER, not parts of speech."""
    roles = Counter[str]()
    for tag, count in tags.items():
        roles["blank" if tag in BLANK_TAGS else parse_tag(tag).role] += count
    lettered = sum(roles[role] for role in "BIES")
    return lettered > roles[""] or roles[OUTSIDE] > 0.4 * roles.total()


def _settled(tags: list[Tag], unknown: list[int], tokens: Sequence[str]) -> list[TokenRange]:
    """The tokens that stay unknown. One in the middle of a span, or the later piece of a word,
    is given the tag that it must have."""
    left = list[TokenRange]()
    for _, numbered in groupby(enumerate(unknown), lambda pair: pair[1] - pair[0]):
        run = [position for _, position in numbered]
        before = tags[run[0] - 1] if run[0] else _NO_TAG
        after = next(iter(tags[run[-1] + 1 : run[-1] + 2]), _NO_TAG)
        pieces = list(takewhile(lambda at: tokens[at].startswith("##"), run)) if tokens else []
        known = run if after.role and continues(before, after) else pieces
        for position in known:
            tags[position] = before._replace(role="I") if before.role in ("B", "I") else before
        if len(known) < len(run):
            left.append((run[len(known)], run[-1] + 1, _UNKNOWN))
    return left


def layer_spans(name: str, written: Sequence[str]) -> list[TokenRange]:
    """Those of a further column or list of tags. A bare B and I are labelled with its name."""
    own = re.sub(r"(?i)^(ner_)?(tags?|labels?)[_ ]|[_ ](tags?|labels?)$", "", name)
    tags = [_NO_TAG if each in (*BLANK_TAGS, UNKNOWN_TAG) else parse_tag(each) for each in written]
    unknown = _settled(tags, [at for at, each in enumerate(written) if each == UNKNOWN_TAG], ())
    return unknown + [
        (first, last, own if len(written[first]) == 1 and label == UNNAMED else label)
        for first, last, label in tags_to_spans(tags)
    ]


def name_tags(document: Tagged, names: Sequence[str]) -> None:
    for sentence in document.sentences:
        for position, tag in enumerate(sentence.tags or []):
            if tag == UNKNOWN_TAG:
                continue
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
        sentence.tags = sentence.tags and [
            tag if tag == UNKNOWN_TAG else names[int(tag)] for tag in sentence.tags
        ]


def count_tags(documents: Sequence[Tagged]) -> Counter[str]:
    counts = Counter(
        tag for document in documents for each in document.sentences for tag in each.tags or []
    )
    del counts[UNKNOWN_TAG]
    return counts


class Decoder:
    """Decodes the tags of one corpus, by the scheme that most of them follow."""

    def __init__(self, documents: Sequence[Tagged], task: str | None, changes: list[Alteration]):
        written = count_tags(documents)
        spans = task == "spans" or (task is None and (looks_like_spans(written) or not written))
        self.task: Task = "spans" if spans else "tokens"
        self.changes = changes
        self.parsed = {tag: _NO_TAG if tag in BLANK_TAGS else parse_tag(tag) for tag in written}
        self.parsed[UNKNOWN_TAG] = _NO_TAG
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
                tags[first].role
                for document in documents
                for each in document.sentences
                for tags in [[self.parsed[tag] for tag in each.tags or []]]
                for first, _, _ in tags_to_spans(tags)
            )
            self.scheme = "iob1" if openers["I"] >= openers["B"] else "iob2"

    def spans(self, source: Source, sentence: TaggedSentence) -> list[TokenRange]:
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
            for first, _, _ in sentence.spans:
                note("Span in a file that is read as one tag a token, dropped", first, lost=1)
            labels = (_UNKNOWN if tag == UNKNOWN_TAG else tag for tag in written)
            return [(position, position + 1, label) for position, label in enumerate(labels)]
        tags = [self.parsed[tag] for tag in written]
        for position, tag in enumerate(tags):
            if written[position] in BLANK_TAGS:
                note("Blank tag, read as outside", position)
            elif self.lettered and not tag.role and tag.label not in self.known:
                note("Ill-formed tag, read as outside", position, lost=1)
                tags[position] = _NO_TAG
        unknown = [at for at, tag in enumerate(written) if tag == UNKNOWN_TAG]
        holes = _settled(tags, unknown, sentence.tokens) if unknown else []
        spans = tags_to_spans(tags)
        if self.lettered:
            for position in ill_formed_edges(tags, spans, self.scheme):
                note("Ill-formed tag sequence, read as a span's edge", position)
        for first, last, written_label in sentence.spans:
            span = (first, last, label := " ".join(written_label.split()))
            if label == _UNKNOWN:
                holes.append(span)
            elif label and span not in spans:
                spans.append(span)
            else:
                kind = "Repeated span" if label else "Span with no text or no label"
                note(f"{kind}, dropped", first, lost=1)
        return spans + holes


def _cleaned(
    source: Source, row: TaggedSentence, spans: list[TokenRange], changes: list[Alteration]
) -> TaggedSentence:
    """A tab or a line break in a token becomes a space, and a blank token is dropped."""
    tokens = [token if token.isalnum() else _BREAKS.sub(" ", token.strip()) for token in row.tokens]
    for position, token in enumerate(tokens):
        if len(token) > limits.TOKEN_CHARS:
            limit = f"the limit of {limits.TOKEN_CHARS:,} characters"
            message = f"a token is longer than {limit}. If this is whole text, use --text-column."
            raise source.error(row.places[position], message)
    if all(tokens):
        return TaggedSentence(tokens, None, row.places, row.columns, row.text, row.fields, spans)
    moved = list(accumulate(map(bool, tokens), initial=0))
    emptied = Counter(first for first, last, _ in spans if moved[first] == moved[last])
    for at in (at for at, token in enumerate(tokens) if not token):
        changes.append(
            Alteration("Empty token, dropped", source.place(row.places[at]), "", emptied[at])
        )
    return replace(
        row,
        tokens=list(filter(None, tokens)),
        places=list(compress(row.places, tokens)),
        columns={name: list(compress(values, tokens)) for name, values in row.columns.items()},
        spans=[(moved[a], moved[b], label) for a, b, label in spans if moved[a] < moved[b]],
    )


def _split_at_stops(whole: TaggedSentence) -> Iterator[TaggedSentence]:
    inside = {position for first, last, _ in whole.spans for position in range(first + 1, last)}
    cuts = [0]
    for position in range(1, len(whole.tokens)):
        stopped = whole.tokens[position - 1] in (".", "!", "?", "。")
        if position not in inside and (stopped or position - cuts[-1] >= LONGEST_SENTENCE):
            cuts.append(position)
    remaining = deque(sorted(whole.spans, key=lambda span: span[0]))
    for start, end in pairwise([*cuts, len(whole.tokens)]):
        spans = []
        while remaining and remaining[0][0] < end:
            first, last, label = remaining.popleft()
            spans.append((first - start, last - start, label))
        columns = {name: values[start:end] for name, values in whole.columns.items()}
        yield TaggedSentence(
            whole.tokens[start:end], None, whole.places[start:end], columns, spans=spans
        )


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


def _document(
    name: str, source: Source, rows: Sequence[TaggedSentence], places: SpanOrigins
) -> Document:
    texts, cut, found, position = [], [], dict[CharacterSpan, Where](), 0
    for row in rows:
        text = row.text
        starts = _starts_in(text, row.tokens, position) if text else None
        if not text or not starts:
            text, starts = _spaced(row.tokens, position)
        columns = {key: tuple(values) for key, values in row.columns.items()}
        cut.append(
            sentence := Sentence(tuple(row.tokens), starts, columns=columns, fields=row.fields)
        )
        found |= {sentence.span(*span): row.places[span[0]] for span in row.spans}
        texts.append(text)
        position += len(text) + 1
    record = rows[0].fields if len(rows) == 1 else None
    fields = {key: each for key, each in (record or {}).items() if not isinstance(each, list)}
    bare = Document(name, "\n".join(texts), cut=tuple(cut), fields=fields)
    if holes := [span[:2] for span in found if span.label == _UNKNOWN]:
        bare = replace(bare, annotated=outside(EVERYWHERE, holes))
        found = {span: where for span, where in found.items() if span.label != _UNKNOWN}
    return places.attach(bare, source, found)


def _lists_a_tag_a_token(rows: Sequence[TaggedSentence], task: str | None) -> bool:
    """Whether the spans that are listed beside the tags are just the tokens, each once."""
    is_likely = task == "tokens" or (task is None and any(len(row.tokens) > 2 for row in rows))
    return is_likely and all(
        sorted(span[:2] for span in row.spans) == list(pairwise(range(len(row.tokens) + 1)))
        and set(row.tags or ()) <= {OUTSIDE}
        for row in rows
    )


def tagged_to_corpus(
    documents: Sequence[Tagged],
    options: ReadOptions,
    changes: list[Alteration],
    places: SpanOrigins,
    first_id: int = 1,
) -> Corpus:
    """A sentence that belongs to no named document is a document of its own."""
    written = count_tags(documents)
    numbered = sum(count for tag, count in written.items() if tag.lstrip("-").isdecimal())
    if numbered > written.total() / 2 and not any(parse_tag(tag).role for tag in written):
        for document in documents:
            name_tags(document, options.tag_names)
    rows, task = [row for each in documents for row in each.sentences], options.task
    if _lists_a_tag_a_token(rows, task):
        task = "tokens"
        for row in rows:
            row.tags, row.spans = [label for *_, label in sorted(row.spans)], ()
    decoder = Decoder(documents, task, changes)
    built: list[Document] = []
    for document in documents:
        source, sentences = document.source, list[TaggedSentence]()
        for row in document.sentences:
            sentence = _cleaned(source, row, decoder.spans(source, row), changes)
            if document.unsplit and sentence.tokens:
                parts = list(_split_at_stops(sentence))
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
                sentences.append(sentence)
        groups = [[each] for each in sentences] if document.id is None else [sentences]
        for group in filter(None, groups):
            built.append(
                _document(document.id or str(first_id + len(built)), source, group, places)
            )
    return Corpus(tuple(built), decoder.task)
