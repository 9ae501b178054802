"""Suggestions from a file of predictions, such as a language model's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from slf_app.documents.corpus import Corpus, Sentence
from slf_app.documents.edits import token_spans
from slf_app.documents.spans import CharacterSpan
from slf_app.errors import InputError, quote
from slf_app.tokens.cutting import with_sentences
from slf_app.workspace.annotating.annotations import Annotations, Item
from slf_app.workspace.annotating.settings import update_project
from slf_app.workspace.annotating.suggestions import Suggestions, label_matches


class Imported(NamedTuple):
    spans: int
    unmatched_sentences: int
    unknown_labels: list[str]


class _Passage(NamedTuple):
    """Sentences in a row, known by their characters less the white space."""

    document: int
    sentences: Sequence[Sentence]

    @property
    def characters(self) -> str:
        return "".join("".join(token for each in self.sentences for token in each.tokens).split())

    def offsets(self) -> list[int]:
        """Where each of those characters is in the document."""
        return [
            offset
            for each in self.sentences
            for start, token in zip(each.starts, each.tokens, strict=True)
            for offset, character in enumerate(token, start)
            if not character.isspace()
        ]

    def spans(self) -> Iterator[CharacterSpan]:
        """Counted in those characters."""
        edges = [0]
        for each in self.sentences:
            lengths = (len("".join(token.split())) for token in each.tokens)
            edges = list(accumulate(lengths, initial=edges[-1]))
            yield from (CharacterSpan(edges[s.start], edges[s.end], s.label) for s in each.spans)


def _passages(annotations: Annotations) -> dict[str, list[_Passage]]:
    """Every document of the project and every sentence, by its characters."""
    documents: dict[int, list[Sentence]] = defaultdict(list)
    for item in annotations.containing(""):
        documents[item.stored.document].append(item.stored.sentence)
    found = defaultdict(list)
    for number, sentences in documents.items():
        parts = [[each] for each in sentences] if len(sentences) > 1 else []
        for passage in (_Passage(number, each) for each in [sentences, *parts]):
            found[passage.characters].append(passage)
    return dict(found)


def store(annotations: Annotations, predicted: Corpus) -> Imported:
    """They replace those imported before. Texts are matched whole, or else by sentence, so the
    file's ids, order and tokens do not matter."""
    names, ours = label_matches(annotations.project(), predicted.labels), _passages(annotations)
    rows, matched = {}, Counter[bool]()
    for document in with_sentences(predicted).documents:
        whole = _Passage(0, document.sentences)
        parts = [_Passage(0, [each]) for each in document.sentences]
        for theirs in [whole] if whole.characters in ours else parts:
            places = ours.get(theirs.characters, [])
            matched[bool(places)] += len(theirs.sentences)
            spans = [each for each in theirs.spans() if each.label in names]
            for place in places if spans else ():
                offsets = place.offsets()
                for start, end, label, _ in spans:
                    rows[place.document, offsets[start]] = offsets[end - 1] + 1, names[label]
    unknown = [each for each in predicted.labels if each not in names]
    if not matched[True]:
        raise InputError("None of this file's texts is in the corpus. Predict on the same text.")
    if not rows:
        theirs_named = f" It has {', '.join(map(quote, unknown[:5]))}." * bool(unknown)
        raise InputError(f"This file has no spans with the corpus's labels.{theirs_named}")
    corpus_id = annotations.corpus_id
    with annotations.database.writing() as connection:
        connection.execute("DELETE FROM suggestions WHERE corpus = ?", (corpus_id,))
        connection.executemany(
            "INSERT INTO suggestions VALUES (?, ?, ?, ?, ?)",
            ((corpus_id, *place, *rest) for place, rest in rows.items()),
        )
        update_project(connection, corpus_id, suggester="imported")
    return Imported(len(rows), matched[False], unknown)


def count(annotations: Annotations) -> int:
    return annotations.rows("SELECT count(*) FROM suggestions WHERE corpus = :corpus")[0][0]


def suggest(annotations: Annotations, items: Sequence[Item]) -> Suggestions:
    query = (
        "SELECT start, stop, label FROM suggestions WHERE corpus = :corpus "
        "AND document = :document AND start BETWEEN :start AND :end AND stop <= :end"
    )
    found = []
    with annotations.database.reading() as connection:
        for item in items:
            stretch = {"start": item.sentence.start, "end": item.sentence.end}
            rows = connection.execute(query, item.stored._asdict() | stretch)
            found.append(token_spans(item.sentence, (CharacterSpan(*row) for row in rows)))
    return found
