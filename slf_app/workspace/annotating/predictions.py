"""Suggestions from a file of predictions, such as a language model's."""

import sqlite3
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from slf_app.documents.corpus import Corpus, Document, Sentence
from slf_app.documents.spans import CharacterSpan, in_order, solid
from slf_app.errors import InputError, quote
from slf_app.tokens.cutting import with_sentences
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.settings import Project, update_project
from slf_app.workspace.annotating.suggestions import Suggestions


class Imported(NamedTuple):
    spans: int
    unmatched_sentences: int
    unknown_labels: list[str]
    overlapped: int
    """How many of the spans will not show, since a longer one touches them."""


class _SentenceRun(NamedTuple):
    """Sentences in a row, known by their characters less the white space."""

    document: int
    sentences: Sequence[Sentence]

    @property
    def characters(self) -> str:
        return solid("".join(token for each in self.sentences for token in each.tokens))

    def offsets(self) -> list[int]:
        """Where each of those characters is in the document."""
        return [
            offset
            for each in self.sentences
            for start, token in zip(each.starts, each.tokens, strict=True)
            for offset, character in enumerate(token, start)
            if solid(character)
        ]


class _Text:
    """A project's text without its white space, to find others' texts in."""

    def __init__(self, annotations: Annotations) -> None:
        self._documents: dict[int, list[Sentence]] = defaultdict(list)
        self._lines: dict[int, list[str]] = defaultdict(list)
        self._by_opening: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for item in annotations.containing(""):
            number, sentence = item.stored.document, item.stored.sentence
            line = _SentenceRun(number, [sentence]).characters
            self._by_opening[line].append((number, len(self._lines[number])))
            self._documents[number].append(sentence)
            self._lines[number].append(line)
        self._lengths = sorted(set(map(len, self._by_opening)))

    def places(self, characters: str) -> Iterator[_SentenceRun]:
        """Every run of whole sentences that spells these."""
        for length in self._lengths[: bisect_right(self._lengths, len(characters))]:
            for number, first in self._by_opening.get(characters[:length], ()):
                lines, last, done = self._lines[number], first + 1, length
                while (
                    done < len(characters)
                    and last < len(lines)
                    and characters.startswith(lines[last], done)
                ):
                    last, done = last + 1, done + len(lines[last])
                if done == len(characters):
                    yield _SentenceRun(number, self._documents[number][first:last])


def _carried_over(
    spans: Sequence[CharacterSpan], theirs: _SentenceRun, places: Sequence[_SentenceRun]
) -> Iterator[tuple[int, CharacterSpan]]:
    given = theirs.offsets() if spans else []
    for place in places if spans else ():
        offsets = place.offsets()
        for start, end, label, _ in spans:
            if (first := bisect_left(given, start)) < (last := bisect_left(given, end)):
                yield place.document, CharacterSpan(offsets[first], offsets[last - 1] + 1, label)


def store(annotations: Annotations, predicted: Corpus) -> Imported:
    """They replace those imported before. Texts are matched whole, or else by sentence, so the
    file's ids, order and tokens do not matter."""
    project, ours = annotations.project(), _Text(annotations)
    names, found, matched = project.matches(predicted.labels), defaultdict(set), Counter[bool]()
    for document in with_sentences(predicted).documents:
        whole = _SentenceRun(0, document.sentences)
        parts = [(whole, list(document.spans))]
        if not any(ours.places(whole.characters)):
            lines = (_SentenceRun(0, [each]) for each in document.sentences)
            parts = list(zip(lines, document.by_sentence(), strict=True))
        for theirs, spans in parts:
            places = list(ours.places(theirs.characters))
            matched[bool(places)] += len(theirs.sentences)
            for number, span in _carried_over(spans, theirs, places):
                if span.label in names:
                    found[number].add(span._replace(label=names[span.label]))
    unknown = [each for each in predicted.labels if each not in names]
    if not matched[True]:
        raise InputError("None of this file's texts is in the corpus. Predict on the same text.")
    if not found:
        theirs_named = f" It has {', '.join(map(quote, unknown[:5]))}." * bool(unknown)
        raise InputError(f"This file has no spans with the corpus's labels.{theirs_named}")
    with annotations.database.writing() as connection:
        connection.execute("DELETE FROM suggestions WHERE corpus = ?", (annotations.corpus_id,))
        insert(connection, annotations.corpus_id, project, found)
        update_project(connection, annotations.corpus_id, suggester="imported")
    hidden = (Document("", "", in_order(each)).flattened()[1] for each in found.values())
    overlapped = 0 if project.nests else sum(map(len, hidden))
    return Imported(sum(map(len, found.values())), matched[False], unknown, overlapped)


def insert(
    connection: sqlite3.Connection,
    corpus_id: int,
    project: Project,
    by_document: Mapping[int, Iterable[CharacterSpan]],
) -> None:
    ids = project.label_ids()
    connection.executemany(
        "INSERT INTO suggestions VALUES (?, ?, ?, ?, ?)",
        (
            (corpus_id, number, each.start, each.end, ids[each.label])
            for number, spans in by_document.items()
            for each in spans
        ),
    )


def count(annotations: Annotations) -> int:
    return annotations.rows("SELECT count(*) FROM suggestions WHERE corpus = :corpus")[0][0]


def suggest(annotations: Annotations, items: Sequence[Item]) -> Suggestions:
    """All that touch each sentence, the longest first."""
    query = (
        "SELECT start, stop, label FROM suggestions WHERE corpus = ? AND document = ? "
        "AND start < ? AND stop > ? ORDER BY start - stop, start"
    )
    names, found = annotations.project().label_names(), []
    with annotations.database.reading() as connection:
        for item in items:
            place = (item.stored.document, item.answer.end, item.answer.start)
            rows = connection.execute(query, (annotations.corpus_id, *place))
            found.append(tuple(CharacterSpan(start, end, names[at]) for start, end, at in rows))
    return found
