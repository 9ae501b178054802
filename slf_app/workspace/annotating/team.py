"""A project's annotators, and what several of them said of the same sentences."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from slf_app.documents.corpus import Sentence
from slf_app.errors import InputError, quote
from slf_app.workspace.annotating.annotations import Annotations, Item, cut_for
from slf_app.workspace.annotating.answers import OWNER, SETTLED, Answer, answer_in
from slf_app.workspace.corpora import tidy_name
from slf_app.workspace.database import Database


class Member(NamedTuple):
    id: int
    name: str
    has_left: bool
    accepted: int


class Comparison(NamedTuple):
    """A sentence that two or more annotators have accepted."""

    id: int
    answers: dict[int, Answer]
    """By annotator."""
    sentence: Sentence
    """With its words cut wherever any of them cut one."""


class Comment(NamedTuple):
    name: str
    text: str


def names(database: Database) -> dict[int, str]:
    return dict(map(tuple, database.rows("SELECT id, name FROM annotators ORDER BY id")))


def members(annotations: Annotations) -> list[Member]:
    """The owner comes first. Those who have left are listed too, since their answers stay."""
    query = (
        "SELECT id, name, coalesce(has_left, 0), (SELECT count(*) FROM current_answers "
        "WHERE corpus = :corpus AND layer = id AND status = 'accepted') "
        "FROM annotators LEFT JOIN members ON annotator = id AND corpus = :corpus "
        f"WHERE id = {OWNER} OR annotator IS NOT NULL ORDER BY id"
    )
    return [Member(*row) for row in annotations.rows(query)]


def is_team(annotations: Annotations) -> bool:
    return bool(annotations.rows("SELECT 1 FROM members WHERE corpus = :corpus LIMIT 1"))


def projects_of(database: Database, annotator: int) -> list[int]:
    """Of an annotator other than the owner."""
    query = "SELECT corpus FROM members WHERE annotator = ? AND NOT has_left ORDER BY corpus"
    return [row[0] for row in database.rows(query, annotator)]


def former_projects(database: Database, annotator: int) -> dict[int, str]:
    """The names of those that the annotator was taken off, or that have been deleted."""
    query = (
        "SELECT id, name FROM members JOIN corpora ON id = corpus "
        "WHERE annotator = ? AND (has_left OR deleted_at) ORDER BY id DESC"
    )
    return dict(map(tuple, database.rows(query, annotator)))


def _id_by_name(database: Database, name: str) -> int | None:
    known = names(database).items()
    return next((each for each, taken in known if taken.casefold() == name.casefold()), None)


def add_member(annotations: Annotations, name: str) -> int:
    """A name that the workspace knows, in any letter case, is that person."""
    name = tidy_name(name)
    with annotations.database.writing() as connection:
        annotator = _id_by_name(annotations.database, name)
        if annotator == OWNER:
            raise InputError(f"{quote(name)} is your own name. Give the other annotator's.")
        if annotator is None:
            statement = "INSERT INTO annotators (name) VALUES (?) RETURNING id"
            annotator = connection.execute(statement, (name,)).fetchone()[0]
        connection.execute(
            "INSERT OR REPLACE INTO members VALUES (?, ?, 0)", (annotations.corpus_id, annotator)
        )
    return annotator


def remove_member(annotations: Annotations, annotator: int) -> None:
    values = (annotations.corpus_id, annotator)
    with annotations.database.writing() as connection:
        connection.execute(
            "UPDATE members SET has_left = 1 WHERE corpus = ? AND annotator = ?", values
        )
        connection.execute(
            "DELETE FROM holds WHERE (SELECT corpus FROM sentences WHERE id = sentence) = ? "
            "AND annotator = ?",
            values,
        )


def rename(database: Database, annotator: int, name: str) -> None:
    name = tidy_name(name)
    with database.writing() as connection:
        if _id_by_name(database, name) not in (None, annotator):
            raise InputError(f"There is already an annotator called {quote(name)}.")
        connection.execute("UPDATE annotators SET name = ? WHERE id = ?", (name, annotator))


def accepted_answers(
    annotations: Annotations, ids: Sequence[int], or_parts: bool = False
) -> dict[int, dict[int, Answer]]:
    """By sentence, and then by annotator."""
    query = (
        "SELECT sentence, layer, start, stop, status, a.content AS answer FROM json_each(:ids) "
        "CROSS JOIN current_answers a ON sentence = value "
        "CROSS JOIN sentences s ON s.id = sentence "
        f"WHERE layer != {SETTLED} AND (status = 'accepted' "
        "OR :or_parts AND json_extract(a.content, '$.parts') IS NOT NULL) ORDER BY layer"
    )
    rows = annotations.rows(query, ids=json.dumps(list(ids)), or_parts=or_parts)
    label_names = annotations.project().label_names()
    found: dict[int, dict[int, Answer]] = defaultdict(dict)
    for row in rows:
        found[row["sentence"]][row["layer"]] = answer_in(row, label_names)
    return found


def comparisons(annotations: Annotations) -> list[Comparison]:
    """In the order of the text. A ruling changes nothing here."""
    query = (
        "SELECT sentence FROM current_answers CROSS JOIN sentences s ON s.id = sentence "
        f"WHERE current_answers.corpus = :corpus AND layer > {SETTLED} AND status = 'accepted' "
        "GROUP BY sentence HAVING count(*) > 1 ORDER BY document, start"
    )
    ids = [row[0] for row in annotations.rows(query)]
    given = accepted_answers(annotations, ids)
    return [
        Comparison(
            item.id, given[item.id], cut_for(item.stored.sentence, [*given[item.id].values()])
        )
        for item in annotations.among(ids)
    ]


_COMMENTS = (
    "FROM comments m CROSS JOIN changes c ON c.id = change JOIN annotators a ON a.id = author "
    "CROSS JOIN sentences s ON s.corpus = c.corpus AND s.is_live = 1 AND s.document = m.document "
    "AND s.start < m.stop AND s.stop > m.start WHERE c.corpus = :corpus"
)


def commented(annotations: Annotations) -> list[Item]:
    """The latest comment first."""
    query = f"SELECT s.id {_COMMENTS} GROUP BY s.id ORDER BY max(change) DESC, s.start"
    return annotations.among(row[0] for row in annotations.rows(query))


def comments(annotations: Annotations, items: Sequence[Item]) -> list[list[Comment]]:
    """A comment may give an answer away, so those of others show once one's own is accepted."""
    query = (
        f"SELECT s.id, author, name, text {_COMMENTS} "
        "AND m.document IN (SELECT value FROM json_each(:documents)) ORDER BY change"
    )
    found, documents = defaultdict(list), json.dumps([item.stored.document for item in items])
    for sentence, author, name, text in annotations.rows(query, documents=documents):
        found[sentence].append((author, Comment(name, text)))
    return [
        [
            comment
            for author, comment in found[item.id]
            if annotations.settles or item.status == "accepted" or author == annotations.annotator
        ]
        for item in items
    ]
