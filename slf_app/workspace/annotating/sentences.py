"""A project's text in the database: its documents, and where their sentences start and end."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from slf_app.documents.corpus import Document, Sentence
from slf_app.errors import InputError
from slf_app.workspace.packing import json_to_sentence, sentence_to_json

SCORING_PERIOD = 5
"""One sentence in so many is in the scoring sample."""


class StoredSentence(NamedTuple):
    """A unit of work. It owns nothing: answers and comments point into the document."""

    id: int
    corpus: int
    document: int
    is_live: bool
    is_scoring: bool
    draw: int
    sentence: Sentence

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(
            row["id"],
            row["corpus"],
            row["document"],
            bool(row["is_live"]),
            bool(row["is_scoring"]),
            row["draw"],
            json_to_sentence(json.loads(row["content"])),
        )


def insert(connection: sqlite3.Connection, stored: StoredSentence) -> StoredSentence:
    """Returns it with its new id."""
    sentence = stored.sentence
    cursor = connection.execute(
        "INSERT INTO sentences VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(stored.corpus, stored.document, sentence.start, sentence.end),
            *(stored.is_live, stored.is_scoring, stored.draw),
            " ".join(sentence.tokens).casefold(),
            json.dumps(sentence_to_json(sentence)),
        ),
    )
    return stored._replace(id=cursor.lastrowid or 0, sentence=sentence)


def count_documents(connection: sqlite3.Connection, corpus_id: int) -> int:
    query = "SELECT count(*) FROM documents WHERE corpus = ?"
    return connection.execute(query, (corpus_id,)).fetchone()[0]


def add_documents(
    connection: sqlite3.Connection, corpus_id: int, documents: Sequence[Document]
) -> None:
    """After those that the project has."""
    numbered = list(enumerate(documents, count_documents(connection, corpus_id)))
    connection.executemany(
        "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)",
        (
            (corpus_id, number, each.id, each.text, json.dumps(each.fields), each.text_field)
            for number, each in numbered
        ),
    )
    placed = [(number, sentence) for number, each in numbered for sentence in each.sentences]
    draws = np.random.default_rng(0).permutation(len(placed)).tolist()
    for draw, (number, sentence) in zip(draws, placed, strict=True):
        is_scoring = (draw + 1) % SCORING_PERIOD == 0
        insert(connection, StoredSentence(0, corpus_id, number, True, is_scoring, draw, sentence))


def read_document(connection: sqlite3.Connection, corpus_id: int, number: int) -> Document:
    """Without its sentences."""
    name, text, fields, text_field = connection.execute(
        "SELECT name, text, fields, text_field FROM documents WHERE corpus = ? AND number = ?",
        (corpus_id, number),
    ).fetchone()
    return Document(name, text, fields=json.loads(fields), text_field=text_field)


def read(connection: sqlite3.Connection, corpus_id: int, sentence_id: int) -> StoredSentence:
    query = "SELECT * FROM sentences WHERE id = ? AND corpus = ?"
    if row := connection.execute(query, (sentence_id, corpus_id)).fetchone():
        return StoredSentence.from_row(row)
    raise InputError("That sentence is not part of this corpus.")


def following(connection: sqlite3.Connection, stored: StoredSentence) -> StoredSentence:
    query = (
        "SELECT * FROM sentences WHERE corpus = ? AND is_live = 1 AND document = ? AND start > ? "
        "ORDER BY start LIMIT 1"
    )
    values = (stored.corpus, stored.document, stored.sentence.start)
    if row := connection.execute(query, values).fetchone():
        return StoredSentence.from_row(row)
    raise InputError("This is the last sentence of its document, so there is none to join.")


def overlapping(
    connection: sqlite3.Connection, corpus_id: int, document: int, start: int, end: int
) -> list[StoredSentence]:
    """The live sentences that hold any of these characters."""
    query = (
        "SELECT * FROM sentences WHERE corpus = ? AND is_live = 1 AND document = ? "
        "AND start < ? AND stop > ? ORDER BY start"
    )
    rows = connection.execute(query, (corpus_id, document, end, start))
    return list(map(StoredSentence.from_row, rows))


def now_live(connection: sqlite3.Connection, stored: StoredSentence) -> list[StoredSentence]:
    """What has become of a sentence that may have been split or joined."""
    stretch = stored.sentence.start, stored.sentence.end
    return overlapping(connection, stored.corpus, stored.document, *stretch)
