"""From written tags to spans: find the task and the scheme, decode, and note repairs."""

from collections import Counter
from collections.abc import Sequence

from slf_app.documents.corpus import Task, TokenSpan
from slf_app.errors import quote
from slf_app.formats.records import Change, Reading, Tagged, TaggedSentence, Where
from slf_app.formats.source import Source
from slf_app.tokens.schemes import (
    OUTSIDE,
    Tag,
    ill_formed_edges,
    parse_tag,
    spans_to_tags,
    tags_to_spans,
)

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
    return spans_to_tags(sorted(kept), len(tokens))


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

    def __init__(self, documents: Sequence[Tagged], task: str | None, changes: list[Change]):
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
            self.changes.append(Change(kind, source.place(sentence.places[position]), detail, lost))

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
