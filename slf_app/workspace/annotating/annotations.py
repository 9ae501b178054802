"""A labelled corpus that is open for editing: its sentences, each with a status.

Only accepted sentences are part of the corpus. One that nobody has looked at is never taken for
one without entities.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from slf_app.documents.corpus import Corpus, Document, Sentence, Task
from slf_app.documents.edits import joined, split_at
from slf_app.errors import InputError
from slf_app.tokens.tokeniser import Tokeniser
from slf_app.workspace.corpora import insert_version
from slf_app.workspace.database import Database
from slf_app.workspace.packing import json_to_sentence, parsed, sentence_to_json

Status = Literal["new", "accepted", "skipped", "flagged"]
SCORING_SHARE = 0.2


class Label(BaseModel):
    name: str
    key: str = ""


class Project(BaseModel):
    task: Task
    labels: list[Label]
    tokeniser: Tokeniser = Tokeniser()
    tokenised: bool = False
    raw: int | None = None
    """The raw text that the suggesting model takes its word vectors from."""
    word_lists: int | None = None


class Item(NamedTuple):
    id: int
    document: int
    status: Status
    held_out: bool
    sentence: Sentence


def _folded(tokens: Iterable[str]) -> str:
    return f" {' '.join(tokens).casefold()} "


def _columns(sentence: Sentence) -> tuple[str, str]:
    return _folded(sentence.tokens), json.dumps(sentence_to_json(sentence))


def _item(row: sqlite3.Row) -> Item:
    sentence = json_to_sentence(json.loads(row["content"]))
    return Item(row["id"], row["document"], row["status"], bool(row["held_out"]), sentence)


_INSERT = (
    "INSERT INTO sentences (corpus, document, start, status, held_out, draw, folded, content) "
    "VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
)


def insert_project(
    connection: sqlite3.Connection, corpus_id: int, project: Project, corpus: Corpus, status: Status
) -> None:
    claim = "UPDATE corpora SET project = ? WHERE id = ? AND project IS NULL"
    if not connection.execute(claim, (project.model_dump_json(), corpus_id)).rowcount:
        return  # another tab was first
    documents = list(enumerate(corpus.documents))
    connection.executemany(
        "INSERT INTO documents VALUES (?, ?, ?, ?)",
        ((corpus_id, number, each.id, each.text) for number, each in documents),
    )
    draws = np.random.default_rng(0).permutation(len(corpus.sentences)).tolist()
    placed = ((number, sentence) for number, each in documents for sentence in each.sentences)
    connection.executemany(
        _INSERT,
        (
            (
                corpus_id,
                number,
                each.start,
                status,
                (draw + 1) % round(1 / SCORING_SHARE) == 0,
                draw,
                *_columns(each),
            )
            for draw, (number, each) in zip(draws, placed, strict=True)
        ),
    )


class Annotations:
    def __init__(self, database: Database, corpus_id: int) -> None:
        self._database, self.corpus_id = database, corpus_id

    def project(self) -> Project:
        row = self._database.row(
            "corpus", "SELECT project FROM corpora WHERE id = ?", self.corpus_id
        )
        return parsed(Project, row[0])

    def set_project(self, project: Project) -> None:
        self._database.change(
            "UPDATE corpora SET project = ? WHERE id = ?", project.model_dump_json(), self.corpus_id
        )

    def _select(
        self, condition: str, *values: Any, order: str = "document, start", limit: int = -1
    ) -> list[Item]:
        query = f"SELECT * FROM sentences WHERE corpus = ? AND {condition} ORDER BY {order} LIMIT ?"
        return list(map(_item, self._database.rows(query, self.corpus_id, *values, limit)))

    def items(self, ids: Sequence[int]) -> list[Item]:
        """In the order given, less any that no longer exist."""
        query = (
            "SELECT s.* FROM json_each(?) j CROSS JOIN sentences s ON s.id = j.value WHERE "
            "+corpus = ? ORDER BY j.key"
        )
        return list(map(_item, self._database.rows(query, json.dumps(list(ids)), self.corpus_id)))

    def with_status(self, status: Status, limit: int = -1) -> list[Item]:
        return self._select("status = ?", status, limit=limit)

    def at_random(self, held_out: bool, limit: int) -> list[Item]:
        return self._select("status = 'new' AND held_out = ?", held_out, order="draw", limit=limit)

    def of_document(self, document: int, limit: int) -> list[Item]:
        return self._select("document = ?", document, limit=limit)

    def containing(self, text: str, status: Status | None = None, limit: int = -1) -> list[Item]:
        """Letter case and spacing are ignored."""
        wanted = "".join(text.casefold().split())
        return self._select(
            "status = coalesce(?, status) AND instr(replace(folded, ' ', ''), ?)",
            status,
            wanted,
            limit=limit,
        )

    def neighbours(self, items: Sequence[Item]) -> list[tuple[str, str, int | None]]:
        """For each, the text of the sentence before it, and the text and id of the one after it."""
        side = (
            "(SELECT {} FROM sentences WHERE corpus = s.corpus AND document = s.document "
            "AND start {} s.start ORDER BY start {} LIMIT 1)"
        )
        query = (
            f"SELECT s.id, {side.format('content', '<', 'DESC')}, "
            f"{side.format('content', '>', 'ASC')}, "
            f"{side.format('id', '>', 'ASC')} "
            "FROM json_each(?) j CROSS JOIN sentences s ON s.id = j.value"
        )

        def text(content: str | None) -> str:
            return json_to_sentence(json.loads(content)).written() if content else ""

        found = {
            row[0]: (text(row[1]), text(row[2]), row[3])
            for row in self._database.rows(query, json.dumps([item.id for item in items]))
        }
        return [found.get(item.id, ("", "", None)) for item in items]

    def counts(self) -> Counter[str]:
        query = "SELECT status, count(*) FROM sentences WHERE corpus = ? GROUP BY status"
        return Counter(dict(map(tuple, self._database.rows(query, self.corpus_id))))

    def document_names(self) -> list[str]:
        query = "SELECT name FROM documents WHERE corpus = ? ORDER BY number"
        return [row[0] for row in self._database.rows(query, self.corpus_id)]

    def _update(self, connection: sqlite3.Connection, item: Item) -> None:
        connection.execute(
            "UPDATE corpora SET revision = revision + 1 WHERE id = ?", (self.corpus_id,)
        )
        connection.execute(
            "UPDATE sentences SET status = ?, folded = ?, content = ? WHERE id = ? AND corpus = ?",
            (item.status, *_columns(item.sentence), item.id, self.corpus_id),
        )

    def save(self, items: Iterable[Item]) -> None:
        with self._database.writing() as connection:
            for item in items:
                self._update(connection, item)

    def split(self, item: Item, token: int) -> None:
        first, second = split_at(item.sentence, token)
        with self._database.writing() as connection:
            self._update(connection, item._replace(sentence=first))
            row = (
                self.corpus_id,
                item.document,
                second.start,
                item.status,
                item.held_out,
                0,
                *_columns(second),
            )
            connection.execute(_INSERT, row)

    def join_next(self, item: Item) -> None:
        following = self._select(
            "document = ? AND start > ?", item.document, item.sentence.start, limit=1
        )
        if not following:
            raise InputError("This is the last sentence of its document, so there is none to join.")
        status = item.status
        if "accepted" in (status, following[0].status) and status != following[0].status:
            status = "flagged"  # half of it has not been accepted
        with self._database.writing() as connection:
            connection.execute("DELETE FROM sentences WHERE id = ?", (following[0].id,))
            self._update(
                connection,
                item._replace(status=status, sentence=joined(item.sentence, following[0].sentence)),
            )

    def store_version(self) -> None:
        """Earlier versions stay only if a run saw them."""
        project = self.project()
        with self._database.writing() as connection:
            revision = connection.execute(
                "SELECT revision FROM corpora WHERE id = ?", (self.corpus_id,)
            ).fetchone()[0]
            query = (
                "SELECT * FROM sentences WHERE corpus = ? AND document IN (SELECT "
                "document FROM "
                "sentences WHERE corpus = ? AND status = 'accepted') ORDER BY document, start"
            )
            documents = []
            for number, group in groupby(
                map(_item, connection.execute(query, (self.corpus_id,) * 2).fetchall()),
                lambda item: item.document,
            ):
                items = list(group)
                query = "SELECT name, text FROM documents WHERE corpus = ? AND number = ?"
                name, text = connection.execute(query, (self.corpus_id, number)).fetchone()
                whole = Document(name, text, tuple(item.sentence for item in items))
                documents.append(
                    whole.excerpt([item.sentence for item in items if item.status == "accepted"])
                )
            connection.execute(
                "DELETE FROM versions WHERE corpus = ? AND revision BETWEEN 1 AND ? - 1 AND "
                "id NOT IN "
                "(SELECT value FROM runs, json_each(inputs, '$.versions'))",
                (self.corpus_id, revision),
            )
            insert_version(
                connection,
                self.corpus_id,
                revision,
                Corpus(tuple(documents), project.task, project.tokenised),
            )

    def learning_curve(self) -> list[tuple[int, int, float]]:
        """Sentences learned from, sentences scored on, and F1."""
        query = (
            "SELECT sentences, scored, f1 FROM learning_curve WHERE corpus = ? ORDER BY sentences"
        )
        return [(row[0], row[1], row[2]) for row in self._database.rows(query, self.corpus_id)]

    def set_learning_curve(self, points: Iterable[tuple[int, int, float]]) -> None:
        with self._database.writing() as connection:
            connection.execute("DELETE FROM learning_curve WHERE corpus = ?", (self.corpus_id,))
            connection.executemany(
                "INSERT INTO learning_curve VALUES (?, ?, ?, ?)",
                [(self.corpus_id, *each) for each in points],
            )
